"""Sec. 3.1.1 and 3.2.6: densities of scalar sequences of length two."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import kurtosis

from studies.report import Report
from studies.setting import Setting

_COEFFICIENT = 2.0  # The thesis' "AR(2)" is AR(A) with A = 2.
_OUTPUTS = 3


def log_marginal(paths: np.ndarray, before: float, periodic: bool = False) -> np.ndarray:
    """Eq. 3.3 for paths (N, 2) that follow x[-1] = before, at unit precision.

    The periodic model's x[-2] is a unit Gaussian too, and adds its variance to the first step.
    """
    lagged = np.column_stack([np.full(len(paths), before), paths[:, 0]])
    covariance = lagged[:, :, None] * lagged[:, None] + np.diag([1 + periodic, 1])
    return _log_gaussian(paths + periodic * np.array([0, before]), covariance)


def _log_gaussian(points: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    misfit = np.vecdot(points, (np.linalg.inv(covariance) @ points[..., None])[..., 0])
    return -(misfit + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def _log_priors(paths: np.ndarray) -> dict[str, np.ndarray]:
    """With x[-1] integrated out."""
    starts, weights = np.polynomial.hermite_e.hermegauss(25)
    mixed = {
        name: logsumexp(
            [log_marginal(paths, x, periodic) for x in starts], 0, weights[:, None] / weights.sum()
        )
        for name, periodic in (("MAR", False), ("Periodic MAR", True))
    }
    causes = np.array([[_COEFFICIENT, 1, 0], [_COEFFICIENT**2, _COEFFICIENT, 1]])
    return mixed | {
        "AR": _log_gaussian(paths, causes @ causes.T),
        "Gaussian": _log_gaussian(paths, np.eye(2)),
    }


def _grid(reach: float, size: int) -> tuple[np.ndarray, np.ndarray]:
    ticks = np.linspace(-reach, reach, size)
    return ticks, np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def densities(setting: Setting) -> Report:
    report, rng, size = Report(), np.random.default_rng(0), setting.size(161, 41)
    ticks, paths = _grid(4, size)
    start, a, older, *noise = rng.normal(size=(5, 200_000))
    seconds = {
        "MAR": a * (a * start + noise[0]) + noise[1],
        "Periodic MAR": a * (a * start - older + noise[0]) - start + noise[1],
        "AR": _COEFFICIENT * (_COEFFICIENT * start + noise[0]) + noise[1],
        "Gaussian": noise[1],
    }
    rows: list = [("Density", "Mode", "Excess kurtosis of x1", "Published")]
    for axes, (name, logs) in zip(report.panels("priors", 1, 4), _log_priors(paths).items(), strict=True):
        axes.contourf(ticks, ticks, np.exp(logs).reshape(size, size), 14)
        axes.set(title=name, xlabel="x0", ylabel="x1")
        claim = "mode at 0, " + ("not Gaussian" if "MAR" in name else "Gaussian")
        rows.append(
            (name, tuple(paths[logs.argmax()].round(2).tolist()), float(kurtosis(seconds[name])), claim)
        )
    report.tables["Sec. 3.1.1: the priors"] = rows
    _posteriors(report, rng, size, setting.size(10_000, 200))
    return report


def _posteriors(report: Report, rng: np.random.Generator, size: int, draws: int) -> None:
    ticks, paths = _grid(16, size)
    priors, loading = _log_priors(paths), rng.normal(size=_OUTPUTS)
    first = rng.normal(_COEFFICIENT * rng.normal(size=draws))
    seen = rng.normal(np.column_stack([first, rng.normal(_COEFFICIENT * first)])[:, :, None] * loading)
    kernels = paths[:, :, None] * paths[:, None] + np.eye(2)  # The GP has a linear kernel.
    inverses, log_dets = np.linalg.inv(kernels).reshape(-1, 4), _OUTPUTS * np.linalg.slogdet(kernels)[1]

    def losses(frames: np.ndarray) -> np.ndarray:
        marginal = (inverses @ (frames @ frames.T).ravel() + log_dets) / 2
        known = (np.vdot(frames, frames) + squares) / 2 - paths @ (frames @ loading)
        return np.stack([marginal, marginal, marginal, known]) + offsets

    names, squares = (
        ("MNDS", "GP + Gaussian", "GP + AR", "True LDS"),
        (paths**2).sum(axis=1) * (loading @ loading),
    )
    offsets = _OUTPUTS * np.log(2 * np.pi) - np.stack(
        [priors[name] for name in ("MAR", "Gaussian", "AR", "AR")]
    )
    optima = np.array([(surfaces.min(axis=1), surfaces.argmin(axis=1)) for surfaces in map(losses, seen)])
    scores, places = optima[:, 0], paths[optima[:, 1].astype(int)]
    # A GP cannot tell a path from its negative.
    gaps = np.min([np.linalg.norm(sign * places - places[:, -1:], axis=-1) for sign in (1, -1)], axis=0)
    claims = ("nearer the LDS than GP + Gaussian", "", "", "")
    report.tables[f"Sec. 3.2.6: the optima of {draws} draws"] = [
        ("Model", "Mean negative log-likelihood", "Mean distance from the LDS' estimate", "Published"),
        *zip(names, scores.mean(axis=0), gaps.mean(axis=0), claims, strict=True),
    ]
    *maps, histogram = report.panels("optima", 1, 5)
    typical = np.argsort(np.abs(first))[3 * draws // 4]
    for axes, name, surface, place, column in zip(
        maps, names, losses(seen[typical]), places[typical], scores.T, strict=True
    ):
        axes.contourf(ticks, ticks, (surface - surface.min()).reshape(size, size), np.linspace(0, 12, 13))
        axes.plot(*place, "r+", *places[typical, -1], "wo", fillstyle="none")
        axes.set(title=name, xlim=(-8, 8), ylim=(-8, 8), xlabel="x0", ylabel="x1")
        histogram.hist(column, np.linspace(5, 40, 70), density=True, histtype="step", label=name)
    histogram.set(xlabel="Least negative log-likelihood")
    histogram.legend()
