"""One step of the Markov chain over states and views, forward and backward."""

import numpy as np

from core.jit import add_scaled, inline, kernel
from core.tracking.motion_model import N_VIEWS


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
def advance(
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
def retreat(
    states: np.ndarray,
    future: np.ndarray,
    earlier: np.ndarray,
    swing: float,
    successors: np.ndarray,
    chances: np.ndarray,
    turns: np.ndarray,
) -> np.ndarray:
    """The transpose of advance, for the earlier states."""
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
