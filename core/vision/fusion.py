"""One mask from two witnesses.

The network knows a person from a shadow, and sees dark clothes on a dark wall, but it drops thin arms and
takes in the chair. The background is the other way round.
"""

import cv2
import numpy as np

from core.vision.background import Background
from core.vision.boxes import Box, region

# The chance that the network must give a pixel which is as the background, faintly unlike it, strongly
# unlike it, or where the background is not known.
_NEEDED = np.array([0.9, 0.45, -0.1, 0.5], np.float32)
_UNKNOWN = 3
_FLOOR = 0.25  # Of a person's height. Hard shadows and reflections lie there, so the network has a veto.
_NEEDED_ON_FLOOR = 0.15


def fuse(
    chance: np.ndarray, crop: Box, person: Box, picture: np.ndarray, background: Background
) -> np.ndarray:
    """The 0/1 mask over a crop, from the network's `chance` there."""
    changed = background.changes(picture, crop)
    changed[background.known[region(crop)] == 0] = _UNKNOWN
    needed = _NEEDED.take(changed)
    floor = needed[max(round(person[3] - _FLOOR * (person[3] - person[1])) - crop[1], 0) :]
    np.maximum(floor, _NEEDED_ON_FLOOR, out=floor)
    side = 2 * min(round((person[3] - person[1]) / 150), 2) + 1
    return (chance > cv2.blur(needed, (side, side))).view(np.uint8)
