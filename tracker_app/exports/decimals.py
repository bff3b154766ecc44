"""Rows of numbers as text. Python's own formatting would take a twentieth of the tracker's time."""

import math
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from core.jit import kernel

_LARGEST = 1e12  # No take that opens has larger numbers.
_BLOCK = 2048  # Rows at a time, to bound memory.
_MINUS, _POINT, _ZERO, _NEWLINE = b"-.0\n"
_NAN = np.frombuffer(b"nan", np.uint8)


def lines(table: np.ndarray, decimals: np.ndarray, separator: str) -> bytes:
    """A line for each row of table (T, N), with so many decimals (N,), up to six, in each column."""
    if table.shape[1:] != decimals.shape:
        raise ValueError(f"Need (T, N) and (N,), got {table.shape} and {decimals.shape}")
    return _lines(np.ascontiguousarray(table, float), decimals, ord(separator)).tobytes()


def write_columns(
    file: BinaryIO, columns: Sequence[np.ndarray], decimals: Sequence[int], separator: str
) -> None:
    """Each of `columns` is (T,) or (T, N), and has its own number of decimals."""
    places = np.repeat(decimals, [math.prod(column.shape[1:]) for column in columns])
    for start in range(0, len(columns[0]), _BLOCK):
        file.write(
            lines(np.column_stack([column[start : start + _BLOCK] for column in columns]), places, separator)
        )


@kernel
def _lines(table: np.ndarray, decimals: np.ndarray, separator: int) -> np.ndarray:
    text, end, ten = np.empty(24 * table.size, np.uint8), 0, np.uint64(10)
    for row in range(len(table)):
        for column, places in enumerate(decimals):
            value, start = table[row, column], end
            if math.isnan(value):
                for letter in _NAN:
                    text[end], end = letter, end + 1
            else:  # From the last digit to the first, and then turned round.
                rest = whole = np.uint64(np.rint(min(abs(value), _LARGEST) * 10**places))
                while rest or end - start <= places:
                    if places and end - start == places:
                        text[end], end = _POINT, end + 1
                    text[end], end, rest = _ZERO + np.int64(rest % ten), end + 1, rest // ten
                if value < 0 and whole:
                    text[end], end = _MINUS, end + 1
                for i in range((end - start) // 2):
                    text[start + i], text[end - 1 - i] = text[end - 1 - i], text[start + i]
            text[end], end = separator if column + 1 < len(decimals) else _NEWLINE, end + 1
    return text[:end]
