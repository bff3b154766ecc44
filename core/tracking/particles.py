"""Algorithm 4: optimise each particle in the continuous latent space, then read the pose from the GP."""

import cmath
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.jit import add_scaled, kernel
from core.tracking.evidence import Evidence
from core.tracking.modes import Mode
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel

_TRUST = 0.2  # Weight of one frame's features against the dynamics' prediction.
_STEPS = 2
_AXES = 16  # The leading features, which hold most of what moves with the pose.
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
        for space in set(spaces.tolist()):
            own, tables = spaces == space, self._tables(space, evidence.framing)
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
        return tuple(
            np.ascontiguousarray(table, dtype=np.float64)
            for table in (
                model.states.latents,
                model.states.spread,
                appearance.centres.T,
                whiten,
                appearance.mean.reshape(N_VIEWS, -1),
                appearance.kernel.variance * whiten @ weights,
                motion.centres.T,
                motion.kernel.variance * motion.weights.T,
                motion.mean,
                np.array([appearance.kernel.lengthscale, motion.kernel.lengthscale]),
            )
        )


@kernel
def _rbf(latent: np.ndarray, centres: np.ndarray, lengthscale: float, out: np.ndarray) -> None:
    """The unit RBF kernel between a point and centres (Q, M)."""
    out[:] = 0
    for q in range(len(latent)):
        coordinate = latent[q]
        for m in range(len(out)):
            out[m] += (centres[q, m] - coordinate) ** 2
    rate = -1 / (2 * lengthscale**2)
    for m in range(len(out)):
        # exp(x) as the 256th power of a short series for exp(x / 256): unlike exp, it vectorises.
        x = max(rate * out[m], -40.0) / 256
        value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
        for _ in range(8):
            value *= value
        out[m] = value


@kernel
def _descend(
    start: np.ndarray,
    spread: float,
    seen: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    lengthscale: float,
) -> tuple:
    """Eq. 4.14 by Gauss-Newton, with the particle's cell as the dynamics' prediction.

    Returns the latent point, and how much more probable it is than the start, as a logarithm.
    """
    n_axes, n_centres = centres.shape
    latent, cross, slopes = start.copy(), np.empty(n_centres), np.empty((n_axes, n_centres))
    _rbf(latent, centres, lengthscale, cross)
    steepness = 1 / lengthscale**2
    for q in range(n_axes):
        coordinate = latent[q]
        for m in range(n_centres):
            slopes[q, m] = cross[m] * (centres[q, m] - coordinate) * steepness
    jacobian = slopes @ weights.T  # One serves both steps, as a cell is far smaller than the lengthscale.
    residual = seen - weights @ cross
    misfit = (residual**2).sum()
    trust = _TRUST * min(1.0, 2 * len(seen) / (misfit + len(seen)))  # Student-t.
    precision = trust * (jacobian @ jacobian.T)
    for q in range(n_axes):
        precision[q, q] += 1 / spread
    covariance = np.linalg.inv(precision)
    for remaining in range(_STEPS - 1, -1, -1):
        step = covariance @ (trust * (jacobian @ residual) - (latent - start) / spread)
        latent += step
        if remaining:
            _rbf(latent, centres, lengthscale, cross)
            residual = seen - weights @ cross
        else:
            residual -= step @ jacobian  # The last step is tiny.
    return latent, (trust * (misfit - (residual**2).sum()) - ((latent - start) ** 2).sum() / spread) / 2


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
    cross, blend = np.empty(motion_centres.shape[1]), np.zeros(motion_centres.shape[1])
    sin = cos = 0.0
    for p, state in enumerate(states):
        latent = cell_centres[state]
        if len(features):
            view = round(views[p] / VIEW_STEP) % N_VIEWS
            seen = whiten[view] @ (features - feature_means[view])
            latent, gain = _descend(
                latent, cell_spreads[state], seen, centres, feature_weights[view], lengthscales[0]
            )
            weights[p] *= np.exp(_REWEIGH * min(max(gain, -10.0), 10.0))
        for q in range(len(latent)):
            latents[p, q] = latent[q]
        _rbf(latent, motion_centres, lengthscales[1], cross)
        add_scaled(blend, weights[p], cross)
        sin, cos = sin + weights[p] * np.sin(views[p]), cos + weights[p] * np.cos(views[p])
    total = weights.sum()
    frame = total * motion_mean + motion_weights @ blend  # Eq. 4.15, which is linear in the kernel.
    return total, frame, complex(cos, sin), latents, weights
