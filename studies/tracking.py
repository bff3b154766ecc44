"""Sec. 3.4.2: joint angles from ten Alt moments, by the NDS, the GPLVM, and the GPLVM with pose dynamics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from core.models.estimators import MNDSRegressor
from core.models.filters import ParticleFilter
from core.models.gplvm import GPLVM
from core.models.inference import embed
from studies.baselines import described, filter_options
from studies.joint_search import follow
from studies.people import Performance, angle_errors, ten_moments
from studies.report import Report
from studies.setting import Setting

_TESTS = {
    "The same walker": ("35_03", "35_04", "35_05"),
    "Other walkers": ("07_01", "16_15", "39_01"),
}
Path = tuple[np.ndarray, np.ndarray]  # Latent points, and angles.


def tracking(setting: Setting) -> Report:
    training = Performance.read(setting.take("35_01"))
    columns, frames = training.liveliest(44), slice(setting.size(250, 60))
    scaler = StandardScaler().fit(moments := ten_moments(training.poses[frames]))
    features, angles = scaler.transform(moments), training.angles[frames, columns]
    nds = MNDSRegressor(2, max_iter=setting.iterations).fit(features, angles)
    gplvm, regression = GPLVM(2, max_iter=setting.iterations).fit(angles), nds.system_.regression

    def load(name: str) -> Path:
        take, kept = Performance.read(setting.take(name)), slice(setting.size(320, 8))
        return scaler.transform(ten_moments(take.poses[kept])), take.angles[kept, columns]

    def by_nds(seen: np.ndarray, n_particles: int, **options: Any) -> Path:
        return follow(ParticleFilter(nds.system_, n_particles, **options), seen)[:2]

    def by_gplvm(seen: np.ndarray, memory: float) -> Path:
        """`memory` is the share of the last pose in the guess: a random walk among the poses."""
        latents: list[np.ndarray] = []
        poses: list[np.ndarray] = []
        for guess, doubt in zip(regression.predict(seen), regression.variance(seen), strict=True):
            guess = guess + memory * (poses[-1] - guess) if poses else guess
            point, _ = embed(gplvm.mapping_, gplvm.embedding_, guess[None], np.array([doubt]))
            (pose,), (variance,) = gplvm.mapping_.predict(point), gplvm.mapping_.variance(point)
            latents.append(point[0])
            poses.append(pose + variance / (variance + doubt) * (guess - pose))
        return np.array(latents), np.array(poses)

    seen, true = load("35_02")
    options = filter_options(lambda o: angle_errors(by_nds(seen, 4, **o)[1], true).mean(), setting.quick)
    memory = min((0.3, 0.6, 0.9), key=lambda memory: angle_errors(by_gplvm(seen, memory)[1], true).mean())
    trackers: dict[str, Callable[[np.ndarray], Path]] = {
        "NDS, 16 particles": partial(by_nds, n_particles=16, **options),
        "NDS, 1 particle": partial(by_nds, n_particles=1, **options),
        "GPLVM": partial(by_gplvm, memory=0),
        "GPLVM with pose dynamics": partial(by_gplvm, memory=memory),
    }
    groups = [[load(name) for name in names[: setting.size(None, 1)]] for names in _TESTS.values()]
    report, rows = Report(), [("Tracker", *_TESTS, "Published")]
    claims = ("3 to 6", "about the same", "swaps the legs", "swaps the legs")
    for axes, (name, tracker), claim in zip(
        report.panels("tracks", 3, 4).T, trackers.items(), claims, strict=True
    ):
        results = [[(*tracker(seen), true) for seen, true in group] for group in groups]
        errors = [[angle_errors(poses, true) for _, poses, true in group] for group in results]
        rows.append((name, *(np.concatenate(group).mean() for group in errors), claim))
        for panel, group, title in zip(axes, errors, _TESTS, strict=False):
            for curve in group:
                panel.plot(curve, linewidth=0.8)
            panel.set(title=f"{name}\n{title}", ylim=(0, 20), xlabel="Frame", ylabel="Degrees")
        axes[2].plot(*(nds if "NDS" in name else gplvm).embedding_.T, color="0.7")
        axes[2].plot(*results[0][0][0].T, ".-", linewidth=0.5, markersize=3)
        axes[2].set_title("Latent path of the first test")
    still = [
        np.concatenate([angle_errors(angles.mean(axis=0), true) for _, true in group]).mean()
        for group in groups
    ]
    report.tables["Mean error of 44 joint angles, in degrees"] = [*rows, ("The mean pose", *still, "")]
    report.notes.append(f"Trained on 35_01. Chosen on 35_02: {described(options)}; memory {memory}.")
    return report
