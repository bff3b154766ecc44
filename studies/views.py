"""Sec. 4.4.2: tracking other people's motion from the side, and from an unknown view."""

from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from core.body.skeleton import INDEX, STATURE, both, mirror_pose
from core.models.estimators import DPLSA, MNDSRegressor
from core.models.filters import ParticleFilter
from studies.baselines import described, filter_options
from studies.joint_search import Followed, JointSearch, follow
from studies.people import (
    SIDE,
    Performance,
    draw_silhouettes,
    draw_skeletons,
    joints_of,
    silhouettes,
    ten_moments,
)
from studies.report import Report
from studies.setting import Setting

# The view; and the takes to learn from, to choose the filter's options on, and to test on.
_WALKS = "35_01", "16_15", ("07_01", "07_02", "39_01", "39_02")
_CASES = {
    "Walk": (SIDE, *_WALKS),
    "Walk, from 45 degrees": (SIDE / 2, *_WALKS),
    "Run": (SIDE, "09_01", "16_35", ("02_03", "127_06", "127_07")),
}
_SCORED = [INDEX["thorax"], *both("wrist"), *both("elbow"), *both("knee"), *both("ankle")]
_HEIGHT = 28  # The thesis' unit is this part of the stature.
_VIEWS = np.pi / 4 * np.arange(8)


def _errors(guessed: np.ndarray, true: np.ndarray) -> np.ndarray:
    return (
        np.linalg.norm(joints_of(guessed) - joints_of(true), axis=-1)[:, _SCORED].mean(axis=1)
        * _HEIGHT
        / STATURE
    )


def _poses(setting: Setting, name: str, stride: int) -> np.ndarray:
    return Performance.read(setting.take(name), stride).poses[: setting.size(None, 12)]


def _options(
    setting: Setting, system: Any, trials: list[tuple[np.ndarray, np.ndarray]], **fixed: Any
) -> dict[str, Any]:
    def error(options: dict[str, Any]) -> float:
        tracks = (follow(ParticleFilter(system, **fixed, **options), seen) for seen, _ in trials)
        return sum(_errors(track.poses, true).mean() for track, (_, true) in zip(tracks, trials, strict=True))

    return filter_options(error, setting.quick)


def one_view(setting: Setting) -> Report:
    report = Report()
    rows: list = [
        ("Motion", "Model", "Error", "Published", "But for left and right", "Evaluations", "ms a frame")
    ]
    for panels, (case, (view, taught, tried, tested)) in zip(
        report.panels("costs", 3, 2, (5, 3)), _CASES.items(), strict=True
    ):
        poses, *others = (
            _poses(setting, name, 2) for name in (taught, tried, *tested[: setting.size(None, 1)])
        )
        scaler = StandardScaler().fit(moments := ten_moments(poses, view))
        trial, *tests = [(scaler.transform(ten_moments(true, view)), true) for true in others]
        dplsa, mnds = (
            kind(3, max_iter=setting.iterations).fit(scaler.transform(moments), poses).system_
            for kind in (DPLSA, MNDSRegressor)
        )
        chosen = {system: _options(setting, system, [trial]) for system in (dplsa, mnds)}
        true = np.vstack(others[1:])
        for name, system, kind, published in (
            ("DPLSA", dplsa, ParticleFilter, 1.85),
            ("MNDS, joint search", mnds, JointSearch, 1.91),
            ("MNDS, pose in closed form", mnds, ParticleFilter, ""),
        ):
            tracks = [follow(kind(system, max_steps=500, **chosen[system]), seen) for seen, _ in tests]
            guessed, evaluations = (
                np.vstack([one.poses for one in tracks]),
                np.hstack([one.evaluations for one in tracks]),
            )
            errors = _errors(guessed, true)
            forgiven = np.minimum(errors, _errors(mirror_pose(guessed), true)).mean()
            costs = evaluations.mean(), np.mean([track.milliseconds for track in tracks])
            rows.append((case, name, errors.mean(), published if case == "Walk" else "", forgiven, *costs))
            panels[0].plot(errors, linewidth=0.8, label=name)
            panels[1].plot(evaluations, linewidth=0.8)
            if system is dplsa and view == SIDE:
                _picture(report, case.lower(), tests[0][1], view, tracks[0], np.array([view]))
        rows.append((case, "The mean pose", _errors(poses.mean(axis=0)[None], true).mean(), "", "", "", ""))
        report.notes.append(
            f"{case}. Chosen on {tried} for DPLSA: {described(chosen[dplsa])}; "
            f"for MNDS: {described(chosen[mnds])}."
        )
        panels[0].set(title=f"{case}: error", xlabel="Frame")
        panels[1].set(title="Evaluations for a particle", xlabel="Frame", ylim=0)
    panels[0].legend(fontsize=7)
    report.tables["Mean error of nine joints, in 28ths of the stature, on people who were not learned"] = rows
    report.notes.append("Published: DPLSA needs a fifth of the iterations of MNDS, at the same error.")
    return report


def eight_views(setting: Setting) -> Report:
    report, poses = Report(), _poses(setting, "35_01", 4)
    moments = np.stack([ten_moments(poses, view) for view in _VIEWS], axis=1)
    scaler = StandardScaler().fit(moments.reshape(-1, 10))
    system = (
        DPLSA(3, max_iter=setting.iterations).fit((moments - scaler.mean_) / scaler.scale_, poses).system_
    )

    def filmed(name: str, views: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        true = _poses(setting, name, 4)
        return [(scaler.transform(ten_moments(true, view)), true) for view in views]

    options = _options(setting, system, filmed("35_02", _VIEWS[1:4]))
    rows: list = [
        ("Walker", "View", "Error", "In the last quarter", "Right view, %", "Or its mirror, %", "Published")
    ]
    for walker, name in (("The same", "35_03"), ("Another", "39_01")):
        tests = filmed(name, _VIEWS)
        for rule, memory in (("new in each frame", 0.0), ("remembered", 0.99)):
            tracks = [
                follow(ParticleFilter(system, view_memory=memory, **options), seen) for seen, _ in tests
            ]
            errors = np.array([_errors(track.poses, tests[0][1]) for track in tracks])
            found, true = np.array([track.views for track in tracks]), np.arange(8)[:, None]
            shares = 100 * np.mean(found == true), 100 * np.mean((found == true) | (found == (4 - true) % 8))
            rows.append(
                (
                    walker,
                    rule,
                    errors.mean(),
                    errors[:, -errors.shape[1] // 4 :].mean(),
                    *shares,
                    "" if memory else "tracks to the end",
                )
            )
            if name == "35_03" and not memory:
                for view in (1, 3):
                    _picture(report, f"view-{45 * view}", tests[0][1], _VIEWS[view], tracks[view], _VIEWS)
    report.tables["Mean error over eight views, in 28ths of the stature"] = rows
    report.notes.append(
        f"Trained on 35_01. Chosen on 35_02: {described(options)}. A mirror view swaps front and back."
    )
    return report


def _picture(
    report: Report, name: str, true: np.ndarray, view: float, track: Followed, views: np.ndarray
) -> None:
    frames, panels = np.linspace(0, len(true) - 1, 8).astype(int), report.panels(name, 3, 1, (9, 2.1))
    draw_skeletons(panels[0], joints_of(true[frames], view), "Truth")
    draw_silhouettes(panels[1], silhouettes(true[frames], view), "Silhouettes")
    draw_skeletons(panels[2], joints_of(track.poses[frames], views[track.views[frames]]), "DPLSA")
