"""The belief over (state, view): a forward filter that keeps every live hypothesis, and its smoother.

Particles alone soon lose the right view or the right leg, so they are drawn afresh from this at each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from core.body.motion import RATE, TURN_RATE
from core.jit import kernel
from core.lanes import load, plus_product, spread, store, summed
from core.tracking.beam import RESTART, ROTA, carry_over, survivors, switching
from core.tracking.chain import advance, retreat
from core.tracking.evidence import Evidence
from core.tracking.likelihood import Likelihood
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel
from core.tracking.senses import WHOLE

_BEAM = 80  # States that stay live.
_UNDERDOGS = 12  # And so many for each activity.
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
        self._likelihood = cache(partial(Likelihood, model))
        self._likelihood(WHOLE)  # Now, while the scene is being surveyed. Most clips need no other framing.
        bias = np.where(np.linalg.norm(states.travel, axis=1) > _TRAVELLING, *_FACING_BIASES)
        facing = np.exp(np.outer(bias, np.cos(VIEW_STEP * np.arange(N_VIEWS))))
        self._prior = (facing * (states.prior / facing.sum(axis=1))[:, None]).astype(np.float32)
        self._habits = self._prior, states.prior.astype(np.float32)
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
        views = _over_states(belief)
        suggested = self._likelihood(evidence.framing).suggest(evidence, int(views.argmax()))
        turn = last.number % ROTA
        kept = survivors(states, belief, self._activities, beam, _UNDERDOGS, suggested, turn)
        belief = carry_over(states, belief, kept, turn, *self._habits, views)
        return self._observe(last.number + 1, kept, belief, evidence, ticks, swing)

    def smooth(self, steps: Sequence[Step]) -> list[np.ndarray]:
        """The belief at each step, given the later ones too."""
        beliefs, future = [steps[-1].belief], np.ones_like(steps[-1].belief)
        for step, later in zip(steps[-2::-1], steps[:0:-1], strict=True):
            states, restart = later.states, _jumps(later.states, future, later.likelihood, *self._habits)
            for earlier in [self._everywhere] * (later.ticks - 1) + [step.states]:
                states, future = earlier, retreat(states, future, earlier, later.swing, *self._chain)
            beliefs.append(_joined(future, restart, step.belief))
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


@kernel
def _over_states(belief: np.ndarray) -> np.ndarray:
    total, views = spread(np.float32(0), N_VIEWS), np.empty(N_VIEWS, np.float32)
    for w in range(len(belief)):
        total += load(belief, (w, 0), N_VIEWS)
    store(views, 0, total)
    return views


@kernel
def _weigh(belief: np.ndarray, weights: np.ndarray) -> None:
    """Multiply in place, and normalise."""
    total = spread(np.float32(0), N_VIEWS)
    for w in range(len(belief)):
        total = plus_product(total, load(belief, (w, 0), N_VIEWS), load(weights, (w, 0), N_VIEWS))
    if not 1e-36 < summed(total) < np.inf:  # An odd model may rule everything out. Then nothing is known.
        for w in range(len(belief)):
            store(belief, (w, 0), spread(np.float32(1 / belief.size), N_VIEWS))
        return
    scale = 1 / summed(total)
    for w in range(len(belief)):
        weighed = load(belief, (w, 0), N_VIEWS) * (load(weights, (w, 0), N_VIEWS) * scale)
        store(belief, (w, 0), weighed + 1e-18)  # Denormal numbers are very slow.


@kernel
def _jumps(
    states: np.ndarray, future: np.ndarray, likelihood: np.ndarray, prior: np.ndarray, commonness: np.ndarray
) -> np.ndarray:
    """Weighs the `future` by the likelihood. Returns what it is worth (N_VIEWS,) to a jump from any state."""
    _weigh(future, likelihood)
    anywhere = same_way = spread(np.float32(0), N_VIEWS)
    for w, state in enumerate(states):
        row = load(future, (w, 0), N_VIEWS)
        anywhere = plus_product(anywhere, row, load(prior, (state, 0), N_VIEWS))
        same_way = plus_product(same_way, row, commonness[state])
    worth = np.empty(N_VIEWS, np.float32)
    store(worth, 0, switching(same_way) + RESTART * summed(anywhere))
    return worth


@kernel
def _joined(future: np.ndarray, jumps: np.ndarray, filtered: np.ndarray) -> np.ndarray:
    """Adds the jumps to the `future`. Returns the smoothed belief."""
    for w in range(len(future)):
        store(future, (w, 0), load(future, (w, 0), N_VIEWS) + load(jumps, 0, N_VIEWS))
    belief = future.copy()
    _weigh(belief, filtered)
    return belief
