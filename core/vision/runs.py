"""A mask as horizontal runs, of which a person has a few hundred where they have ten thousand pixels."""

import numpy as np

from core.jit import inline, kernel
from core.lanes import nonzero_bits, trailing_zeros


@inline
def _bits(flat: np.ndarray, start: int, count: int) -> np.uint64:
    """Which of up to 64 pixels are set."""
    bits, one = np.uint64(0), np.uint64(1)
    if start + 64 <= len(flat):
        bits = nonzero_bits(flat, start)
        return bits if count >= 64 else bits & ((one << np.uint64(count)) - one)
    for i in range(min(count, 64)):
        bits |= np.uint64(flat[start + i] != 0) << np.uint64(i)
    return bits


@kernel
def runs_of(mask: np.ndarray) -> np.ndarray:
    """(R, 3), in reading order: the row, the first column and the one past the last, of what is not 0."""
    (height, width), flat, one = mask.shape, mask.reshape(-1), np.uint64(1)
    edges, count = np.empty((height, width // 64 + 1), np.uint64), 0
    for row in range(height):
        carry = np.uint64(0)
        for word in range(edges.shape[1]):
            bits = _bits(flat, row * width + 64 * word, width - 64 * word)
            edges[row, word] = rest = bits ^ (bits << one | carry)
            carry = bits >> np.uint64(63)
            while rest:  # It compiles to a count of bits.
                rest, count = rest & (rest - one), count + 1
    runs, edge = np.empty((count // 2, 3), np.int32), np.uint64(0)
    for row in range(height):
        for word in range(edges.shape[1]):
            rest = edges[row, word]
            while rest:
                runs[edge >> one, 0] = row
                runs[edge >> one, one + (edge & one)] = 64 * word + np.int64(trailing_zeros(rest))
                rest, edge = rest & (rest - one), edge + one
    return runs


@inline
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = int(parents[run])
    return run


@kernel
def pieces_of(mask: np.ndarray, diagonal: bool | np.bool_) -> tuple:
    """The runs; the piece (R,) that each belongs to; and each piece's box and area, (P, 5).

    Pixels that meet only at a corner are one piece if `diagonal`.
    """
    runs = runs_of(mask)
    parents, above = np.empty(len(runs), np.uint32), 0
    for r in range(len(runs)):
        parents[r], row, start, end = r, runs[r, 0], runs[r, 1], runs[r, 2]
        while runs[above, 0] < row - 1 or (runs[above, 0] < row and runs[above, 2] + diagonal <= start):
            above += 1
        other = above
        while runs[other, 0] < row and runs[other, 1] < end + diagonal:
            own, others = _root(parents, r), _root(parents, other)
            parents[max(own, others)] = min(own, others)
            other += 1
    labels, pieces, count = np.empty(len(runs), np.uint32), np.empty((len(runs), 5), np.int64), 0
    for r in range(len(runs)):
        row, start, end = runs[r, 0], runs[r, 1], runs[r, 2]
        if parents[r] == r:
            labels[r], count = count, count + 1
            pieces[labels[r], 0], pieces[labels[r], 1], pieces[labels[r], 2] = start, row, end
            pieces[labels[r], 4] = 0
        p = labels[r] = labels[parents[r]]
        pieces[p, 0], pieces[p, 2] = min(pieces[p, 0], start), max(pieces[p, 2], end)
        pieces[p, 3], pieces[p, 4] = row + 1, pieces[p, 4] + end - start
    return runs, labels, pieces[:count]


@inline
def paint(mask: np.ndarray, row: int, start: int, end: int) -> None:
    for column in range(start, end):
        mask[row, np.uintp(column)] = 1
