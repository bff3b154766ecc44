"""Alt moments: the mean of u^p v^q over a silhouette, with u and v scaled to zero mean and unit variance."""

from functools import cache

import numpy as np

from core.jit import kernel

_REACH = 8.0  # Standard deviations that the table of powers covers; pixels beyond it are left out.
_STEPS = 2048

# The head of what alt_moments returns. Pixels, with v down.
AREA, MEAN_U, MEAN_V, SD_U, SD_V = range(5)
N_EXTENTS = 5


def exponents(order: int) -> list[tuple[int, int]]:
    """The (p, q) of each moment. Order 4 gives the thesis' ten, after the three that scaling fixes."""
    fixed = {(0, 0), (1, 0), (0, 1), (2, 0), (0, 2)}
    return [(p, q) for p in range(order + 1) for q in range(order + 1 - p) if (p, q) not in fixed]


def alt_moments(mask: np.ndarray, order: int, taper: float = np.inf, lean: float = 0.0) -> np.ndarray:
    """The N_EXTENTS extents, then the moments, of a mask (H, W) that is not empty.

    Each pixel counts as a unit square. A finite taper weighs it by exp(-(u^2 + v^2) / (2 taper^2)), which
    keeps stray pixels far out from ruling the high orders. `lean` is the du/dv of what should be upright.
    """
    if mask.ndim != 2:
        raise ValueError(f"Need a mask (H, W), got {mask.shape}")
    runs = find_runs(np.ascontiguousarray(mask, dtype=np.uint8), lean)
    extents = run_extents(runs)
    moments = run_moments(runs, extents, *moment_tables(order, taper), taper)
    extents[MEAN_U] += lean * extents[MEAN_V]
    return np.concatenate([extents, moments])


@cache
def moment_tables(order: int, taper: float) -> tuple[np.ndarray, np.ndarray]:
    """The running integral of each weighted power of u, so that a run of pixels costs two look-ups."""
    step = 2 * _REACH / _STEPS
    u = -_REACH + step * (np.arange(_STEPS)[:, None] + 0.5)
    areas = step * u ** np.arange(order + 1) * np.exp(-((u / taper) ** 2) / 2)
    return np.vstack([np.zeros(order + 1), areas.cumsum(axis=0)]), np.array(exponents(order))


@kernel
def find_runs(mask: np.ndarray, lean: float) -> np.ndarray:
    """(R, 3): the row, and the left and right edge, of each horizontal run, with the lean sheared away."""
    height, width = mask.shape
    runs, count = np.empty((height * ((width + 1) // 2), 3)), 0
    for row in range(height):
        column = 0
        while column < width:
            if mask[row, column]:
                start = column
                while column < width and mask[row, column]:
                    column += 1
                runs[count, 0] = row
                runs[count, 1], runs[count, 2] = start - 0.5 - lean * row, column - 0.5 - lean * row
                count += 1
            column += 1
    return runs[:count]


@kernel
def run_extents(runs: np.ndarray) -> np.ndarray:
    area = sum_u = sum_v = sum_uu = sum_vv = 0.0
    for r in range(len(runs)):
        row, left, right = runs[r, 0], runs[r, 1], runs[r, 2]
        area += right - left
        sum_u += (right**2 - left**2) / 2
        sum_uu += (right**3 - left**3) / 3
        sum_v += (right - left) * row
        sum_vv += (right - left) * (row**2 + 1 / 12)
    mean_u, mean_v = sum_u / area, sum_v / area
    sd_u, sd_v = np.sqrt(sum_uu / area - mean_u**2), np.sqrt(sum_vv / area - mean_v**2)
    return np.array((area, mean_u, mean_v, sd_u, sd_v))


@kernel
def run_moments(
    runs: np.ndarray, extents: np.ndarray, integrals: np.ndarray, powers: np.ndarray, taper: float
) -> np.ndarray:
    area, mean_u, mean_v, sd_u, sd_v = extents
    size = integrals.shape[1]
    sums, across = np.zeros((size, size)), np.empty(size)
    for r in range(len(runs)):
        across[:] = 0
        for edge in (1, 2):
            place = ((runs[r, edge] - mean_u) / sd_u + _REACH) * (_STEPS / (2 * _REACH))
            place = min(max(place, 0.0), _STEPS - 1e-6)
            below, sign = int(place), 2 * edge - 3
            for p in range(size):
                low, high = integrals[below, p], integrals[below + 1, p]
                across[p] += sign * (low + (place - below) * (high - low))
        v = (runs[r, 0] - mean_v) / sd_v
        weight = np.exp(-((v / taper) ** 2) / 2) * sd_u / area
        for q in range(size):
            for p in range(size - q):
                sums[q, p] += weight * across[p]
            weight *= v

    out = np.empty(len(powers))
    for m in range(len(powers)):
        out[m] = sums[powers[m, 1], powers[m, 0]]
    return out
