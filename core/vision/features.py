"""What the models see of a silhouette: its shape, free of position and size."""

import numpy as np

from core.jit import inline, kernel
from core.vision.moments import AREA, MEAN_U, MEAN_V, SD_U, SD_V, exponents, moment_tables, run_moments

ORDER = 10
TAPER = 1.2
_INTEGRALS, _POWERS = moment_tables(ORDER, TAPER)

# What flipping the image does to each feature.
MIRROR_SIGNS = np.array([1, 1, 1, 1, *((-1) ** p for p, _ in exponents(ORDER))])
N_FEATURES = len(MIRROR_SIGNS)

ROWS, COLUMNS = 32, 24
_CELLS = ROWS * COLUMNS
GRID_SIZE = _CELLS + 4
# Where flipping the image takes each entry of a grid.
MIRRORED_GRID = np.append(np.arange(_CELLS).reshape(ROWS, COLUMNS)[:, ::-1], _CELLS + np.array([2, 1, 0, 3]))
_REACH = 2.45  # Radii of gyration that the grid covers to each side.
_FOVEA = 2.0  # Columns are four times as wide this many radii from the middle, where only arms go.


@kernel
def shape_features(runs: np.ndarray, extents: np.ndarray, stretch: float) -> np.ndarray:
    """(N_FEATURES,), for the runs of a tightly cropped mask that perspective has widened by `stretch`.

    Before the Alt moments come what they scale away: the slenderness, the bulk, and the two ends.
    """
    features, sd_v = np.empty(N_FEATURES), extents[SD_V]
    features[0] = np.log(extents[SD_U] / sd_v / stretch)
    features[1] = np.log(extents[AREA] / sd_v**2 / stretch)
    features[2] = extents[MEAN_V] / sd_v
    features[3] = (runs[-1, 0] + 1 - extents[MEAN_V]) / sd_v
    for i, moment in enumerate(run_moments(runs, extents, _INTEGRALS, _POWERS, TAPER)):
        features[4 + i] = moment
    return features


@inline
def _column(u: float) -> float:
    warped = u / (abs(u) + _FOVEA) * ((_REACH + _FOVEA) / _REACH)
    return min(max((warped + 1) * (COLUMNS / 2), 0.0), COLUMNS - 1e-6)


@kernel
def shape_grid(runs: np.ndarray, extents: np.ndarray, stretch: float, cuts: tuple) -> np.ndarray:
    """(GRID_SIZE,): the share of each cell that the mask covers, then whether the picture's edge cuts it.

    `cuts` are the pixels that lie on the picture's left, top, right and bottom edge.
    """
    grid = np.zeros(GRID_SIZE, dtype=np.float32)
    radius = np.hypot(extents[SD_U] / stretch, extents[SD_V])
    row_height = ROWS / (2 * _REACH * radius)
    for r in range(len(runs)):
        place = (runs[r, 0] - extents[MEAN_V]) * row_height + ROWS / 2
        top = min(max(place - row_height / 2, 0.0), ROWS - 1.000001)
        upper, lower_share = int(top) * COLUMNS, min(max(1 + (top % 1 - 1) / row_height, 0.0), 1.0)
        if place > ROWS - 1:
            lower_share = 1.0
        left = _column((runs[r, 1] - extents[MEAN_U]) / (radius * stretch))
        right = _column((runs[r, 2] - extents[MEAN_U]) / (radius * stretch))
        for column in range(int(left), int(right) + 1):
            covered = (min(right, column + 1) - max(left, column)) * row_height
            grid[upper + column] += (1 - lower_share) * covered
            grid[upper + COLUMNS + column] += lower_share * covered
    for edge in range(4):
        grid[_CELLS + edge] = 3 * min(4 * cuts[edge] / radius, 1.0)
    return grid


@kernel
def edge_cuts(mask: np.ndarray, touches: tuple) -> tuple:
    """For a tightly cropped mask that touches the picture's left, top, right or bottom: the pixels there."""
    left = top = right = bottom = 0
    for row in range(mask.shape[0]):
        left, right = left + mask[row, 0], right + mask[row, -1]
    for column in range(mask.shape[1]):
        top, bottom = top + mask[0, column], bottom + mask[-1, column]
    return left * touches[0], top * touches[1], right * touches[2], bottom * touches[3]
