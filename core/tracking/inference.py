"""What the tracker asks of a method, and the default method's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from core.tracking.belief import Belief, Step
from core.tracking.evidence import Evidence
from core.tracking.flips import Flip, flipped
from core.tracking.modes import Mode, ModeFinder
from core.tracking.motion_model import MotionModel
from core.tracking.particles import ParticleOptimiser, Particles


@dataclass(frozen=True, eq=False)
class Thoughts:
    """The belief over views (N_VIEWS,) and over activities, and each rival's share and particles."""

    views: np.ndarray
    activities: np.ndarray
    rivals: list[tuple[float, Particles]]
    evidence: Evidence


class Verdict(NamedTuple):
    """A method's pose for one step, with the signs of doubt that core.tracking.confidence describes.

    The network foresees the errors of a pose that it has amended. `caution` times those are this pose's.
    """

    particles: Particles
    activity: int
    share: float
    strangeness: float
    thoughts: Thoughts | None
    caution: float = 1.0


class Inference(Protocol):
    """Steps go forward, are smoothed some seconds later, and are then decided in order. See Belief."""

    def start(self, evidence: Evidence) -> Any: ...

    def forward(self, last: Any, evidence: Evidence, ticks: int, swing: float) -> Any: ...

    def smooth(self, steps: Sequence[Any]) -> list[np.ndarray]: ...

    def decide(
        self, step: Any, belief: np.ndarray, evidence: Evidence, flips: Sequence[Flip], thinking_aloud: bool
    ) -> Verdict: ...


@lru_cache(maxsize=2)
def _machinery(model: MotionModel) -> tuple[Belief, ModeFinder, ParticleOptimiser]:
    """Their tables are large and never change, so all people and all runs share them."""
    return Belief(model), ModeFinder(model), ParticleOptimiser(model)


class Dplsa:
    """The belief's winning mode, optimised by Algorithm 4."""

    def __init__(self, model: MotionModel) -> None:
        self._model, (self._belief, self._find_mode, self._optimise) = model, _machinery(model)
        self.forward, self.smooth = self._belief.forward, self._belief.smooth
        self._mode: Mode | None = None

    def start(self, evidence: Evidence) -> Step:
        self._mode = None
        return self._belief.start(evidence)

    def decide(
        self, step: Step, belief: np.ndarray, evidence: Evidence, flips: Sequence[Flip], thinking_aloud: bool
    ) -> Verdict:
        states, belief = flipped(flips, step.states, belief)
        mode = self._mode = self._find_mode(states, belief, self._mode)
        thoughts = self._thoughts(states, belief, mode, evidence) if thinking_aloud else None
        return Verdict(self._optimise(mode, evidence), mode.activity, mode.share, step.strangeness, thoughts)

    def _thoughts(self, states: np.ndarray, belief: np.ndarray, mode: Mode, evidence: Evidence) -> Thoughts:
        activities = self._model.states.activities[states]
        rivals = self._find_mode.rivals(states, belief, mode)
        return Thoughts(
            belief.sum(axis=0),
            np.bincount(activities, belief.sum(axis=1), len(self._model.activities)),
            [(rival.share, self._optimise(rival, evidence)) for rival in rivals],
            evidence,
        )
