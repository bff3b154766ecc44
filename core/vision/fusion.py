"""One mask from two witnesses.

The network knows a person from a shadow, and sees dark clothes on a dark wall, but it drops thin arms and
takes in the chair. The background is the other way round.
"""

import cv2
import numpy as np

from core.jit import kernel
from core.vision.background import Background
from core.vision.boxes import Box, region
from core.vision.silhouette import Silhouette
from core.vision.subtraction import FAINT, STRONG

# The chance that a pixel needs if it is as the background, faintly unlike it, or strongly unlike it.
_NEEDED = np.array(
    [
        [0.9, 0.5, 0.4],  # It has been so for a while, as a chair that was moved would be.
        [0.97, 0.3, -0.15],  # It has just changed, as under a swinging arm.
        [0.9, 0.5, 0.4],  # The same two below the hips, among shadows, reflections and chair legs.
        [0.97, 0.5, 0.45],
    ],
    np.float32,
)
_HIPS = 0.5  # Of a person's height.
_IDENTICAL = 2  # Levels. No clothes match the scene so well, unless both are clipped.
_UNCLIPPED = 102  # Levels from mid-grey.


def fuse(
    chance: np.ndarray,
    crop: Box,
    person: Box,
    picture: np.ndarray,
    earlier: np.ndarray,
    background: Background,
) -> np.ndarray:
    """The 0/1 mask over a crop, from the network's `chance` there and a picture of a moment `earlier`."""
    height = person[3] - person[1]
    margins = _margins(
        chance,
        background.changes(picture, crop),
        background.moved(picture, earlier, crop),
        (picture, background.picture, background.known),
        crop,
        round(person[3] - _HIPS * height),
    )
    side = 2 * min(round(height / 150), 2) + 1
    return (cv2.blur(margins, (side, side)) > 0).view(np.uint8)


def is_scenery(figure: Silhouette, picture: np.ndarray, background: Background) -> bool:
    """Whether next to all of a figure is as the background: the network takes some furniture for people."""
    same = (background.changes(picture, figure.box) == 0) & background.known[region(figure.box)]
    return cv2.countNonZero(same & figure.mask) > 0.9 * figure.area


@kernel
def _margins(
    chance: np.ndarray, changed: np.ndarray, fresh: np.ndarray, planes: tuple, crop: tuple, hips: int
) -> np.ndarray:
    (picture, empty, known), (left, top, right, _) = planes, crop
    f, margins = np.float32, np.empty_like(chance)
    for i in range(len(chance)):
        row = top + i
        low = 2 * (row >= hips)
        (same, faint, strong), (just_same, just_faint, just_strong) = _NEEDED[low], _NEEDED[low + 1]
        now, then, seen = picture[0, row, left:right], empty[0, row, left:right], known[row, left:right]
        out, chances, kinds, recent = margins[i], chance[i], changed[i], fresh[i]
        for x in range(len(out)):
            old = strong if kinds[x] == STRONG else faint if kinds[x] == FAINT else same
            new = just_strong if kinds[x] == STRONG else just_faint if kinds[x] == FAINT else just_same
            close, clipped = abs(f(now[x]) - f(then[x])) <= _IDENTICAL, abs(f(now[x]) - f(128)) > _UNCLIPPED
            identical = (kinds[x] == 0) & close & (not clipped)
            needed = f(1.05) if identical else new if recent[x] else old
            out[x] = chances[x] - (needed if seen[x] else f(0.5))
    return margins
