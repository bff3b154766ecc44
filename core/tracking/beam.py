"""Which states stay live, and how those that were not come back."""

import numpy as np

from core.jit import inline, kernel
from core.lanes import Lanes, load, plus_product, shuffled, store, summed
from core.tracking.chain import slots_of
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS

RESTART = 1e-6  # Chance in each step of a jump to any state and view, by which a lost track recovers.
ROTA = 256  # Those jumps are tried for one state in this many at each step, in turn.
_LIVE_MASS = 4e-4  # A state with more stays live, however full the beam is.
_MOST_PAIRS = 1000  # Of those with less. Where all are alike, all would tie, and fill the smoother's memory.
_SWITCH = 3e-4  # Chance in each step of a jump to any state, facing the same way. Only likely ones are tried.
_MISTAKEN = 1e-2  # The share of those in which front was taken for back until then.
_TWIN = 1e-7  # Chance in each step that front and back were mistaken.


@inline
def switching(views: Lanes) -> Lanes:
    return _SWITCH * (views + _MISTAKEN * shuffled(views, REFLECTED_VIEWS))


@kernel
def survivors(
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
        masses[state // 2] += summed(load(belief, (w, 0), N_VIEWS))
    live, n_live, n_activities = np.empty(len(masses), np.uint32), 0, 0
    for pair in range(len(masses)):
        live[np.uintp(n_live)], n_activities = pair, max(n_activities, activities[pair] + 1)
        n_live += masses[pair] > 0
    # The top bits of a float are its logarithm, here in half octaves. The last row counts all activities.
    ranks, counts = masses.view(np.uint32), np.zeros((n_activities + 1, 256), dtype=np.int16)
    for pair in live[:n_live]:
        rank = np.int64(ranks[pair] >> 22) & 255
        counts[activities[pair], rank] += 1
        counts[-1, rank] += 1
    cuts = np.empty(len(counts), dtype=np.int64)
    for row in range(len(counts)):
        cut, count = 256, 0
        while cut > 1 and 2 * count < (beam if row == len(counts) - 1 else underdogs):
            cut -= 1
            count += counts[row, cut]
        cuts[row] = cut

    chosen = np.zeros(len(masses), np.uint8)
    count = 0
    for pair in live[:n_live]:
        chosen[pair] = ranks[pair] >> 22 >= min(cuts[activities[pair]], cuts[-1])
        count += chosen[pair]
    stride, count = 1 + count // _MOST_PAIRS, 0
    for pair in live[:n_live]:
        count += chosen[pair]
        chosen[pair] = (chosen[pair] and count % stride == 0) or masses[pair] > _LIVE_MASS
    for pair in suggested:
        chosen[pair] = 1
    chosen[turn::ROTA] = 1
    count = 0
    for pair in range(len(masses)):
        live[np.uintp(count)] = pair
        count += chosen[pair]
    kept = np.empty(2 * count, dtype=np.int64)
    for w in range(len(kept)):
        kept[w] = 2 * live[w // 2] + w % 2
    return kept


@kernel
def carry_over(
    states: np.ndarray,
    belief: np.ndarray,
    kept: np.ndarray,
    turn: int,
    prior: np.ndarray,
    commonness: np.ndarray,
    views: np.ndarray,
) -> np.ndarray:
    """The belief of the kept states, with their share of the jumps from a belief over `views`.

    Neither twin ever rules the other out.
    """
    slots, out = slots_of(states, len(prior)), np.empty((len(kept), N_VIEWS), dtype=np.float32)
    jumps = switching(load(views, 0, N_VIEWS))
    for w, state in enumerate(kept):
        row, own, twin = commonness[state] * jumps, slots[state], slots[state ^ 1]
        if state // 2 % ROTA == turn:
            row = plus_product(row, RESTART * ROTA, load(prior, (state, 0), N_VIEWS))
        if own < len(states):
            row += load(belief, (own, 0), N_VIEWS)
        if twin < len(states):
            row = plus_product(row, _TWIN, shuffled(load(belief, (twin, 0), N_VIEWS), REFLECTED_VIEWS))
        store(out, (w, 0), row)
    return out
