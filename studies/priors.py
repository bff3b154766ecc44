"""What dynamics do for an embedding: Sec. 1.2, 3.4.1 and 3.4.2."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from core.models.gplvm import GPLVM, MNDS
from core.models.mar import MAR
from core.models.posterior import Linear
from studies.people import Performance
from studies.report import Report, draw_precision
from studies.setting import Setting

_ROUNDING = 1e-4  # Squared degrees on each noise covariance: some channels are constant, or copies.


def _autoregression(sequences: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The transition (2 D, D) and the noise covariance of a second-order process."""
    prior, frames = MAR([len(sequence) for sequence in sequences], 2), np.vstack(sequences)
    transition = prior.transition(frames, 1 / _ROUNDING)
    return transition, _covariance(frames[prior.rows] - prior.lagged(frames) @ transition)


def _covariance(residuals: np.ndarray) -> np.ndarray:
    return residuals.T @ residuals / len(residuals) + _ROUNDING * np.eye(residuals.shape[1])


def _surprise(residuals: np.ndarray, covariance: np.ndarray) -> float:
    misfit = np.vdot(residuals.T, np.linalg.solve(covariance, residuals.T)) / len(residuals)
    return float(misfit + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def _held_out_losses(training: list[np.ndarray], test: np.ndarray) -> tuple[float, float]:
    """The negative log-likelihood of a frame from the third on, under AR on the poses and under an LDS."""
    pca = PCA(3).fit(frames := np.vstack(training))
    training, test = [sequence - pca.mean_ for sequence in training], test - pca.mean_
    transition, noise = _autoregression(training)
    direct = _surprise(test[2:] - MAR([len(test)], 2).lagged(test) @ transition, noise)

    transition, noise = _autoregression([sequence @ pca.components_.T for sequence in training])
    step, shocks = np.vstack([transition.T, np.eye(3, 6)]), np.pad(noise, (0, 3))
    reading = np.pad(pca.components_.T, [(0, 0), (0, 3)])
    sensor = _covariance(frames - pca.inverse_transform(pca.transform(frames)))
    state, doubt, losses = np.zeros(6), np.diag(np.tile(pca.explained_variance_, 2)), []
    for frame in test:  # Kalman's filter.
        innovation, spread = frame - reading @ state, reading @ doubt @ reading.T + sensor
        losses.append(_surprise(innovation[None], spread))
        gain = np.linalg.solve(spread, reading @ doubt).T
        state, doubt = (
            step @ (state + gain @ innovation),
            step @ (doubt - gain @ reading @ doubt) @ step.T + shocks,
        )
    return direct, float(np.mean(losses[2:]))


def subspace(setting: Setting) -> Report:
    walks = [Performance.read(setting.take(f"35_{n:02}")).angles for n in range(1, setting.size(13, 3))]
    report, others = Report(), len(walks) - 1
    rows: list = [("Training", "AR on poses: median", "range", "LDS in 3-D: median", "range", "Published")]
    cases = [(others, 1), (others, 4), (1, 1), (1, 4)]
    for axes, (count, stride) in zip(report.panels("losses", 1, 4), cases, strict=True):
        takes = [walk[::stride] for walk in walks]
        losses = np.array(
            [_held_out_losses((takes[i + 1 :] + takes[:i])[:count], takes[i]) for i in range(len(takes))]
        )
        title = f"{count} of the walks, {120 // stride} Hz"
        axes.boxplot(losses, tick_labels=["pose", "embed"], whis=(0, 100))
        axes.set(title=title, yscale="symlog", ylabel="Negative log-likelihood a frame")
        figures = np.column_stack([np.median(losses, axis=0), np.ptp(losses, axis=0)]).ravel()
        rows.append((title, *figures, "LDS lower and steadier" if (count, stride) == cases[0] else ""))
    report.tables["Negative log-likelihood of a frame of the walk that was left out"] = rows
    return report


def _embedders(max_iter: int) -> dict[str, Any]:
    return {
        "GPLVM": GPLVM(2, max_iter=max_iter),
        "MNDS, as in the thesis": MNDS(2, balance=1, max_iter=max_iter),
        "MNDS, balanced": MNDS(2, max_iter=max_iter),
    }


def swiss_roll(setting: Setting) -> Report:
    report, errors, models = Report(), [], _embedders(2 * setting.iterations)
    roll, *panels = report.panels("paths", 1, 5)
    for seed in range(setting.size(10, 1)):
        rng = np.random.default_rng(seed)
        gains, path = 2 * np.cos(rng.uniform(0.1, 0.2) * np.array([1, 2])), rng.normal(0, 0.05, (150, 2))
        path[1] = 1
        for t in range(2, len(path)):
            path[t] = gains * path[t - 1] - path[t - 2] + 0.1 * path[t]
        path = (path - path.mean(axis=0)) / path.std(axis=0)
        turn = 2 * np.pi + 1.5 * path[:, 0]
        frames = rng.normal(np.column_stack([turn * np.cos(turn), turn * np.sin(turn), 4 * path[:, 1]]), 0.3)
        found = [model.fit(frames).embedding_ for model in models.values()]
        found = [Linear.fit(latents, path).predict(latents) for latents in found]
        errors.append([np.sqrt(np.mean((latents - path) ** 2)) for latents in found])
        if seed == 0:
            roll.scatter(*frames[:, :2].T, c=frames[:, 2], s=8)
            roll.set_title("The roll, from above")
            for axes, latents, name in zip(panels, [path, *found], ("Truth", *models), strict=True):
                axes.plot(latents)
                axes.set(title=name, xlabel="Frame")
    wins = (np.array(errors) < np.array(errors)[:, :1]).sum(axis=0)
    report.tables[f"RMS distance from {len(errors)} true paths of unit variance, after a linear map"] = [
        ("Model", "Mean", "Times nearer than GPLVM", "Published"),
        *zip(models, np.mean(errors, axis=0), wins, ("", "nearer", ""), strict=True),
    ]
    return report


def latent(setting: Setting) -> Report:
    report, angles = Report(), Performance.read(setting.take("35_01"), 2).angles
    rows: list = [("Model", "Longest step over the median", "Mean log precision on the path", "Published")]
    models, claims = _embedders(3 * setting.iterations), ("breaks", "no breaks, higher precision", "")
    for axes, (name, model), claim in zip(
        report.panels("precision", 1, 3, (4.6, 4)), models.items(), claims, strict=True
    ):
        path = model.fit(angles).embedding_
        draw_precision(axes, model.mapping_, name)
        axes.plot(*path.T, "r.-", linewidth=0.7, markersize=3)
        steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
        rows.append(
            (name, steps.max() / np.median(steps), -np.log(model.mapping_.variance(path)).mean(), claim)
        )
    report.tables["The latent path of walk 35_01"] = rows
    return report
