"""Quick ways from the two commonest kinds of frame to a picture (3, H, W) of Y, U and V at video levels."""

from functools import cache

import numpy as np
from av.video.reformatter import Colorspace

from core.jit import kernel

_RED_AND_BLUE = {
    Colorspace.ITU601: (0.299, 0.114),
    Colorspace.ITU709: (0.2126, 0.0722),
}  # Their share of luma.
_BITS = 14


def from_bgr(pixels: np.ndarray, colorspace: Colorspace) -> np.ndarray:
    picture = np.empty((3, *pixels.shape[:2]), np.uint8)
    _mix(pixels.ravel(), _matrix(colorspace), picture.reshape(3, -1))
    return picture


@cache
def _matrix(colorspace: Colorspace) -> np.ndarray:
    red, blue = _RED_AND_BLUE[colorspace]
    luma = np.array([blue, 1 - red - blue, red])
    rows = [219 * luma, 112 * (np.eye(3)[0] - luma) / (1 - blue), 112 * (np.eye(3)[2] - luma) / (1 - red)]
    return np.rint(np.column_stack([np.array(rows) / 255, (16.5, 128.5, 128.5)]) * 2**_BITS).astype(np.int32)


@kernel
def _mix(pixels: np.ndarray, matrix: np.ndarray, planes: np.ndarray) -> None:
    for plane in range(3):
        out, (of_blue, of_green, of_red, offset) = planes[plane], matrix[plane]
        for i in range(len(out)):
            mixed = of_blue * pixels[3 * i] + of_green * pixels[3 * i + 1] + of_red * pixels[3 * i + 2]
            out[i] = np.int32(mixed + offset) >> _BITS


@kernel
def from_double_size(luma: np.ndarray, u: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """From 4:2:0 whose chroma is the right size already, as that of 720p is."""
    for row in range(out.shape[1]):
        upper, lower, line = luma[2 * row], luma[2 * row + 1], out[0, row]
        for x in range(len(line)):
            line[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + np.uint8(2)) >> 2
        for plane, chroma in enumerate((u[row], v[row])):
            line = out[1 + plane, row]
            for x in range(len(line)):
                line[x] = chroma[x]
