"""Motion capture as it was recorded, on its own skeleton."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from core.errors import InputError

END = ":end"  # Added to a joint's name for the free end of its bone.


@dataclass(frozen=True, eq=False)
class Take:
    """World positions (T, J, 3), in the file's unit, and world rotations (T, J, 3, 3) of named joints."""

    path: Path
    names: list[str]
    positions: np.ndarray
    rotations: np.ndarray
    rate: float


def read_lines(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the words of each line that has any, comments left out."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    lines = ((number, line.split()) for number, line in enumerate(text.split("\n"), 1))
    return [(number, words) for number, words in lines if words and not words[0].startswith("#")]


def malformed(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}. Export the file again.")


def numbers(path: Path, line: int, words: list[str], count: int) -> np.ndarray:
    try:
        values = np.array(words, dtype=float)
    except ValueError as cause:
        raise malformed(path, line, str(cause)) from cause
    if len(values) != count:
        raise malformed(path, line, f"expected {count} numbers, found {len(values)}")
    if not np.isfinite(values).all():
        raise malformed(path, line, "a value is not a finite number")
    return values


def compose(axes: str, radians: np.ndarray) -> np.ndarray:
    """Matrices (T, 3, 3) for angles (T, len(axes)): "zxy" gives Rz Rx Ry."""
    if not axes:
        return np.tile(np.eye(3), (len(radians), 1, 1))
    return Rotation.from_euler(axes.upper(), radians).as_matrix()
