"""Algorithm 4: optimise each particle in the continuous latent space, then read the pose from the GP."""

from dataclasses import dataclass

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
    """latents (P, Q) and weights (P,); their mean frame of core.body.motion, and mean view in radians."""

    latents: np.ndarray
    weights: np.ndarray
    frame: np.ndarray
    view: float


class ParticleOptimiser:
    def __init__(self, model: MotionModel) -> None:
        size = model.projection.shape[1]
        whiten = np.linalg.inv(np.linalg.cholesky(model.noise[:, :size, :size]))[:, :_AXES]
        appearance, motion = model.spaces[0].appearance, model.spaces[0].motion
        weights = appearance.weights.reshape(len(appearance.weights), N_VIEWS, -1).transpose(1, 2, 0)
        self._tables = tuple(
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

    def __call__(self, mode: Mode, evidence: Evidence) -> Particles:
        features = evidence.shape[: len(evidence.shape) // 2 if evidence.parts else 0]
        return Particles(*_optimise(mode.states, mode.weights, mode.views, features, *self._tables))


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
    frame = motion_mean + motion_weights @ blend / total  # Eq. 4.15, which is linear in the kernel.
    return latents, weights / total, frame, np.arctan2(sin, cos)
