"""The belief over (state, view): a forward filter that keeps every live hypothesis, and its smoother."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.body.motion import RATE, TURN_RATE
from core.jit import inline, kernel
from core.tracking.evidence import Evidence
from core.tracking.likelihood import Likelihood
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel

_RESTART = 1e-5  # Chance in each step of a jump to anywhere, by which a lost track recovers.
_BEAM = 0.0
_TURN_DOUBT = 0.05  # Radians a step: unexplained turning of any state...
_TURN_SHARE = 0.5  # ...and this share of the state's own turning.
_FACING_BIAS = 0.3  # People face the camera more often than not.


@dataclass(frozen=True, eq=False)
class Step:
    """The filter after one frame: for the live states (W,), their belief and likelihood (W, N_VIEWS).

    `frames` model frames went by since the step before, in which the line of sight swung by `swing` views.
    """

    states: np.ndarray
    belief: np.ndarray
    likelihood: np.ndarray
    frames: float
    swing: float
    strangeness: float


class Belief:
    def __init__(self, model: MotionModel) -> None:
        states = model.states
        self.likelihood = Likelihood(model)
        facing = np.exp(_FACING_BIAS * np.cos(VIEW_STEP * np.arange(N_VIEWS)))
        self._prior = np.outer(states.prior, facing / facing.sum()).astype(np.float32)
        turns = model.motion.predict(states.latents)[:, TURN_RATE] / RATE / VIEW_STEP
        variances = (_TURN_DOUBT / VIEW_STEP) ** 2 + (_TURN_SHARE * turns) ** 2
        self._chain = (
            np.ascontiguousarray(states.successors, dtype=np.int64),
            np.ascontiguousarray(states.chances, dtype=np.float32),
            np.column_stack([turns, variances]),
        )

    def forward(self, last: Step | None, evidence: Evidence, seconds: float, swing: float) -> Step:
        """The step after `last`, `seconds` later, with the person `swing` radians further to the right."""
        frames, swing = seconds * RATE, swing / VIEW_STEP
        if last is None:
            states, predicted = np.arange(len(self._prior)), self._prior.copy()
        else:
            carried = _carry(last.states, last.belief, frames, swing, *self._chain, False)
            states, predicted = _prune(carried, self._prior, _RESTART, _BEAM)
        likelihood, strangeness = self.likelihood(evidence, states)
        _weigh(predicted, likelihood)
        return Step(states, predicted, likelihood, frames, swing, strangeness)

    def smooth(self, steps: Sequence[Step]) -> list[np.ndarray]:
        """The belief at each step, given the later ones too."""
        beliefs, future = [steps[-1].belief], np.ones_like(steps[-1].belief)
        for step, later in zip(steps[-2::-1], steps[:0:-1], strict=True):
            _weigh(future, later.likelihood)
            carried = _carry(later.states, future, later.frames, later.swing, *self._chain, True)
            future = carried[step.states] + np.float32(_RESTART * np.vdot(future, self._prior[later.states]))
            _weigh(belief := future.copy(), step.belief)
            beliefs.append(belief)
        return beliefs[::-1]


@kernel
def _weigh(belief: np.ndarray, weights: np.ndarray) -> None:
    """Multiply in place, and normalise."""
    flat, factors, total = belief.reshape(-1), weights.reshape(-1), np.float32(0)
    for i in range(len(flat)):
        flat[i] = flat[i] * factors[i] + np.float32(1e-25)  # Denormal numbers are very slow.
        total += flat[i]
    for i in range(len(flat)):
        flat[i] /= total


@kernel
def _prune(carried: np.ndarray, prior: np.ndarray, restart: float, beam: float) -> tuple:
    states, belief, count = np.empty(len(carried), dtype=np.int64), np.empty_like(carried), 0
    for state in range(len(carried)):
        mass = np.float32(0)
        for view in range(N_VIEWS):
            mass += carried[state, view]
        if mass >= beam:
            for view in range(N_VIEWS):
                belief[count, view] = carried[state, view] + np.float32(restart) * prior[state, view]
            states[count] = state
            count += 1
    return states[:count].copy(), belief[:count].copy()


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
def _carry(
    states: np.ndarray,
    values: np.ndarray,
    frames: float,
    swing: float,
    successors: np.ndarray,
    chances: np.ndarray,
    turns: np.ndarray,
    backward: bool,
) -> np.ndarray:
    """Apply the chain, or its transpose, for a time that need not be a whole number of frames."""
    current = np.zeros((len(successors), N_VIEWS), dtype=np.float32)
    live = np.zeros(len(successors), dtype=np.bool_)
    for w in range(len(states)):
        live[states[w]] = True
        for view in range(N_VIEWS):
            current[states[w], view] = values[w, view]
    row = np.empty(N_VIEWS, dtype=np.float32)
    remaining = frames
    while remaining > 0.03:
        following, reached = np.zeros_like(current), live.copy()
        for state in range(len(successors)):
            shift, variance = turns[state, 0] + swing / frames, turns[state, 1]
            if backward:
                row[:] = 0
                for k in range(successors.shape[1]):
                    target, chance = successors[state, k], chances[state, k]
                    if live[target]:
                        reached[state] = True
                        for view in range(N_VIEWS):
                            row[view] += chance * current[target, view]
                _turn(row, -shift, variance, following[state])
            elif live[state]:
                _turn(current[state], shift, variance, row)
                for k in range(successors.shape[1]):
                    target, chance = successors[state, k], chances[state, k]
                    reached[target] = True
                    for view in range(N_VIEWS):
                        following[target, view] += chance * row[view]
        if remaining < 0.97:
            share = np.float32(remaining)
            following = share * following + (np.float32(1) - share) * current
        current, live, remaining = following, reached, remaining - 1
    return current
