"""The belief over (state, view): a forward filter that keeps every live hypothesis, and its smoother.

Particles alone soon lose the right view or the right leg, so they are drawn afresh from this at each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from core.body.motion import RATE, TURN_RATE
from core.jit import add_scaled, inline, kernel, reordered
from core.tracking.evidence import Evidence
from core.tracking.likelihood import Likelihood
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, MotionModel

_SWITCH = 3e-4  # Chance in each step of a jump to any state, facing the same way. Only likely ones are tried.
_MISTAKEN = 1e-2  # The share of those in which front was taken for back until then.
_RESTART = 1e-6  # And of a jump to any state and view, by which a lost track recovers.
_ROTA = 256  # Those jumps are tried for one state in this many at each step, in turn.
_BEAM = 80  # States that stay live, besides any with more mass than...
_LIVE_MASS = 4e-4
_UNDERDOGS = 6  # And so many for each activity.
_FIRST_BEAMS, _FIRST_STEPS = 5, 12  # The beam is wider until there has been some travel to go by.
_TWIN = 1e-7  # Chance in each step that front and back were mistaken.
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
            states, belief = _advance(states, belief, swing, *self._chain)
        beam = _BEAM * (_FIRST_BEAMS if last.number < _FIRST_STEPS else 1)
        views = np.ones(len(belief), dtype=np.float32) @ belief
        suggested = self._likelihood(evidence.framing).suggest(evidence, views.argmax())
        turn = last.number % _ROTA
        kept = _survivors(states, belief, self._activities, beam, _UNDERDOGS, suggested, turn)
        belief = _carry_over(states, belief, kept, turn, self._prior, self._commonness, _switching(views))
        return self._observe(last.number + 1, kept, belief, evidence, ticks, swing)

    def smooth(self, steps: Sequence[Step]) -> list[np.ndarray]:
        """The belief at each step, given the later ones too."""
        beliefs, future = [steps[-1].belief], np.ones_like(steps[-1].belief)
        for step, later in zip(steps[-2::-1], steps[:0:-1], strict=True):
            _weigh(future, later.likelihood)
            states, restart = later.states, _RESTART * _overlap(later.states, future, self._prior)
            restart += _switching(self._commonness[states] @ future)
            for earlier in [self._everywhere] * (later.ticks - 1) + [step.states]:
                states, future = earlier, _retreat(states, future, earlier, later.swing, *self._chain)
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


@inline
def _turn(views: np.ndarray, shift: float, variance: float, out: np.ndarray) -> None:
    """Move a distribution round the views by `shift` steps on average, and blur it."""
    shift = min(max(shift, -0.9), 0.9)
    moved = min(max(variance + shift * shift, abs(shift)), 0.95)
    up, down, stay = np.float32((moved + shift) / 2), np.float32((moved - shift) / 2), np.float32(1 - moved)
    for view in range(1, N_VIEWS - 1):
        out[view] = stay * views[view] + up * views[view - 1] + down * views[view + 1]
    out[0] = stay * views[0] + up * views[N_VIEWS - 1] + down * views[1]
    out[N_VIEWS - 1] = stay * views[N_VIEWS - 1] + up * views[N_VIEWS - 2] + down * views[0]


@kernel
def _advance(
    states: np.ndarray,
    belief: np.ndarray,
    swing: float,
    successors: np.ndarray,
    chances: np.ndarray,
    turns: np.ndarray,
) -> tuple:
    """One step of the chain: the states that are reached, and their belief."""
    slots, reached, count = np.full(len(successors), -1), np.empty(len(successors), dtype=np.int64), 0
    for state in states:
        for target in successors[state]:
            if slots[target] < 0:
                slots[target], reached[count] = count, target
                count += 1
    out, turned = np.zeros((count, belief.shape[1]), dtype=np.float32), np.empty_like(belief[0])
    for w, state in enumerate(states):
        _turn(belief[w], turns[state, 0] + swing, turns[state, 1], turned)
        for k in range(successors.shape[1]):
            add_scaled(out[slots[successors[state, k]]], chances[state, k], turned)
    return reached[:count], out


@kernel
def _retreat(
    states: np.ndarray,
    future: np.ndarray,
    earlier: np.ndarray,
    swing: float,
    successors: np.ndarray,
    chances: np.ndarray,
    turns: np.ndarray,
) -> np.ndarray:
    """The transpose of _advance, for the earlier states."""
    slots = np.full(len(successors), -1)
    for w, state in enumerate(states):
        slots[state] = w
    out, gathered = np.empty((len(earlier), N_VIEWS), dtype=np.float32), np.empty_like(future[0])
    for w, state in enumerate(earlier):
        for view in range(N_VIEWS):
            gathered[view] = 0
        for k in range(successors.shape[1]):
            if slots[successors[state, k]] >= 0:
                add_scaled(gathered, chances[state, k], future[slots[successors[state, k]]])
        _turn(gathered, -turns[state, 0] - swing, turns[state, 1], out[w])
    return out


@reordered
def _survivors(
    states: np.ndarray,
    belief: np.ndarray,
    activities: np.ndarray,
    beam: int,
    underdogs: int,
    suggested: np.ndarray,
    turn: int,
) -> np.ndarray:
    """The heaviest states, of all and of each activity; the suggested pairs; and those whose turn it is.

    A new hypothesis starts far behind, and needs its activity's own places to last until it has caught up.
    Twins live and die together.
    """
    masses = np.zeros(len(activities), dtype=np.float32)
    for w, state in enumerate(states):
        mass = np.float32(0)
        for view in range(belief.shape[1]):
            mass += belief[w, view]
        masses[state // 2] += mass
    # The top bits of a float are its logarithm, here in half octaves. The last row counts all activities.
    ranks, counts = masses.view(np.uint32), np.zeros((activities.max() + 2, 256), dtype=np.int16)
    for pair in range(len(masses)):
        rank = min(np.int64(ranks[pair]) >> 22, 255)
        if rank:
            counts[activities[pair], rank] += 1
            counts[-1, rank] += 1
    cuts = np.empty(len(counts), dtype=np.int64)
    for row in range(len(counts)):
        cut, count = 256, 0
        while cut > 1 and 2 * count < (beam if row == len(counts) - 1 else underdogs):
            cut -= 1
            count += counts[row, cut]
        cuts[row] = cut
    for pair in suggested:
        masses[pair] = 1

    kept, count = np.empty(2 * len(masses), dtype=np.int64), 0
    for pair in range(len(masses)):
        heavy = ranks[pair] >> 22 >= min(cuts[activities[pair]], cuts[-1]) or masses[pair] > _LIVE_MASS
        if heavy or pair % _ROTA == turn:
            kept[count], kept[count + 1] = 2 * pair, 2 * pair + 1
            count += 2
    return kept[:count].copy()


@kernel
def _carry_over(
    states: np.ndarray,
    belief: np.ndarray,
    kept: np.ndarray,
    turn: int,
    prior: np.ndarray,
    commonness: np.ndarray,
    switching: np.ndarray,
) -> np.ndarray:
    """The belief of the kept states, with their share of the jumps. Neither twin ever rules the other out."""
    slots, out = np.full(len(prior), -1, dtype=np.int32), np.zeros((len(kept), N_VIEWS), dtype=np.float32)
    for w, state in enumerate(states):
        slots[state] = w
    for w, state in enumerate(kept):
        add_scaled(out[w], commonness[state], switching)
        if state // 2 % _ROTA == turn:
            add_scaled(out[w], np.float32(_RESTART * _ROTA), prior[state])
        if slots[state] >= 0:
            for view in range(N_VIEWS):
                out[w, view] += belief[slots[state], view]
                out[w ^ 1, REFLECTED_VIEWS[view]] += np.float32(_TWIN) * belief[slots[state], view]
    return out
