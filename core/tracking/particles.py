"""Algorithm 4: optimise each particle in the continuous latent space, then read the pose from the GP."""

import cmath
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.jit import internal, kernel
from core.lanes import load, plus_product, spread, store
from core.matrices import inverse, padded, times
from core.tracking.evidence import Evidence
from core.tracking.modes import Mode
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel

_TRUST = 0.2  # Weight of one frame's features against the dynamics' prediction.
_STEPS = 2
_AXES = 16  # The leading features, which hold most of what moves with the pose.
_LIGHT = 0.04  # A particle with less weight stays in its cell, since it hardly moves the mean.
_BLOCK = 32  # Lanes.
_REWEIGH = 0.3  # The belief has weighed this frame already, so what a particle gains counts only in part.


@dataclass(frozen=True, eq=False)
class Particles:
    """The mean frame of core.body.motion, and the mean view in radians, of all particles; and the latents
    (P, Q) and weights (P,) of those in the space that has most weight. That is -1 for a method that works
    in none of the model's spaces.
    """

    frame: np.ndarray
    view: float
    space: int
    latents: np.ndarray
    weights: np.ndarray


class ParticleOptimiser:
    def __init__(self, model: MotionModel) -> None:
        self._model = model
        self._tables = cache(self._make_tables)

    def __call__(self, mode: Mode, evidence: Evidence) -> Particles:
        features = evidence.shape[: len(evidence.shape) // 2 if evidence.parts else 0]
        spaces, found = self._model.states.spaces[mode.states], []
        for space in (present := set(spaces.tolist())):
            own = spaces == space if len(present) > 1 else slice(None)
            tables = self._tables(space, evidence.framing)
            moved = _optimise(mode.states[own], mode.weights[own], mode.views[own], features, *tables)
            found.append((*moved, space))
        weight, frame, bearing, latents, weights, space = found.pop(
            max(range(len(found)), key=lambda i: found[i][0])
        )
        total = weight
        for other in found:
            total, frame, bearing = total + other[0], frame + other[1], bearing + other[2]
        return Particles(frame / total, cmath.phase(bearing), space, latents, weights / weight)

    def _make_tables(self, space: int, framing: int) -> tuple[np.ndarray, ...]:
        model, size = self._model, self._model.senses.projection.shape[2]
        whiten = np.linalg.inv(np.linalg.cholesky(model.noise[framing, :, :size, :size]))[:, :_AXES]
        appearance, motion = model.spaces[space].appearance_in(framing, size), model.spaces[space].motion
        weights = appearance.weights.reshape(len(appearance.weights), N_VIEWS, -1).transpose(1, 2, 0)
        return (
            *(np.ascontiguousarray(table, float) for table in (model.states.latents, model.states.spread)),
            padded(appearance.centres.T, _BLOCK, float),
            np.ascontiguousarray(whiten, float),
            np.ascontiguousarray(appearance.mean.reshape(N_VIEWS, -1), float),
            padded(appearance.kernel.variance * whiten @ weights, _BLOCK, float),
            padded(motion.centres.T, _BLOCK, float),
            padded(motion.kernel.variance * motion.weights.T, _BLOCK, float),
            np.ascontiguousarray(motion.mean, float),
            np.array([appearance.kernel.lengthscale, motion.kernel.lengthscale]),
        )


@internal
def _rbf(latent: np.ndarray, centres: np.ndarray, lengthscale: float) -> np.ndarray:
    """The unit RBF kernel (M,) between a point and centres (Q, M)."""
    cross = np.empty(centres.shape[1])
    for m in range(0, len(cross), _BLOCK):
        distance = spread(0.0, _BLOCK)
        for q in range(len(latent)):
            gap = load(centres, (q, m), _BLOCK) - latent[q]
            distance = plus_product(distance, gap, gap)
        # exp(x) as the 256th power of a short series for exp(x / 256): unlike exp, it vectorises.
        x = max(distance * (-1 / (2 * lengthscale**2)), -40.0) * (1 / 256)
        value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
        for _ in range(8):
            value *= value
        store(cross, m, value)
    return cross


@internal
def _subtract(values: np.ndarray, other: np.ndarray) -> tuple:
    """The difference, and its squared length."""
    gap, square = np.empty(len(values)), 0.0
    for i in range(len(values)):
        gap[i] = values[i] - other[i]
        square += gap[i] ** 2
    return gap, square


@internal
def _descend(
    start: np.ndarray,
    variance: float,
    seen: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    lengthscale: float,
) -> tuple:
    """Eq. 4.14 by Gauss-Newton, with the particle's cell as the dynamics' prediction.

    Returns the latent point, and how much more probable it is than the start, as a logarithm.
    """
    n_axes, latent, cross = len(start), start.copy(), _rbf(start, centres, lengthscale)
    # One Jacobian serves both steps, as a cell is far smaller than the lengthscale.
    jacobian, slopes = np.empty((n_axes, len(seen))), np.empty(len(cross))
    for q in range(n_axes):
        for m in range(0, len(cross), _BLOCK):
            toward = (load(centres, (q, m), _BLOCK) - start[q]) * (1 / lengthscale**2)
            store(slopes, m, load(cross, m, _BLOCK) * toward)
        for i, slope in enumerate(times(weights, slopes)):
            jacobian[q, i] = slope
    residual, misfit = _subtract(seen, times(weights, cross))
    trust = _TRUST * min(1.0, 2 * len(seen) / (misfit + len(seen)))  # Student-t.
    precision = np.empty((n_axes, n_axes))
    for q in range(n_axes):
        for r, product in enumerate(times(jacobian, jacobian[q])):
            precision[q, r] = trust * product + (q == r) / variance
    covariance, rest = inverse(precision), 0.0
    for remaining in range(_STEPS - 1, -1, -1):
        gradient = times(jacobian, residual)
        for q in range(n_axes):
            gradient[q] = trust * gradient[q] - (latent[q] - start[q]) / variance
        for q, step in enumerate(times(covariance, gradient)):
            latent[q] += step
            for i in range(len(seen)):  # This serves after the last step, which is tiny.
                residual[i] -= step * jacobian[q, i]
        if remaining:
            residual = _subtract(seen, times(weights, _rbf(latent, centres, lengthscale)))[0]
    for i in range(len(seen)):
        rest += residual[i] ** 2
    return latent, (trust * (misfit - rest) - _subtract(latent, start)[1] / variance) / 2


@kernel
def _optimise(
    states: np.ndarray,
    weights: np.ndarray,
    views: np.ndarray,
    features: np.ndarray,
    cell_centres: np.ndarray,
    cell_spreads: np.ndarray,
    centres: np.ndarray,
    whiten: np.ndarray,
    feature_means: np.ndarray,
    feature_weights: np.ndarray,
    motion_centres: np.ndarray,
    motion_weights: np.ndarray,
    motion_mean: np.ndarray,
    lengthscales: np.ndarray,
) -> tuple:
    """For particles in one space: the sums of weights, of weighted frames and of views; then each one."""
    latents, weights = np.empty((len(states), len(centres))), weights.copy()
    blend = np.zeros(motion_centres.shape[1])
    total = sin = cos = 0.0
    for p, state in enumerate(states):
        latent = cell_centres[state]
        if len(features) and weights[p] > _LIGHT:
            view = round(views[p] / VIEW_STEP) % N_VIEWS
            seen = times(whiten[view], _subtract(features, feature_means[view])[0])
            latent, gain = _descend(
                latent, cell_spreads[state], seen, centres, feature_weights[view], lengthscales[0]
            )
            weights[p] *= np.exp(_REWEIGH * min(max(gain, -10.0), 10.0))
        for q in range(len(latent)):
            latents[p, q] = latent[q]
        cross = _rbf(latent, motion_centres, lengthscales[1])
        for m in range(len(blend)):
            blend[m] += weights[p] * cross[m]
        total += weights[p]
        sin, cos = sin + weights[p] * np.sin(views[p]), cos + weights[p] * np.cos(views[p])
    frame = times(motion_weights, blend)  # Eq. 4.15, which is linear in the kernel.
    for i in range(len(frame)):
        frame[i] += total * motion_mean[i]
    return total, frame, complex(cos, sin), latents, weights
