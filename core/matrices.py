"""Products and inverses for kernels.

The tracker's matrices are small or mostly zero, where these beat BLAS. Numba's own `@` would also import
SciPy, which takes a fifth of the start-up.
"""

import numpy as np

from core.jit import inline, internal
from core.lanes import Lanes, load, plus_product, spread, store, summed

_WIDE, _DOT, _NARROW = 64, 16, 8  # Lanes.


def padded(array: np.ndarray, multiple: int, dtype: type) -> np.ndarray:
    """With zeros after the last axis' entries, so that lanes cover it whole."""
    out = np.zeros((*array.shape[:-1], array.shape[-1] + -array.shape[-1] % multiple), dtype)
    out[..., : array.shape[-1]] = array
    return out


@inline
def _gather(
    total: Lanes, weights: np.ndarray, live: np.ndarray, count: int, rows: np.ndarray, start: int
) -> Lanes:
    for k in range(count):
        row = np.uintp(live[k])
        total = plus_product(total, weights[row], load(rows, (row, start), total))
    return total


@internal
def add_product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """out (I, J) += left (I, K) @ right (K or more, J). Zeros in `left` cost next to nothing."""
    live, width = np.empty(left.shape[1], np.int32), out.shape[1]
    for i in range(len(left)):
        weights, count = left[i], 0
        for k in range(len(weights)):
            live[np.uintp(count)] = k
            count += weights[k] != 0
        for j in range(0, width - _WIDE + 1, _WIDE):
            store(out, (i, j), _gather(load(out, (i, j), _WIDE), weights, live, count, right, j))
        for j in range(width - width % _WIDE, width - _NARROW + 1, _NARROW):
            store(out, (i, j), _gather(load(out, (i, j), _NARROW), weights, live, count, right, j))
        for j in range(width - width % _NARROW, width):
            store(out, (i, j), _gather(load(out, (i, j), 1), weights, live, count, right, j))


@internal
def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix (I, K) @ vector (K,)."""
    out, whole = np.empty(len(matrix)), len(vector) - len(vector) % _DOT
    for i in range(len(matrix)):
        sums = spread(0.0, _DOT)
        for k in range(0, whole, _DOT):
            sums = plus_product(sums, load(matrix, (i, k), sums), load(vector, k, sums))
        total = summed(sums)
        for k in range(whole, len(vector)):
            total += matrix[i, np.uintp(k)] * vector[np.uintp(k)]
        out[i] = total
    return out


@inline
def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Lanes that straddle two cache lines take twice as long."""
    room = np.zeros(rows * columns + _NARROW)
    start = -np.int64(room.ctypes.data // 8) % _NARROW
    return room[start : start + rows * columns].reshape(rows, columns)


@internal
def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a symmetric, positive definite matrix, by sweeping its lower triangle."""
    size = len(matrix)
    swept = _aligned_zeros(size + 1, size + -size % _NARROW)
    pivots = swept[size]
    for i in range(size):
        for j in range(i + 1):
            swept[i, j] = matrix[i, j]
    for k in range(size):
        for j in range(size):
            pivots[j] = swept[np.uintp(max(j, k)), np.uintp(min(j, k))]
        scale = 1 / pivots[k]
        for j in range(0, size, _NARROW):
            scaled = load(pivots, j, _NARROW) * -scale
            for i in range(np.uintp(j), np.uintp(size)):
                store(swept, (i, j), plus_product(load(swept, (i, j), _NARROW), pivots[i], scaled))
        for j in range(size):
            swept[np.uintp(max(j, k)), np.uintp(min(j, k))] = pivots[j] * scale
        swept[k, k] = -scale
    out = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            out[i, j] = out[j, i] = -swept[i, j]
    return out
