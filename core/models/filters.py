"""Algorithms 3 and 4: particles that are drawn from the dynamics and then optimised. NumPy only."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from core.models.dynamics import Dynamics, advanced, normalised, resample
from core.models.inference import Minima, Misfit, descend, misfit, nearest, posterior_loss
from core.models.posterior import Posterior

TOLERANCE = 1e-2  # Of the log-likelihood: a tenth of a standard deviation, or so.


@dataclass(frozen=True, eq=False)
class System:
    """An explicit nonlinear dynamic system, whose latent points give poses through `pose`.

    Tracks start at one of the training states (N, order * Q), picked by the next features (N, V, F).
    """

    dynamics: Dynamics
    states: np.ndarray
    features: np.ndarray
    pose: Posterior

    def likelihood(self, features: np.ndarray) -> Callable[..., Misfit]:
        """`misfit`, as a function of the points and log_views alone, for one frame's features (F,).

        Here the features are the poses themselves (Sec. 3.2.5).
        """
        return partial(misfit, self.pose, seen=features)

    def read(self, latents: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The poses (P, D) at latents (P, Q), and their variances (P,): Eq. 4.15 and 4.16."""
        return self.pose.predict(latents), self.pose.variance(latents)


@dataclass(frozen=True, eq=False)
class GenerativeSystem(System):
    """For Algorithm 4: `appearance` gives the features in all V views, side by side.

    Eq. 4.14 alone lets a particle hide where the GP knows nothing, since any features fit there. `confined`
    keeps the pose's own factor of Eq. 4.11, which holds it to what was learned.
    """

    appearance: Posterior
    confined: bool = True

    def likelihood(self, features: np.ndarray) -> Callable[..., Misfit]:
        plain = partial(misfit, self.appearance, seen=features)

        def with_pose(points: np.ndarray, log_views: np.ndarray | None = None) -> Misfit:
            seen, known = plain(points, log_views=log_views), misfit(self.pose, points, None)
            return Misfit(seen.losses + known.losses, seen.gradients + known.gradients, seen.views)

        return with_pose if self.confined else plain


class Regression(Protocol):
    def predict(self, query: np.ndarray) -> np.ndarray: ...

    def variance(self, query: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class ConditionalSystem(System):
    """For Algorithm 3: `regression` gives a pose from the features.

    Eq. 3.8 is quadratic in the pose, so the best pose has a closed form, and only the latent point is sought.
    """

    regression: Regression

    def likelihood(self, features: np.ndarray) -> Callable[..., Misfit]:
        guess, doubt = self.regression.predict(features[None]), self.regression.variance(features[None])
        return partial(misfit, self.pose, seen=guess, doubt=doubt)

    def read(self, latents: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Also takes a row of features for each latent point."""
        (poses, variances), rows = super().read(latents, features), np.atleast_2d(features)
        gain = variances / (variances + self.regression.variance(rows))
        return poses + gain[:, None] * (self.regression.predict(rows) - poses), (1 - gain) * variances


@dataclass(frozen=True, eq=False)
class Estimate:
    """The heaviest particle's latent (Q,), pose (D,), variance, views (V,) and loss; all the particles (P, Q)
    with their weights (P,); and the mean number of evaluations that a particle took."""

    latent: np.ndarray
    pose: np.ndarray
    variance: float
    views: np.ndarray
    loss: float
    particles: np.ndarray
    weights: np.ndarray
    evaluations: float


class ParticleFilter:
    """Follows a System through frames that come at its training rate.

    `slack` is variance added to the dynamics', since a particle is a point and carries no doubt of its own.
    Three options go beyond the thesis: `restart` is the chance in each frame that the track was lost, for
    which a quarter of the particles start afresh; `view_memory` is the chance that the view is the last
    frame's, and not a new draw; and `trust` tempers the likelihood, for features with related errors.
    """

    def __init__(
        self,
        system: System,
        n_particles: int = 16,
        *,
        slack: float = 0.01,
        restart: float = 1e-3,
        view_memory: float = 0.0,
        trust: float = 1.0,
        max_steps: int = 30,
        seed: int = 0,
    ) -> None:
        if n_particles < 1 or slack < 0 or trust <= 0 or not (0 <= restart < 1 and 0 <= view_memory < 1):
            raise ValueError("Need n_particles >= 1, slack >= 0, trust > 0, and chances from 0 to below 1")
        self.system, self._count, self.max_steps, self._seed = system, n_particles, max_steps, seed
        self._slack, self._restart, self._view_memory, self._trust = slack, restart, view_memory, trust
        self.reset()

    def reset(self) -> None:
        self._rng = np.random.default_rng(self._seed)
        self._states, self._weights = self.system.states[:0], np.empty(0)
        self._views = np.empty((0, self.system.features.shape[1]))

    def update(self, features: np.ndarray) -> Estimate:
        states, views, log_weights = self._parents(features)
        mean, variance = (
            self.system.dynamics.predict(states),
            self.system.dynamics.variance(states) + self._slack,
        )
        likelihood = partial(self.system.likelihood(features), log_views=np.log(views))
        drawn = self._rng.normal(mean, np.sqrt(variance)[:, None])
        points, losses, evaluations = self.optimise(drawn, likelihood, mean, variance * self._trust)
        self._states, self._views = advanced(states, points), likelihood(points).views
        self._weights, _ = normalised(log_weights - self._trust * losses)

        best = self._weights.argmax()
        (pose,), (spread,) = self.system.read(points[[best]], features)
        return Estimate(
            points[best],
            pose,
            spread,
            self._views[best],
            losses[best],
            points,
            self._weights,
            evaluations.mean(),
        )

    def optimise(
        self, drawn: np.ndarray, likelihood: Callable[..., Misfit], mean: np.ndarray, variance: np.ndarray
    ) -> Minima:
        """Eq. 3.8 or 4.14, from each drawn point."""
        objective = partial(posterior_loss, likelihood=likelihood, mean=mean, variance=variance)
        return descend(objective, drawn, self.max_steps, TOLERANCE)

    def _parents(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The states from which this frame's particles are drawn, their views and their log-weights."""
        n_views, tracking = self._views.shape[1], len(self._states) > 0
        n_fresh = (self._count // 4 if self._restart else 0) if tracking else self._count
        kept = resample(self._weights, (self._count - n_fresh) * tracking, self._rng)
        states = self._states[kept]
        views = self._view_memory * self._views[kept] + (1 - self._view_memory) / n_views
        log_weights = np.zeros(len(kept))
        if n_fresh:
            known = self.system.features.reshape(-1, len(features))
            fresh = nearest(features[None], known, n_fresh)[0][0] // n_views
            states = np.vstack([states, self.system.states[fresh]])
            views = np.vstack([views, np.full((len(fresh), n_views), 1 / n_views)])
            log_weights = np.append(
                log_weights, np.full(len(fresh), np.log(self._restart) if tracking else 0)
            )
        return states, views, log_weights
