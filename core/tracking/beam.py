"""Which states stay live, and how those that were not come back."""

import numpy as np

from core.jit import add_scaled, kernel, reordered
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS

RESTART = 1e-6  # Chance in each step of a jump to any state and view, by which a lost track recovers.
ROTA = 256  # Those jumps are tried for one state in this many at each step, in turn.
_LIVE_MASS = 4e-4  # A state with more stays live, however full the beam is.
_TWIN = 1e-7  # Chance in each step that front and back were mistaken.


@reordered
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
        mass = np.float32(0)
        for view in range(belief.shape[1]):
            mass += belief[w, view]
        masses[state // 2] += mass
    # The top bits of a float are its logarithm, here in half octaves. The last row counts all activities.
    ranks, counts = masses.view(np.uint32), np.zeros((activities.max() + 2, 256), dtype=np.int16)
    for pair in range(len(masses)):
        rank = np.int64(ranks[pair] >> 22) & 255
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
        if heavy or pair % ROTA == turn:
            kept[count], kept[count + 1] = 2 * pair, 2 * pair + 1
            count += 2
    return kept[:count].copy()


@kernel
def carry_over(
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
        if state // 2 % ROTA == turn:
            add_scaled(out[w], np.float32(RESTART * ROTA), prior[state])
        if slots[state] >= 0:
            for view in range(N_VIEWS):
                out[w, view] += belief[slots[state], view]
                out[w ^ 1, REFLECTED_VIEWS[view]] += np.float32(_TWIN) * belief[slots[state], view]
    return out
