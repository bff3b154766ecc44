"""What subtraction finds around a person that is not the person."""

import cv2
import numpy as np

from core.jit import inline, kernel
from core.lanes import Lanes, any_above, if_less, load, spread, store
from core.vision.background import SQUARE, Background
from core.vision.boxes import region
from core.vision.silhouette import Silhouette, find_figures
from core.vision.subtraction import BLACK, FAINT, NARROWEST, beside

_STRIDE = 0.45  # Of a person's height: no foot is further than this from under the trunk.
_NOISE = 8  # Levels.
_SAME_SHADE = 0.1  # In the share of the light that is left.


@inline
def _reflected(index: int, size: int) -> int:
    return max(min(abs(index), 2 * (size - 1) - abs(index)), 0)


@kernel
def vote(mask: np.ndarray, reach: int) -> np.ndarray:
    """A vote among neighbours drops specks and seals the places where clothes match the scene."""
    (height, width), side = mask.shape, 2 * reach + 1
    columns, elected = np.empty((height, width + 2 * reach), np.uint8), np.empty_like(mask)
    for start in range(0, width, NARROWEST):
        x, total = min(start, width - NARROWEST), spread(np.float32(0), NARROWEST)
        for row in range(-reach, reach):
            total += load(mask, (_reflected(row, height), x), total)
        for row in range(height):
            store(columns, (row, reach + x), total + load(mask, (_reflected(row + reach, height), x), total))
            total += load(mask, (_reflected(row + reach, height), x), total) - load(
                mask, (_reflected(row - reach, height), x), total
            )
    for row in range(height):
        for x in range(1, reach + 1):
            columns[row, reach - x] = columns[row, reach + x]
            columns[row, reach + width - 1 + x] = columns[row, reach + width - 1 - x]
    for row in range(height):
        for start in range(0, width, NARROWEST):
            x, total = min(start, width - NARROWEST), spread(np.float32(0), NARROWEST)
            for step in range(side):
                total += load(columns, (row, x + step), total)
            store(elected, (row, x), if_less(total, 0.45 * side**2, 0, 1))
    return elected


@inline
def _change(now: Lanes, empty: Lanes, gain: float) -> Lanes:
    return abs(now - min(np.rint(abs(empty * gain + BLACK * (1 - gain))), 255))


@kernel
def trim_blur(
    mask: np.ndarray, luma: np.ndarray, empty_luma: np.ndarray, gain: float, left: int, top: int
) -> np.ndarray:
    """A blurred edge starts to differ before the person does. The outline is half way up it."""
    (height, width), trimmed = mask.shape, mask.copy()
    for row in range(height):
        for start in range(0, width, NARROWEST):
            x = min(start, width - NARROWEST)
            inner = here = load(mask, (row, x), NARROWEST)
            if not any_above(here, 0):
                continue
            for near in range(row - 1, row + 2):
                before, middle, after = beside(mask, near, x)
                inner = min(min(inner, middle), min(before, after))
            if not any_above(here - inner, 0):
                continue
            at, highest = (top + row, left + x), spread(np.float32(0), NARROWEST)
            for near in range(top + row - 1, top + row + 2):
                now, then = beside(luma, near, left + x), beside(empty_luma, near, left + x)
                for side in range(3):
                    highest = max(highest, _change(now[side], then[side], gain))
            change, halfway = (
                _change(load(luma, at, here), load(empty_luma, at, here), gain),
                np.rint(0.4 * highest),
            )
            store(trimmed, (row, x), if_less(halfway, _NOISE, here, if_less(change, halfway, inner, here)))
    return trimmed


def without_cast_shadow(figure: Silhouette, picture: np.ndarray, background: Background) -> Silhouette:
    """A hard shadow has edges like clothes, but reaches further than a foot, and there shows its shade."""
    height, width = figure.mask.shape
    if width < (_STRIDE + 0.1) * height:
        return figure
    trunk = figure.mask[height // 8 : height // 2].sum(axis=0) ** 2.0
    aside = np.abs(np.arange(width) - trunk @ np.arange(width) / max(trunk.sum(), 1)) / height
    rows = np.arange(height)[:, None] / height
    far = figure.mask & (aside > _STRIDE) & (rows > 0.75)
    if (count := cv2.countNonZero(far)) < 0.02 * figure.area:
        return figure
    now, then = picture[0][region(figure.box)], next(background.lit(figure.box))
    light = (now - float(BLACK)) / np.maximum(then - float(BLACK), 1)
    dimmed = (background.changes(picture, figure.box) <= FAINT) & (light < 1)
    if cv2.countNonZero(far & dimmed) < 0.7 * count:
        return figure
    shadow = dimmed & (light > np.median(light[(far & dimmed) > 0]) - _SAME_SHADE) & (rows > 0.5)
    thighs = figure.mask & (aside < 0.1) & (rows > 0.5) & (rows < 0.7)
    if cv2.countNonZero(thighs & shadow) > 0.3 * cv2.countNonZero(thighs):  # The trousers are of that shade.
        shadow &= (aside > 0.7 * _STRIDE) & (rows > 0.75)
    # What is left of the shadow's rim is thin.
    kept = figure.mask & ~(shadow | ((aside > _STRIDE) & (rows > 0.75)))
    kept &= cv2.morphologyEx(kept, cv2.MORPH_OPEN, SQUARE) | (rows < 0.75)
    return next(iter(find_figures(kept, figure.lens, figure.box[:2])), figure)
