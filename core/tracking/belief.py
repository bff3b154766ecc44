"""The belief over (state, view): a forward filter that keeps every live hypothesis, and its smoother.

Particles alone soon lose the right view or the right leg, so they are drawn afresh from this at each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from core.body.motion import RATE, TURN_RATE
from core.jit import reordered
from core.tracking.beam import RESTART, ROTA, carry_over, survivors
from core.tracking.chain import advance, retreat
from core.tracking.evidence import Evidence
from core.tracking.likelihood import Likelihood
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, MotionModel

_SWITCH = 3e-4  # Chance in each step of a jump to any state, facing the same way. Only likely ones are tried.
_MISTAKEN = 1e-2  # The share of those in which front was taken for back until then.
_BEAM = 80  # States that stay live.
_UNDERDOGS = 6  # And so many for each activity.
_FIRST_BEAMS, _FIRST_STEPS = 5, 12  # The beam is wider until there has been some travel to go by.
_TURN_DOUBT = 0.04  # Radians a step of unexplained turning in any state...
_TURN_SHARE = 0.5  # ...and this share of the state's own turning.
_TRAVELLING = 0.6  # Metres a second.
_FACING_BIASES = (0.3, 1.5)  # People face the camera more often than not, and far more if they stay put.


@dataclass(frozen=True, eq=False)
class Step:
    """The filter after one frame: for the live states (W,), their belief and likelihood (W, N_VIEWS).

    `ticks` model frames went by since the step before, and in each the line of sight swung by `swing` views.
    """

    number: int
    states: np.ndarray
    belief: np.ndarray
    likelihood: np.ndarray
    ticks: int
    swing: float
    strangeness: float


class Belief:
    def __init__(self, model: MotionModel) -> None:
        states = model.states
        self._likelihood = cache(partial(Likelihood, model))  # Most clips need only one framing.
        bias = np.where(np.linalg.norm(states.travel, axis=1) > _TRAVELLING, *_FACING_BIASES)
        facing = np.exp(np.outer(bias, np.cos(VIEW_STEP * np.arange(N_VIEWS))))
        self._prior = (facing * (states.prior / facing.sum(axis=1))[:, None]).astype(np.float32)
        self._commonness = states.prior.astype(np.float32)
        self._activities = states.activities[::2].astype(np.int64)
        turns = model.state_frames[:, TURN_RATE] / RATE / VIEW_STEP
        variances = (_TURN_DOUBT / VIEW_STEP) ** 2 + (_TURN_SHARE * turns) ** 2
        self._everywhere = np.arange(len(turns))
        self._chain = (
            np.ascontiguousarray(states.successors, dtype=np.int32),
            np.ascontiguousarray(states.chances, dtype=np.float32),
            np.column_stack([turns, variances]),
        )

    def start(self, evidence: Evidence) -> Step:
        return self._observe(0, self._everywhere, self._prior.copy(), evidence, 0, 0.0)

    def forward(self, last: Step, evidence: Evidence, ticks: int, swing: float) -> Step:
        """The step `ticks` model frames after `last`, with the person `swing` radians to the right."""
        states, belief, swing = last.states, last.belief, swing / VIEW_STEP / ticks
        for _ in range(ticks):
            states, belief = advance(states, belief, swing, *self._chain)
        beam = _BEAM * (_FIRST_BEAMS if last.number < _FIRST_STEPS else 1)
        views = np.ones(len(belief), dtype=np.float32) @ belief
        suggested = self._likelihood(evidence.framing).suggest(evidence, views.argmax())
        turn = last.number % ROTA
        kept = survivors(states, belief, self._activities, beam, _UNDERDOGS, suggested, turn)
        belief = carry_over(states, belief, kept, turn, self._prior, self._commonness, _switching(views))
        return self._observe(last.number + 1, kept, belief, evidence, ticks, swing)

    def smooth(self, steps: Sequence[Step]) -> list[np.ndarray]:
        """The belief at each step, given the later ones too."""
        beliefs, future = [steps[-1].belief], np.ones_like(steps[-1].belief)
        for step, later in zip(steps[-2::-1], steps[:0:-1], strict=True):
            _weigh(future, later.likelihood)
            states, restart = later.states, RESTART * _overlap(later.states, future, self._prior)
            restart += _switching(self._commonness[states] @ future)
            for earlier in [self._everywhere] * (later.ticks - 1) + [step.states]:
                states, future = earlier, retreat(states, future, earlier, later.swing, *self._chain)
            future += restart
            _weigh(belief := future.copy(), step.belief)
            beliefs.append(belief)
        return beliefs[::-1]

    def _observe(
        self,
        number: int,
        states: np.ndarray,
        belief: np.ndarray,
        evidence: Evidence,
        ticks: int,
        swing: float,
    ) -> Step:
        likelihood, strangeness = self._likelihood(evidence.framing)(evidence, states)
        _weigh(belief, likelihood)
        return Step(number, states, belief, likelihood, ticks, swing, strangeness)


def _switching(views: np.ndarray) -> np.ndarray:
    return _SWITCH * (views + _MISTAKEN * views[REFLECTED_VIEWS])


@reordered
def _weigh(belief: np.ndarray, weights: np.ndarray) -> None:
    """Multiply in place, and normalise."""
    flat, factors, total = belief.reshape(-1), weights.reshape(-1), np.float32(0)
    for i in range(len(flat)):
        total += flat[i] * factors[i]
    for i in range(len(flat)):
        flat[i] = flat[i] * factors[i] / total + np.float32(1e-18)  # Denormal numbers are very slow.


@reordered
def _overlap(states: np.ndarray, values: np.ndarray, prior: np.ndarray) -> float:
    total = np.float32(0)
    for w in range(len(states)):
        for view in range(N_VIEWS):
            total += values[w, view] * prior[states[w], view]
    return float(total)
