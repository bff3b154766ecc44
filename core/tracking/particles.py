"""Algorithm 4: optimise each particle in the continuous latent space, then read the pose from the GP."""

from dataclasses import dataclass

import numpy as np

from core.jit import inline, kernel
from core.tracking.evidence import Evidence
from core.tracking.modes import Mode
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel

_TRUST = 0.2  # Weight of one frame's features against the dynamics' prediction.
_STEPS = 2
_REWEIGH = 0.3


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
        whiten = np.linalg.inv(np.linalg.cholesky(model.noise[:, :size, :size]))
        appearance, motion = model.appearance, model.motion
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
                motion.kernel.variance * motion.weights,
                motion.mean,
                np.array([appearance.kernel.lengthscale, motion.kernel.lengthscale]),
            )
        )

    def __call__(self, mode: Mode, evidence: Evidence) -> Particles:
        steps = _STEPS if evidence.parts else 0
        return Particles(*_optimise(mode.states, mode.weights, mode.views, evidence.shape, steps, *self._tables, _TRUST, _REWEIGH))


@inline
def _rbf(latent: np.ndarray, centres: np.ndarray, lengthscale: float, out: np.ndarray) -> None:
    """The unit RBF kernel between a point and centres (Q, M)."""
    out[:] = 0
    for q in range(len(latent)):
        for m in range(len(out)):
            out[m] += (centres[q, m] - latent[q]) ** 2
    for m in range(len(out)):
        # exp(x) as the 256th power of a short series for exp(x / 256): unlike exp, it vectorises.
        x = max(-out[m] / (2 * lengthscale**2), -40.0) / 256
        value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
        for _ in range(8):
            value *= value
        out[m] = value


@kernel
def _optimise(
    states: np.ndarray,
    weights: np.ndarray,
    views: np.ndarray,
    features: np.ndarray,
    steps: int,
    cell_centres: np.ndarray,
    cell_spreads: np.ndarray,
    centres: np.ndarray,
    whiten: np.ndarray,
    feature_means: np.ndarray,
    feature_weights: np.ndarray,
    motion_weights: np.ndarray,
    motion_mean: np.ndarray,
    lengthscales: np.ndarray,
    trust: float,
    reweigh: float,
) -> tuple:
    n_axes, n_centres = centres.shape
    latents, weights = cell_centres[states], weights.copy()
    cross, slopes, blend = np.empty(n_centres), np.empty((n_axes, n_centres)), np.zeros(n_centres)
    for p in range(len(states)):
        latent, start, spread = latents[p], cell_centres[states[p]], cell_spreads[states[p]]
        view = round(views[p] / VIEW_STEP) % N_VIEWS
        seen = whiten[view] @ (features[: whiten.shape[2]] - feature_means[view])
        if steps:
            # Eq. 4.14, where the particle's cell stands for the dynamics. Gauss-Newton, with one Jacobian.
            _rbf(latent, centres, lengthscales[0], cross)
            for q in range(n_axes):
                for m in range(n_centres):
                    slopes[q, m] = cross[m] * (centres[q, m] - latent[q]) / lengthscales[0] ** 2
            jacobian = slopes @ feature_weights[view].T
            residual = seen - feature_weights[view] @ cross
            before = residual @ residual
            weight = trust * min(1.0, 2 * len(seen) / (before + len(seen)))  # Student-t.
            covariance = np.linalg.inv(weight * jacobian @ jacobian.T + np.eye(n_axes) / spread)
            for _ in range(steps):
                latent += covariance @ (weight * jacobian @ residual - (latent - start) / spread)
                _rbf(latent, centres, lengthscales[0], cross)
                residual = seen - feature_weights[view] @ cross
            gain = weight * (before - residual @ residual) - ((latent - start) ** 2).sum() / spread
            weights[p] *= np.exp(reweigh * min(max(gain, -20.0), 20.0) / 2)
        _rbf(latent, centres, lengthscales[1], cross)
        blend += weights[p] * cross
    total = weights.sum()
    view = np.arctan2(weights @ np.sin(views), weights @ np.cos(views))
    return latents, weights / total, motion_mean + blend @ motion_weights / total, view  # Eq. 4.15.
