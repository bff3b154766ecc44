"""From an observation back to the latent space, for many points at once. NumPy only."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from core.models.dynamics import normalised
from core.models.kernels import squared_distances
from core.models.posterior import Posterior

# From points (P, Q) to their losses (P,) and gradients (P, Q).
Objective = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_STARTS = 3
_BATCH = 128
_FIRST_STEP, _LONGEST_STEP = 0.05, 0.5  # Latent spaces have unit scale. Short steps stay in their basin.


class Minima(NamedTuple):
    """points (P, Q), their losses (P,), and the evaluations (P,) that each took."""

    points: np.ndarray
    losses: np.ndarray
    evaluations: np.ndarray


def descend(
    objective: Objective,
    starts: np.ndarray,
    max_steps: int = 60,
    tolerance: float = 1e-4,
    alike: bool = False,
) -> Minima:
    """BFGS from each start, in lockstep, until a step promises to gain less than `tolerance`.

    One call of SciPy's would cost more than all of these small problems together. If they are all `alike`,
    the objective is given only the points that still move.
    """
    points, (losses, gradients) = starts.copy(), objective(starts)
    identity = np.eye(starts.shape[1])
    inverses = identity * (_FIRST_STEP / (np.linalg.norm(gradients, axis=1) + 1e-9))[:, None, None]
    reach, evaluations = np.ones(len(starts)), np.ones(len(starts), dtype=int)
    for _ in range(max_steps):
        steps = -(inverses @ gradients[..., None])[..., 0]
        steps *= (reach / np.maximum(np.linalg.norm(steps, axis=1) / _LONGEST_STEP, 1))[:, None]
        active = -np.vecdot(steps, gradients) > tolerance
        if not active.any():
            break
        evaluations += active
        new_losses, new_gradients, asked = losses.copy(), gradients.copy(), active if alike else slice(None)
        new_losses[asked], new_gradients[asked] = objective((points + steps)[asked])
        changes = new_gradients - gradients
        bends = np.vecdot(steps, changes)
        moved = active & (new_losses < losses)
        curved = moved & (bends > 0)
        scaled = steps[curved] / bends[curved, None]
        across = identity - scaled[:, :, None] * changes[curved, None]
        inverses[curved] = across @ inverses[curved] @ across.mT + scaled[:, :, None] * steps[curved, None]
        inverses[moved & ~curved] *= 2
        points[moved] += steps[moved]
        losses[moved], gradients[moved] = new_losses[moved], new_gradients[moved]
        reach = np.where(moved, 1, np.where(active, reach / 4, reach))
    return Minima(points, losses, evaluations)


class Misfit(NamedTuple):
    """losses (P,), their gradients (P, Q), and each view's share (P, V)."""

    losses: np.ndarray
    gradients: np.ndarray
    views: np.ndarray


def misfit(
    mapping: Posterior,
    points: np.ndarray,
    seen: np.ndarray | None,
    doubt: float | np.ndarray = 0.0,
    log_views: np.ndarray | None = None,
) -> Misfit:
    """-log P(seen | point) under the GP's prediction (Eq. 3.6 and 3.7), for seen (F,) or (P, F).

    A mapping with V times F outputs is a mixture of V views (Eq. 4.18), equally likely unless log_views
    (P, V) says otherwise. If `seen` only estimates the output, with the variance `doubt`, the output is put
    at its best compromise (Eq. 3.8). If it is None, the output is put at the GP's mean.
    """
    kernel, cross = mapping.kernel, mapping.kernel(points, mapping.centres)
    explained = cross @ mapping.explained
    variance = np.maximum(kernel.variance - np.vecdot(explained, cross), 0) + kernel.noise
    width, total = len(mapping.mean) if seen is None else seen.shape[-1], variance + doubt
    losses, by_cross = width / 2 * np.log(2 * np.pi * variance), -width / variance[:, None] * explained
    views = np.ones((len(points), 1))
    if seen is not None:
        residuals = seen[..., None, :] - (mapping.mean + cross @ mapping.weights).reshape(
            len(points), -1, width
        )
        squares = np.vecdot(residuals, residuals) / total[:, None]
        views, evidence = normalised(
            (-np.log(squares.shape[1]) if log_views is None else log_views) - squares / 2
        )
        pulls = (views[..., None] * residuals).reshape(len(points), -1) @ mapping.weights.T
        losses -= evidence
        by_cross += (np.vecdot(views, squares)[:, None] * explained - pulls) / total[:, None]
    by_cross *= cross
    gradients = (by_cross @ mapping.centres - by_cross.sum(axis=1)[:, None] * points) / kernel.lengthscale**2
    return Misfit(losses, gradients, views)


def posterior_loss(
    points: np.ndarray,
    likelihood: Callable[[np.ndarray], Misfit],
    mean: float | np.ndarray = 0.0,
    variance: float | np.ndarray = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """An Objective: the likelihood under a round Gaussian prior of mean (P, Q) and variance (P,)."""
    losses, gradients, _ = likelihood(points)
    pull = (points - mean) / np.reshape(variance, (-1, 1))
    prior = np.vecdot(pull, points - mean) + points.shape[1] * np.log(2 * np.pi * variance)
    return losses + prior / 2, gradients + pull


def nearest(rows: np.ndarray, known: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of rows (N, F), the indices (N, count) of the nearest known rows, and squared distances."""
    squared = squared_distances(rows, known)
    indices = np.argpartition(squared, min(count, len(known)) - 1, axis=1)[:, :count]
    squared = np.take_along_axis(squared, indices, axis=1)
    order = np.argsort(squared, axis=1, kind="stable")
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(squared, order, axis=1)


def embed(
    mapping: Posterior, known: np.ndarray, rows: np.ndarray, doubts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable latent point (N, Q) of each of rows (N, D), and its loss (N,).

    The search starts from the known latent points whose outputs are nearest.
    """
    fitted, doubts, found = mapping.predict(known), np.zeros(len(rows)) if doubts is None else doubts, []
    for first in range(0, len(rows), _BATCH):
        batch = slice(first, first + _BATCH)
        starts, _ = nearest(rows[batch], fitted, _STARTS)
        seen, doubt = (np.repeat(values[batch], starts.shape[1], axis=0) for values in (rows, doubts))
        likelihood = partial(misfit, mapping, seen=seen, doubt=doubt)
        points, losses, _ = descend(partial(posterior_loss, likelihood=likelihood), known[starts.ravel()])
        best = losses.reshape(starts.shape).argmin(axis=1) + np.arange(0, starts.size, starts.shape[1])
        found.append((points[best], losses[best]))
    return np.vstack([points for points, _ in found]), np.concatenate([losses for _, losses in found])


def latent_covariance(mapping: Posterior, points: np.ndarray) -> np.ndarray:
    """Laplace's approximation (N, Q, Q) about the points that `embed` found."""
    jacobian = mapping.jacobian(points)
    information = jacobian @ jacobian.mT / mapping.variance(points)[:, None, None]
    return np.linalg.inv(information + np.eye(points.shape[1]))
