"""Alt moments: the mean of u^p v^q over a silhouette, with u and v scaled to zero mean and unit variance."""

from functools import cache

import numpy as np

from core.jit import inline, kernel
from core.lanes import Lanes, load, plus_product, store
from core.matrices import padded
from core.vision.runs import runs_of

_REACH = 8.0  # Standard deviations that the table of powers covers; pixels beyond it are left out.
_STEPS = 2048
_POWERS = 16  # Lanes, and so one more than the highest order.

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
    if mask.ndim != 2 or not 2 <= order < _POWERS:
        raise ValueError(
            f"Need a mask (H, W) and an order from 2 to {_POWERS - 1}, got {mask.shape}, {order}"
        )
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
    integrals = np.vstack([np.zeros(order + 1), areas.cumsum(axis=0)])
    return padded(integrals, _POWERS, float), np.array(exponents(order))


@kernel
def find_runs(mask: np.ndarray, lean: float) -> np.ndarray:
    """(R, 3): the row, and the left and right edge, of each horizontal run, with the lean sheared away."""
    upright = runs_of(mask)
    runs = np.empty((len(upright), 3))
    for r in range(len(runs)):
        row, shift = upright[r, 0], 0.5 + lean * upright[r, 0]
        runs[r, 0], runs[r, 1], runs[r, 2] = row, upright[r, 1] - shift, upright[r, 2] - shift
    return runs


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


@inline
def _integral(integrals: np.ndarray, u: float) -> Lanes:
    place = min(max((u + _REACH) * (_STEPS / (2 * _REACH)), 0.0), _STEPS - 1e-6)
    low, high = load(integrals, (int(place), 0), _POWERS), load(integrals, (int(place) + 1, 0), _POWERS)
    return plus_product(low, place - int(place), high - low)


@kernel
def run_moments(
    runs: np.ndarray, extents: np.ndarray, integrals: np.ndarray, powers: np.ndarray, taper: float
) -> np.ndarray:
    area, mean_u, mean_v, sd_u, sd_v = extents
    sums = np.zeros((powers[-1, 0] + 1, _POWERS))
    for r in range(len(runs)):
        left, right, v = (
            (runs[r, 1] - mean_u) / sd_u,
            (runs[r, 2] - mean_u) / sd_u,
            (runs[r, 0] - mean_v) / sd_v,
        )
        across = _integral(integrals, right) - _integral(integrals, left)
        weight = np.exp(-((v / taper) ** 2) / 2) * sd_u / area
        for q in range(len(sums)):
            store(sums, (q, 0), plus_product(load(sums, (q, 0), _POWERS), weight, across))
            weight *= v

    out = np.empty(len(powers))
    for m in range(len(powers)):
        out[m] = sums[powers[m, 1], powers[m, 0]]
    return out
