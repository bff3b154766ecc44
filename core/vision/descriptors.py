"""The papers' own descriptions of a silhouette, which a model may use in place of the learned one."""

import numpy as np

from core.jit import kernel
from core.vision.features import COLUMNS, ROWS, shape_grid
from core.vision.moments import exponents, moment_tables, run_extents, run_moments

DESCRIPTORS = ("learned", "moments", "hog")
LEARNED, MOMENTS, HOG = range(3)

_THESIS_ORDER = 4
_INTEGRALS, _POWERS = moment_tables(_THESIS_ORDER, np.inf)
_DOWN, _ACROSS, _ORIENTATIONS = 5, 4, 5
_HOG_SIZE = _DOWN * _ACROSS * _ORIENTATIONS

# What flipping the image does to each number of a description.
DESCRIPTION_SIGNS = {
    MOMENTS: np.array([(-1) ** p for p, _ in exponents(_THESIS_ORDER)]),
    HOG: np.repeat([1, -1], _HOG_SIZE // 2),
}


@kernel
def describe(descriptor: int, runs: np.ndarray, stretch: float) -> np.ndarray:
    """MOMENTS or HOG, for the runs of a mask that perspective has widened by `stretch`."""
    extents = run_extents(runs)
    if descriptor == MOMENTS:
        return run_moments(runs, extents, _INTEGRALS, _POWERS, np.inf)
    grid = shape_grid(runs, extents, stretch, (0, 0, 0, 0))
    return hog(grid[: ROWS * COLUMNS].reshape(ROWS, COLUMNS))


@kernel
def hog(image: np.ndarray) -> np.ndarray:
    """The slides' 100 numbers: five orientations of the gradient in each of 5 x 4 cells, of unit length.

    Each bin comes as its sum with its mirror image, and later as their difference, so a flip changes only
    signs.
    """
    height, width = image.shape
    bins = np.zeros((_DOWN, _ACROSS, _ORIENTATIONS))
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            across = float(image[row, column + 1]) - float(image[row, column - 1])
            down = float(image[row + 1, column]) - float(image[row - 1, column])
            if across or down:
                place = (np.arctan2(down, across) / np.pi + 2) * _ORIENTATIONS - 0.5
                cell = bins[row * _DOWN // height, (2 * column + 1) * _ACROSS // (2 * width)]
                strength = np.hypot(across, down)
                cell[int(place) % _ORIENTATIONS] += strength * (1 - place % 1)
                cell[int(place + 1) % _ORIENTATIONS] += strength * (place % 1)
    out, length = np.empty((2, _DOWN, _ACROSS // 2, _ORIENTATIONS)), np.sqrt(2 * (bins**2).sum()) + 1e-12
    for row, column, turn in np.ndindex(out.shape[1:]):
        own, mirrored = bins[row, column, turn], bins[row, -1 - column, -1 - turn]
        out[0, row, column, turn] = (own + mirrored) / length
        out[1, row, column, turn] = (own - mirrored) / length
    return out.reshape(-1)
