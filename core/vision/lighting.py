"""How the light or the camera's settings differ between two pictures of one scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from core.jit import kernel
from core.vision.boxes import Box
from core.vision.subtraction import BLACK

_GRID = 24
_REFITS = 6


def grid_outside(people: Sequence[Box], shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of points all over a picture, but for those on people if that leaves enough."""
    return _grid_outside(np.array(people, dtype=np.int64).reshape(-1, 4), shape[-2], shape[-1])


@kernel
def _grid_outside(people: np.ndarray, height: int, width: int) -> tuple:
    rows, columns = np.empty(_GRID**2, np.int64), np.empty(_GRID**2, np.int64)
    free, taken = 0, _GRID**2
    for down in range(_GRID):
        for across in range(_GRID):
            row, column = (2 * down + 1) * height // (2 * _GRID), (2 * across + 1) * width // (2 * _GRID)
            covered = False
            for p in range(len(people)):
                covered |= (people[p, 0] <= column < people[p, 2]) & (people[p, 1] <= row < people[p, 3])
            at = np.uintp(taken - 1 if covered else free)
            rows[at], columns[at] = row, column
            free, taken = free + (not covered), taken - covered
    count = free if free > 2 * _GRID else _GRID**2
    return rows[:count], columns[:count]


@kernel
def exposure(
    picture: np.ndarray, empty: np.ndarray, restlessness: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple:
    """The gain on Y and the shifts of U and V at some points, and the share that those do not explain.

    They are medians, by histogram. Gains are counted in steps of 1/100.
    """
    points, counts = np.empty((8, len(rows))), np.zeros((3, 512), dtype=np.int16)
    for k in range(len(rows)):  # Nothing else in this loop, so that many reads from memory overlap.
        row, column = np.uintp(rows[k]), np.uintp(columns[k])
        for plane in range(3):
            points[plane, k], points[3 + plane, k] = picture[plane, row, column], empty[plane, row, column]
        points[6, k], points[7, k] = restlessness[0, row, column], restlessness[1, row, column]
    y, u, v, y0, u0, v0 = points[0], points[1], points[2], points[3], points[4], points[5]
    for k in range(len(rows)):
        ratio = max(y[k] - BLACK, 4.0) / max(y0[k] - BLACK, 4.0)
        counts[0, np.uintp(min(100 * ratio + 0.5, 511))] += 1
        counts[1, np.uintp(256 + u[k] - u0[k])] += 1
        counts[2, np.uintp(256 + v[k] - v0[k])] += 1
    medians = np.zeros(3)
    for plane in range(3):
        level, below = 0, np.int64(counts[plane, 0])
        while 2 * below < len(rows):
            level += 1
            below += counts[plane, level]
        medians[plane] = level
    gain, shift_u, shift_v, misfits = max(medians[0], 1) / 100, medians[1] - 256, medians[2] - 256, 0
    for k in range(len(rows)):
        expected, tint = gain * (y0[k] - BLACK), abs(u[k] - u0[k] - shift_u) + abs(v[k] - v0[k] - shift_v)
        misfits += (abs(y[k] - BLACK - expected) > 6 + 0.05 * expected + points[6, k]) | (
            tint > 6 + points[7, k]
        )
    return (gain, shift_u, shift_v), misfits / len(rows)


def relit(source: np.ndarray, target: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`source` in the light of `target`, by a robust fit at some points.

    Each plane becomes a mix of the three, for white balance, in which luma's weight is a cubic over the
    picture, for lamps. Being that smooth, it also holds behind people.
    """
    _, height, width = source.shape
    origin = np.array([BLACK, 128, 128], dtype=np.float32)
    then, now = (picture[:, rows, columns].T - origin for picture in (source, target))
    field = _cubic((columns + 0.5) / width, (rows + 0.5) / height)
    terms = np.column_stack([then[:, :1] * field, then[:, 1:]])
    unchanged = np.zeros((terms.shape[1], 3))
    unchanged[[0, -2, -1], [0, 1, 2]] = 1
    mix = unchanged * np.median(np.maximum(now[:, 0], 4) / np.maximum(then[:, 0], 4))
    start, pull = mix, 30 * np.eye(len(mix))  # A grey or a flat scene leaves some terms free.
    for _ in range(_REFITS):
        misses = np.linalg.norm(terms @ mix - now, axis=1)
        weighted = terms.T / (1 + (misses / (np.median(misses) + 1)) ** 2) ** 2
        mix = np.linalg.solve(weighted @ terms + pull, weighted @ now + pull @ start)

    x, y = np.meshgrid(*2 * [(np.arange(_GRID) + 0.5) / _GRID])
    gains = (_cubic(x.ravel(), y.ravel()) @ mix[:-2]).T.reshape(3, _GRID, _GRID).astype(np.float32)
    luma, u, v = source - origin[:, None, None]
    planes = [
        cv2.resize(gain, (width, height)) * luma + cv2.addWeighted(u, of_u, v, of_v, zero)
        for gain, (of_u, of_v), zero in zip(gains, mix[-2:].T, origin, strict=True)
    ]
    return np.stack([cv2.convertScaleAbs(np.maximum(plane, 0)) for plane in planes])


def _cubic(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.column_stack([(2 * x - 1) ** p * (2 * y - 1) ** q for p in range(4) for q in range(4 - p)])
