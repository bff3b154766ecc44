"""The user's word that a stretch was tracked the wrong way round."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from core.tracking.motion_model import REFLECTED_VIEWS


class Flip(NamedTuple):
    """From `start` to `end`, in seconds. The same flip twice undoes itself."""

    start: float
    end: float
    kind: Literal["front-back", "left-right"]


def flipped(flips: Iterable[Flip], states: np.ndarray, belief: np.ndarray) -> tuple:
    """The states (W,) and their belief (W, N_VIEWS), as the flips would have them."""
    for flip in flips:
        states = states ^ 1
        if flip.kind == "front-back":
            belief = belief.take(REFLECTED_VIEWS, axis=1)
    return states, belief
