"""One step of the Markov chain over states and views, forward and backward."""

import numpy as np

from core.jit import inline, internal, kernel
from core.lanes import Lanes, load, plus_product, shuffled, spread, store
from core.tracking.motion_model import N_VIEWS

_BEFORE, _AFTER = (tuple(np.roll(range(N_VIEWS), step).tolist()) for step in (1, -1))


@inline
def _turned(views: Lanes, shift: float, variance: float) -> Lanes:
    """Move a distribution round the views by `shift` steps on average, and blur it."""
    shift = min(max(shift, -0.9), 0.9)
    moved = min(max(variance + shift * shift, abs(shift)), 0.95)
    up, down = (moved + shift) / 2, (moved - shift) / 2
    return (1 - moved) * views + up * shuffled(views, _BEFORE) + down * shuffled(views, _AFTER)


@internal
def slots_of(states: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` states, its place among `states`, or else their number."""
    slots = np.full(count, len(states), np.uint32)
    for w in range(len(states)):
        slots[states[w]] = w
    return slots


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
    slots, count = np.zeros(len(successors), np.uint32), np.uint32(0)  # Places from 1.
    reached, places = (
        np.empty(len(successors) + 1, np.int64),
        np.empty((len(states), chances.shape[1]), np.uint32),
    )
    for w, state in enumerate(states):
        for k in range(places.shape[1]):  # With no branch: which targets are new cannot be foreseen.
            target = np.uint32(successors[state, k])
            new, reached[count] = np.uint32(slots[target] == 0), target
            count = np.uint32(count + new)
            places[w, k] = slots[target] = slots[target] + new * count
    out = np.zeros((np.int64(count), N_VIEWS), dtype=np.float32)
    for w, state in enumerate(states):
        turned = _turned(load(belief, (w, 0), N_VIEWS), turns[state, 0] + swing, turns[state, 1])
        for k in range(places.shape[1]):
            at = places[w, k] - 1, 0
            store(out, at, plus_product(load(out, at, turned), chances[state, k], turned))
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
    slots, out = slots_of(states, len(successors)), np.empty((len(earlier), N_VIEWS), dtype=np.float32)
    for w, state in enumerate(earlier):
        gathered = spread(np.float32(0), N_VIEWS)
        for k in range(successors.shape[1]):
            slot = slots[np.uint32(successors[state, k])]
            chance = chances[state, k] * np.float32(slot < len(states))
            gathered = plus_product(gathered, chance, load(future, (min(slot, len(states) - 1), 0), N_VIEWS))
        store(out, (w, 0), _turned(gathered, -turns[state, 0] - swing, turns[state, 1]))
    return out
