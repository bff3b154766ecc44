"""Carrying the network's answer for one picture over to a later one, which costs less than asking again."""

import cv2
import numpy as np

from core.jit import inline, kernel
from core.vision.boxes import Box, region, union

_FLOW_ROWS = 96
_BANDS = 8  # From head to foot, each with colours of its own.
_MISFIT = 18  # Levels of luma between a pixel and where the flow says that it was.
_UNTOLD = 0.43  # The chance of a colour that has not been seen.


class Look:
    """The `chance` that each pixel in a `crop` of a picture is part of a person."""

    def __init__(self, time: float, picture: np.ndarray, crop: Box, chance: np.ndarray) -> None:
        self.time, self.crop, self.chance = time, crop, chance
        self._luma = picture[0]
        self._palette = _palette(picture, crop, chance)

    def carried(self, picture: np.ndarray, crop: Box, finely: bool) -> np.ndarray:
        """The chances over a crop of a later picture: by optical flow, and by colour where that fails."""
        both = union(crop, self.crop)
        width, height = both[2] - both[0], both[3] - both[1]
        small = (min(max(_FLOW_ROWS * width // height, 32), 2 * _FLOW_ROWS), _FLOW_ROWS)
        finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        finder.setFinestScale(0 if finely else 1)
        now, then = (cv2.resize(luma[region(both)], small) for luma in (picture[0], self._luma))
        flow = finder.calc(now, then, None)  # type: ignore[call-overload]
        flow = cv2.transform(flow, np.diag([width / small[0], height / small[1]]))
        stride = 1 + height // (2 * _FLOW_ROWS) // (1 + finely)
        flow = cv2.resize(flow, (-(-width // stride), -(-height // stride)))
        chance = _carry(self._luma, self.crop, self.chance, self._palette, picture, both, flow)
        return np.ascontiguousarray(cv2.resize(chance, (width, height))[region(crop, both)])


@inline
def _colour(picture: np.ndarray, row: int, column: int) -> int:
    u = min(max(int(picture[1, row, column]) - 92, 0) >> 3, 9)
    v = min(max(int(picture[2, row, column]) - 92, 0) >> 3, 9)
    return 100 * (int(picture[0, row, column]) >> 4) + 10 * u + v


@kernel
def _palette(picture: np.ndarray, crop: tuple, chance: np.ndarray) -> np.ndarray:
    """For each band and colour, the mean chance."""
    counts = np.ones((_BANDS, 1600), np.float32)
    sums = counts * np.float32(_UNTOLD)
    height, width = chance.shape
    for row in range(0, height, 2):
        band = row * _BANDS // height
        for column in range(0, width, 2):
            colour = _colour(picture, crop[1] + row, crop[0] + column)
            counts[band, colour] += 1
            sums[band, colour] += chance[row, column]
    return sums / counts


@kernel
def _carry(
    luma: np.ndarray,
    source: tuple,
    chance: np.ndarray,
    palette: np.ndarray,
    picture: np.ndarray,
    box: tuple,
    flow: np.ndarray,
) -> np.ndarray:
    """From the `chance` over the `source` box of `luma` to a grid over a box of `picture`, as the flow's."""
    carried = np.empty(flow.shape[:2], np.float32)
    across, down = (box[2] - box[0]) / flow.shape[1], (box[3] - box[1]) / len(flow)
    for i in range(len(flow)):
        row = box[1] + int((i + 0.5) * down)
        by_colour = palette[min(max((row - source[1]) * _BANDS // len(chance), 0), _BANDS - 1)]
        for j in range(flow.shape[1]):
            column = box[0] + int((j + 0.5) * across)
            x = min(max(int(column + flow[i, j, 0] + 0.5), 0), luma.shape[1] - 1)
            y = min(max(int(row + flow[i, j, 1] + 0.5), 0), luma.shape[0] - 1)
            inside = source[0] <= x < source[2] and source[1] <= y < source[3]
            carried[i, j] = chance[y - source[1], x - source[0]] if inside else 0
            if abs(np.int32(picture[0, row, column]) - np.int32(luma[y, x])) > _MISFIT:
                carried[i, j] = 0.25 * carried[i, j] + 0.75 * by_colour[_colour(picture, row, column)]
    return carried
