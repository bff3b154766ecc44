"""Which pixels differ from the background, less shadows and reflections."""

import numpy as np

from core.jit import inline, kernel

BLACK = 16  # Video levels start here.
FAINT, STRONG = 1, 2  # A faint change could be a shadow or a reflection; a strong one could not.
_LUMA_NOISE, _LUMA_SHARE, _CHROMA_NOISE = 6.0, 0.05, 5.0
_DARKEST_SHADOW, _BRIGHTEST_REFLECTION, _REFLECTED_CHROMA = 0.25, 1.15, 8.0
_EDGE, _EDGE_SHARE = (
    7.0,
    0.07,
)  # Levels across two pixels that make a sharp edge, and a share of the brightness.


@inline
def _compare(y: int, u: int, v: int, y0: int, u0: int, v0: int, restless: tuple, exposure: tuple) -> np.uint8:
    f = np.float32
    now, then = max(f(y) - f(BLACK), f(1)), max((f(y0) - f(BLACK)) * f(exposure[0]), f(1))
    dimming = min(
        max((now + f(BLACK)) / (then + f(BLACK)), f(0.6)), f(1)
    )  # A shadow takes colour away with the light.
    du = f(u) - f(exposure[1] + 128) - (f(u0) - f(128)) * dimming
    dv = f(v) - f(exposure[2] + 128) - (f(v0) - f(128)) * dimming
    chroma, slack = du * du + dv * dv, max(f(restless[0]) * f(0.2), f(restless[1]) - f(2))
    luma_changed = abs(now - then) > f(_LUMA_NOISE) + f(_LUMA_SHARE) * then + f(restless[0])
    changed = luma_changed | (chroma > (f(_CHROMA_NOISE) + slack) ** 2)
    beyond_light = luma_changed & (
        (now < f(_DARKEST_SHADOW) * then) | (now > f(_BRIGHTEST_REFLECTION) * then)
    )
    return np.uint8(changed) + np.uint8(beyond_light | (chroma > (f(_REFLECTED_CHROMA) + slack) ** 2))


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
    out = np.empty(((bottom - top) // row_step, right - left), dtype=np.uint8)
    for i in range(len(out)):
        row, line = top + i * row_step, out[i]
        y, u, v = picture[0, row, left:right], picture[1, row, left:right], picture[2, row, left:right]
        y0, u0, v0 = empty[0, row, left:right], empty[1, row, left:right], empty[2, row, left:right]
        luma, chroma = restlessness[0, row, left:right], restlessness[1, row, left:right]
        for x in range(len(line)):
            line[x] = _compare(y[x], u[x], v[x], y0[x], u0[x], v0[x], (luma[x], chroma[x]), exposure)
    return out


@inline
def _steepness(luma: np.ndarray, row: int, column: int) -> float:
    height, width = luma.shape
    across = float(luma[row, min(column + 1, width - 1)]) - float(luma[row, max(column - 1, 0)])
    down = float(luma[min(row + 1, height - 1), column]) - float(luma[max(row - 1, 0), column])
    return abs(across) + abs(down)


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
    mask, peeled = np.empty((height, width), dtype=np.uint8), np.zeros(width, dtype=np.bool_)
    soft, open_below = np.empty(width, dtype=np.int64), np.ones(width, dtype=np.bool_)
    for row in range(height - 1, -1, -1):
        line, out, count = changed[row], mask[row], 0
        for column in range(width):
            soft[count] = column
            count += line[column] == FAINT
        faint, count, y = count, 0, top + row
        for k in range(faint):
            x = left + soft[k]
            new_edge = _steepness(luma, y, x) - _steepness(empty_luma, y, x)
            soft[count] = soft[k]
            count += new_edge < _EDGE + _EDGE_SHARE * (float(empty_luma[y, x]) - BLACK) + noise[y, x] / 4

        for column in range(width):
            out[column] = line[column] > 0
        for step in (1, -1):
            reached = -1  # The last column that was peeled from this side.
            for column in soft[:count][::step]:
                before = column - step
                if before == reached or not 0 <= before < width or line[before] == 0:
                    out[column], reached = 0, column
        for column in soft[:count]:
            peeled[column] = open_below[column]
        for column in range(width):
            out[column] &= not peeled[column]
            open_below[column], peeled[column] = peeled[column] | (line[column] == 0), False
    return mask
