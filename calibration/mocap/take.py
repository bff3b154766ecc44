"""Motion capture as it was recorded, on its own skeleton."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from core.errors import InputError

END = ":end"  # Added to a joint's name for the free end of its bone.
LARGEST_FILE = 256_000_000  # Bytes.
MOST_POSITIONS = 8_000_000  # Frames times joints.
MOST_JOINTS = 2000

Line = tuple[int, list[str]]  # A line's number, and its words.


@dataclass(frozen=True, eq=False)
class Take:
    """World positions (T, J, 3), in the file's unit, and world rotations (T, J, 3, 3) of named joints.

    A parent comes before its children; a root's is -1.
    """

    path: Path
    names: list[str]
    parents: list[int]
    positions: np.ndarray
    rotations: np.ndarray
    rate: float

    def lineage(self, joint: int) -> list[int]:
        """The joint and its ancestors, nearest first."""
        chain = [joint]
        while self.parents[chain[-1]] >= 0:
            chain.append(self.parents[chain[-1]])
        return chain

    def below(self, joint: int) -> list[int]:
        return [other for other in range(joint + 1, len(self.names)) if joint in self.lineage(other)]


def read_lines(path: Path) -> list[Line]:
    """The lines that have any words, comments left out."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is larger than {LARGEST_FILE // 10**6} MB. Export a shorter stretch.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    if "\0" in text:
        raise InputError(f"{path} is not text in ASCII or UTF-8. Save or export it as such.")
    lines = ((number, line.split()) for number, line in enumerate(text.split("\n"), 1))
    return [(number, words) for number, words in lines if words and not words[0].startswith("#")]


def malformed(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}. Export the file again.")


def check_size(path: Path, frames: int, joints: int) -> None:
    if joints > MOST_JOINTS or frames * joints > MOST_POSITIONS:
        raise InputError(
            f"{path} has {frames} frames of {joints} joints, past the limit of {MOST_JOINTS} joints and "
            f"{MOST_POSITIONS:,} frames times joints. Export a shorter stretch, or the body alone."
        )


def numbers(path: Path, lines: list[Line], count: int) -> np.ndarray:
    """(len(lines), count). Only spaces part numbers in these formats, so a comma is a decimal one."""
    values = np.empty((len(lines), count))
    for row, (line, words) in zip(values, lines, strict=True):
        if len(words) != count:
            raise malformed(path, line, f"expected {count} numbers, found {len(words)}")
        try:
            row[:] = [float(word.replace(",", ".")) for word in words]
        except ValueError as cause:
            raise malformed(path, line, str(cause)[:70]) from cause
    if not (usable := (np.abs(values) < 1e12).all(axis=1)).all():
        raise malformed(path, lines[usable.argmin()][0], "a value is not a finite number")
    return values


def compose(axes: str, radians: np.ndarray) -> np.ndarray:
    """Matrices (T, 3, 3) for angles (T, len(axes)): "zxy" gives Rz Rx Ry."""
    if not axes:
        return np.tile(np.eye(3), (len(radians), 1, 1))
    return Rotation.from_euler(axes.upper(), radians).as_matrix()
