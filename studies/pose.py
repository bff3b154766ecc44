"""Sec. 5.6.3: the manifold of a walk's silhouettes, and joint angles from their pixels."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.manifold import Isomap

from core.models.gp import fit_gp
from core.models.kdr import GPMKDR
from studies.baselines import tuned
from studies.people import SIDE, Performance, angle_errors, silhouettes
from studies.report import Report
from studies.setting import Setting

_TESTS = [f"35_{n:02}" for n in (1, 2, 4, 5, 6, 7, 8, 9, 10, 11)]
_MINOR = ("wrist", "hand", "fingers", "thumb", "toes")


def _pixels(poses: np.ndarray, view: float) -> np.ndarray:
    masks = silhouettes(poses, view).reshape(len(poses), -1)
    return masks[:, masks.any(axis=0)].astype(float)  # The other pixels add nothing to any distance.


def pose(setting: Setting) -> Report:
    report, stride = Report(), setting.size(3, 9)
    takes = [
        Performance.read(setting.take(name), stride) for name in ["35_03", *_TESTS[: setting.size(None, 1)]]
    ]
    columns, n = takes[0].liveliest(19, _MINOR), len(takes[0].angles)
    angles, true = np.vsplit(np.vstack([take.angles for take in takes])[:, columns], [n])
    grid: dict[str, list] = {
        "n_eigenvectors": setting.size([20, 50, 142], [10]),
        "target_kernel": ["rbf", "linear"],
    }
    published = {
        "GPMKDR + GP, 3 axes": 0.8571,
        "GPMKDR + GP, axes by cross-validation": "",
        "Direct GP": 0.8991,
    }

    errors, shown = [], slice(len(takes[1].angles))
    for panels, view in zip(report.panels("angles", 2, 3, (5, 3)), (90, 45), strict=True):
        features, seen = np.vsplit(_pixels(np.vstack([take.poses for take in takes]), np.radians(view)), [n])
        three = tuned(GPMKDR(3), grid, features, angles, 3)
        free = tuned(three, {"n_components": setting.size([3, 6, 12, 19], [4])}, features, angles, 3)
        guesses = [model.predict(seen) for model in (three, free, fit_gp(features, angles))]
        errors.append([angle_errors(guess, true).mean() for guess in guesses])
        for axes, rank in zip(panels, (0, 6, 14), strict=True):
            axes.plot(true[shown, rank], "k", label="Truth")
            for name, guess in zip(published, guesses, strict=True):
                axes.plot(guess[shown, rank], linewidth=0.9, label=name)
            axes.set(title=f"{takes[0].bones[columns[rank]]}, seen from {view} degrees", xlabel="Frame")
    axes.legend(fontsize=7)
    bounds = {
        "The mean pose": angles.mean(axis=0),
        "The training pose nearest to the truth": angles[cdist(true, angles, "cityblock").argmin(axis=1)],
    }
    report.tables["Mean error of the 19 liveliest angles of major joints, in degrees"] = [
        ("Method", "From the side", "From 45 degrees", "Published"),
        *zip(published, *errors, published.values(), strict=True),
        *((name, *[angle_errors(guess, true).mean()] * 2, "") for name, guess in bounds.items()),
    ]
    _manifolds(report, Performance.read(setting.take("07_03"), setting.size(1, 9)))
    return report


def _manifolds(report: Report, take: Performance) -> None:
    """A path crosses itself where it is about as near to a very different pose as to the next frame."""
    features, apart = _pixels(take.poses, SIDE), cdist(take.angles, take.angles)
    rows: list = [("Embedding", "Nearest approach of very different poses, in steps", "Published")]
    models = {
        "GPMKDR": (GPMKDR(3), "no crossing"),
        "Isomap": (Isomap(n_neighbors=10, n_components=3), "crosses itself"),
    }
    for axes, (name, (model, claim)) in zip(
        report.panels("manifolds", 1, 2, (5, 4.5), projection="3d"), models.items(), strict=True
    ):
        path = model.fit(features, take.angles).embedding_
        step = np.median(np.linalg.norm(np.diff(path, axis=0), axis=1))
        rows.append((name, cdist(path, path)[apart > np.median(apart)].min() / step, claim))
        axes.plot(*path.T, linewidth=0.8)
        axes.set_title(name)
    report.tables["Walk 07_03 in three dimensions"] = rows
