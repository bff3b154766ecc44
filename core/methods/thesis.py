"""The thesis' two methods that begin with a regression."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from core.methods.choice import Method, Offer
from core.methods.points import FRAME_AXES, decode
from core.methods.stored import unpacked
from core.models.dynamics import AR
from core.models.filters import ConditionalSystem, ParticleFilter
from core.models.posterior import Posterior
from core.tracking.evidence import Evidence

_PARTICLES, _STEPS = 8, 8
_SLACK = 0.03


class Gpmkdr(Method):
    """Chapter 5: into the central subspace by Eq. 5.16, and from there to the pose. It has no dynamics."""

    @cached_property
    def _pose(self) -> Callable[[int], Posterior]:
        return cache(lambda framing: unpacked("pose", self.part(framing)))

    def propose(self, inputs: np.ndarray, framing: int) -> tuple[np.ndarray, np.ndarray]:
        return decode(self._pose(framing).predict(self.first(framing).predict(inputs[None]))[0])


class _Given:
    """Stands for a regression that has been made: each row is its guess, then its variance."""

    def predict(self, query: np.ndarray) -> np.ndarray:
        return query[:, :-1]

    def variance(self, query: np.ndarray) -> np.ndarray:
        return query[:, -1]


class Mnds(Method):
    """Chapter 3: a GP guesses the pose, and Algorithm 3 weighs that against the dynamic system (Eq. 3.8)."""

    @cached_property
    def _filter(self) -> ParticleFilter:
        pose, states = unpacked("pose", self.arrays), self.arrays["states"]
        dynamics = AR(self.arrays["transition"], float(self.arrays["noise"]))
        following = np.pad(pose.predict(dynamics.predict(states)), [(0, 0), (0, 1)])
        system = ConditionalSystem(dynamics, states, following[:, None], pose, _Given())
        return ParticleFilter(system, _PARTICLES, slack=_SLACK, max_steps=_STEPS)

    def start(self, evidence: Evidence) -> Offer:
        self._filter.reset()
        return super().start(evidence)

    def propose(self, inputs: np.ndarray, framing: int) -> tuple[np.ndarray, np.ndarray]:
        return decode(self.first(framing).predict(inputs[None])[0])

    def settle(self, point: np.ndarray, step: Offer, framing: int) -> np.ndarray:
        guess = np.append(point[FRAME_AXES], self.first(framing).variance(step.inputs[None]))
        for _ in range(step.ticks):  # The dynamics keep the model's rate, however slow the camera.
            estimate = self._filter.update(guess)
        settled = point.copy()
        settled[FRAME_AXES] = estimate.weights @ self._filter.system.read(estimate.particles, guess)[0]
        return settled
