"""Table 4.1: predicting a 7-D sequence from a 3-D one that it causes."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.preprocessing import scale

from core.models.estimators import DPLSA, MNDSRegressor
from core.models.filters import ParticleFilter
from studies.joint_search import JointSearch, follow
from studies.report import Report
from studies.setting import Setting

_NOISE = 0.1


def _quadratic(values: np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    return scale(np.hstack([values, values**2]) @ rng.normal(size=(2 * values.shape[1], width)))


def pairs(setting: Setting) -> Report:
    report, errors, costs = Report(), [], []
    for seed in range(setting.size(25, 1)):
        rng = np.random.default_rng(seed)
        causes = np.sin(
            np.arange(setting.size(100, 30))[:, None] * rng.uniform(0.13, 0.25) * [1, 2]
            + rng.uniform(0, 6, 2)
        )
        poses = rng.normal(clean := _quadratic(causes, 7, rng), _NOISE / 2)
        features = rng.normal(_quadratic(clean, 3, rng), _NOISE / 2)
        seen = rng.normal(features, _NOISE)

        lle = LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense").fit(features)
        mnds = MNDSRegressor(2, max_iter=setting.iterations).fit(features, poses)
        dplsa = DPLSA(2, max_iter=setting.iterations).fit(features, poses)
        tracks = [
            follow(JointSearch(mnds.system_, 8, max_steps=500), seen),
            follow(ParticleFilter(dplsa.system_, 8, max_steps=500), seen),
            follow(ParticleFilter(replace(dplsa.system_, confined=False), 8, restart=0), seen),
        ]
        guesses = [
            RBFInterpolator(lle.embedding_, poses, smoothing=1e-3)(lle.transform(seen)),
            *(track.poses for track in tracks),
        ]
        errors.append([((guess - poses) ** 2).mean(axis=0) / poses.var(axis=0) for guess in guesses])
        costs.append([track.evaluations.mean() for track in tracks])
        if seed == 0:
            curves = {
                "Z": causes,
                "Y": poses,
                "X": seen,
                "Y by LLE": guesses[0],
                "Y by MNDS": guesses[1],
                "Y by DPLSA": guesses[2],
            }
            for axes, (title, values) in zip(
                report.panels("sequences", 2, 3).flat, curves.items(), strict=True
            ):
                axes.plot(values, linewidth=1)
                axes.set_title(title)
    means, steps = np.mean(errors, axis=0), ["", *np.mean(costs, axis=0)]
    published = [("", ""), (0.47, 431.82), (0.34, 72.09), ("", "")]
    report.tables[f"Squared error over the variance of Y, in {len(errors)} sequences"] = [
        ("Model", *(f"y{n}" for n in range(1, 8)), "Sum", "Published", "Evaluations", "Published"),
        *(
            (name, *row.round(3), row.sum(), error, cost, iterations)
            for name, row, cost, (error, iterations) in zip(
                ("LLE + RBF", "MNDS", "DPLSA", "DPLSA, Algorithm 4 as printed"),
                means,
                steps,
                published,
                strict=True,
            )
        ),
    ]
    return report
