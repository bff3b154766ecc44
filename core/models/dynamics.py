"""Explicit dynamics (Sec. 3.2.4), and new motion drawn from them. NumPy only.

A state is [x[t], ..., x[t - order + 1]] side by side, and dynamics give the mean and variance of x[t + 1].
"""

from dataclasses import dataclass

import numpy as np

from core.models.posterior import Posterior

_CANDIDATES = 64


@dataclass(frozen=True, eq=False)
class AR:
    """x[t + 1] = state @ transition, plus white noise of the variance `noise` (Eq. 3.1)."""

    transition: np.ndarray
    noise: float

    def predict(self, states: np.ndarray) -> np.ndarray:
        return states @ self.transition

    def variance(self, states: np.ndarray) -> np.ndarray:
        return np.full(len(states), self.noise)

    def stable(self) -> "AR":
        """Damped just enough that no mode grows: the MAR prior does not rule that out."""
        size, q = self.transition.shape
        companion = np.hstack([self.transition, np.eye(size, size - q)])
        growth = max(np.abs(np.linalg.eigvals(companion)).max(), 1)
        return AR(self.transition / growth ** (1 + np.arange(size)[:, None] // q), self.noise)


Dynamics = AR | Posterior


def advanced(states: np.ndarray, latents: np.ndarray) -> np.ndarray:
    return np.hstack([latents, states[:, : -latents.shape[1]]])


def normalised(log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights that add up to one along the last axis, and the log of what they added up to."""
    total = np.logaddexp.reduce(log_weights, axis=-1)
    return np.exp(log_weights - total[..., None]), total


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling: the indices of `count` parents."""
    return np.searchsorted(weights.cumsum()[:-1], (np.arange(count) + rng.random()) / count)


def sample_path(
    dynamics: Dynamics, mapping: Posterior, state: np.ndarray, n_frames: int, rng: np.random.Generator
) -> np.ndarray:
    """Latents (n_frames, Q) that follow a state, drawn from Eq. 3.5 with each frame at the GP's mean.

    Dynamics alone would wander off to where the GP knows nothing and gives the mean pose, so many paths run
    side by side, weighed by the GP's density at its mean, and one of them is returned.
    """
    dynamics = dynamics.stable() if isinstance(dynamics, AR) else dynamics
    states, steps = np.tile(state, (_CANDIDATES, 1)), []
    for _ in range(n_frames):
        latents = rng.normal(dynamics.predict(states), np.sqrt(dynamics.variance(states))[:, None])
        weights, _ = normalised(-len(mapping.mean) / 2 * np.log(mapping.variance(latents)))
        parents = resample(weights, _CANDIDATES, rng)
        states = advanced(states, latents)[parents]
        steps.append((latents, parents))
    path, chosen = [], rng.integers(_CANDIDATES)
    for latents, parents in reversed(steps):
        chosen = parents[chosen]
        path.append(latents[chosen])
    return np.array(path[::-1])
