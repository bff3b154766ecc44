"""Which pixels differ from the background, less shadows and reflections."""

import numpy as np

from core.jit import inline, kernel
from core.lanes import Lanes, any_above, if_less, load, shuffled, spread, store
from core.vision.runs import runs_of

BLACK = 16  # Video levels start here.
FAINT, STRONG = 1, 2  # A faint change could be a shadow or a reflection; a strong one could not.
_LUMA_NOISE, _LUMA_SHARE, _CHROMA_NOISE = 6.0, 0.05, 5.0
_DARKEST_SHADOW, _BRIGHTEST_REFLECTION, _REFLECTED_CHROMA = 0.25, 1.15, 8.0
# Levels across two pixels that make a sharp edge, and a share of the brightness.
_EDGE, _EDGE_SHARE = 7.0, 0.07
NARROWEST = 16  # Columns that are worked on at once. The last block of a row overlaps the one before.
_LEFTWARD, _RIGHTWARD = (0, *range(NARROWEST - 1)), (*range(1, NARROWEST), NARROWEST - 1)


@inline
def _planes(picture: np.ndarray, row: int, x: int) -> tuple:
    y, u = load(picture, (0, row, x), NARROWEST), load(picture, (1, row, x), NARROWEST)
    return y - BLACK, u - 128, load(picture, (2, row, x), NARROWEST) - 128


@inline
def _compare(seen: tuple, empty: tuple, restless: Lanes, restless_chroma: Lanes, exposure: tuple) -> Lanes:
    now, then = max(seen[0], 1), max(empty[0] * exposure[0], 1)
    dimming = min(max((now + BLACK) / (then + BLACK), 0.6), 1)  # A shadow takes colour away with the light.
    du, dv = seen[1] - exposure[1] - empty[1] * dimming, seen[2] - exposure[2] - empty[2] * dimming
    chroma, slack = du * du + dv * dv, max(restless * 0.2, restless_chroma - 2)
    noise, reflected = _CHROMA_NOISE + slack, _REFLECTED_CHROMA + slack
    by_chroma = if_less(reflected * reflected, chroma, STRONG, if_less(noise * noise, chroma, FAINT, 0))
    by_luma = if_less(now, _DARKEST_SHADOW * then, STRONG, FAINT)
    by_luma = if_less(_BRIGHTEST_REFLECTION * then, now, STRONG, by_luma)
    return max(by_chroma, if_less(_LUMA_NOISE + _LUMA_SHARE * then + restless, abs(now - then), by_luma, 0))


@kernel
def changes(
    picture: np.ndarray,
    empty: np.ndarray,
    restlessness: np.ndarray,
    exposure: tuple,
    box: tuple,
    row_step: int,
) -> np.ndarray:
    """0, FAINT or STRONG for the pixels in a box, in every row_step-th row."""
    left, top, right, bottom = box
    if right - left < NARROWEST:
        raise ValueError("The box is too narrow")
    out = np.empty(((bottom - top) // row_step, right - left), dtype=np.uint8)
    for i in range(len(out)):
        row = top + i * row_step
        for start in range(left, right, NARROWEST):
            x = min(start, right - NARROWEST)
            luma, chroma = (
                load(restlessness, (0, row, x), NARROWEST),
                load(restlessness, (1, row, x), NARROWEST),
            )
            kinds = _compare(_planes(picture, row, x), _planes(empty, row, x), luma, chroma, exposure)
            store(out, (i, x - left), kinds)
    return out


@inline
def beside(plane: np.ndarray, row: int, x: int) -> tuple:
    """A block of pixels between their left and their right neighbours. The plane's edges repeat."""
    row = min(max(row, 0), len(plane) - 1)
    here = load(plane, (row, x), NARROWEST)
    left = load(plane, (row, x - 1), here) if x else shuffled(here, _LEFTWARD)
    right = load(plane, (row, x + 1), here) if x + NARROWEST < plane.shape[1] else shuffled(here, _RIGHTWARD)
    return left, here, right


@inline
def _steepness(luma: np.ndarray, row: int, x: int) -> Lanes:
    left, _, right = beside(luma, row, x)
    return abs(right - left) + abs(beside(luma, row + 1, x)[1] - beside(luma, row - 1, x)[1])


@kernel
def peel_shadows(
    changed: np.ndarray, luma: np.ndarray, empty_luma: np.ndarray, noise: np.ndarray, left: int, top: int
) -> np.ndarray:
    """The 0/1 foreground of `changed`, whose corner is at (left, top).

    Shadows and reflections fade out softly, while even grey clothes end in a new, sharp edge. So faint pixels
    are peeled away from both sides and from below, up to the first strong pixel or sharp edge.
    `noise` is the background's restlessness in luma.
    """
    height, width = changed.shape
    mask, softs = np.empty_like(changed), np.empty_like(changed)
    for start in range(0, width, NARROWEST):
        column, open_below = min(start, width - NARROWEST), spread(np.float32(1), NARROWEST)
        for row in range(height - 1, -1, -1):
            kinds, y, x = load(changed, (row, column), NARROWEST), top + row, left + column
            soft, present = if_less(kinds, STRONG, kinds, 0), min(kinds, 1)
            if any_above(soft, 0):
                sharp = (
                    _EDGE
                    + _EDGE_SHARE * (load(empty_luma, (y, x), soft) - BLACK)
                    + load(noise, (y, x), soft) / 4
                )
                soft = if_less(_steepness(luma, y, x) - _steepness(empty_luma, y, x), sharp, soft, 0)
            kept = present - soft * open_below
            open_below = 1 - kept
            store(mask, (row, column), kept)
            store(softs, (row, column), soft)
    runs = runs_of(softs)
    for r in range(len(runs)):
        row, start, end = runs[r, 0], runs[r, 1], runs[r, 2]
        if start == 0 or end == width or changed[row, start - 1] == 0 or changed[row, end] == 0:
            for column in range(start, end):
                mask[row, np.uintp(column)] = 0
    return mask
