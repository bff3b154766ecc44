"""Motion capture as it was recorded, on its own skeleton."""

import io
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from core.errors import InputError
from core.files import open_regular

END = ":end"  # Added to a joint's name for the free end of its bone.
LARGEST_FILE = 256_000_000  # Bytes.
MOST_POSITIONS = 8_000_000  # Frames times joints.
MOST_JOINTS = 2000
_MOST_SKELETON_LINES = 20 * MOST_JOINTS
_MOST_LINES, _LONGEST_LINE = 2 * MOST_POSITIONS, 1_000_000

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


def read_lines(path: Path) -> Iterator[Line]:
    """The lines that have any words, comments left out. Together, words take 20 times the file's size."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is larger than {LARGEST_FILE // 10**6} MB. Export a shorter stretch.")
        with io.TextIOWrapper(open_regular(path), encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), 1):
                if "\0" in line:
                    raise InputError(f"{path} is not text in ASCII or UTF-8. Save or export it as such.")
                if number > _MOST_LINES or len(line) == _LONGEST_LINE:
                    raise malformed(path, number, "the lines are too many or too long")
                if (words := line.split()) and not words[0].startswith("#"):
                    yield number, words
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause


def skeleton_lines(path: Path, lines: Iterator[Line]) -> Iterator[Line]:
    """The same lines, as long as they could be a skeleton's, all of which is kept as text."""
    letters = 0
    for count, (number, words) in enumerate(lines):
        letters += sum(map(len, words))
        if count > _MOST_SKELETON_LINES or letters > _LONGEST_LINE:
            raise malformed(path, number, f"the skeleton is past the limit of {MOST_JOINTS} joints")
        yield number, words


def malformed(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}. Export the file again.")


def check_size(path: Path, frames: int, joints: int) -> None:
    if joints > MOST_JOINTS or frames * joints > MOST_POSITIONS:
        raise InputError(
            f"{path} has {frames} or more frames of {joints} joints, past the limit of {MOST_JOINTS} joints "
            f"and {MOST_POSITIONS:,} frames times joints. Export a shorter stretch, or the body alone."
        )


class Rows:
    """Lines of `count` numbers. Only spaces part numbers in these formats, so a comma is a decimal one."""

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._count = path, count
        self._lines, self._values = array("i"), array("d")

    def add(self, line: int, words: list[str]) -> None:
        if len(words) != self._count:
            raise malformed(self._path, line, f"expected {self._count} numbers, found {len(words)}")
        try:
            self._values.extend([float(word.replace(",", ".")) for word in words])
        except ValueError as cause:
            raise malformed(self._path, line, str(cause)[:70]) from cause
        self._lines.append(line)

    def values(self) -> np.ndarray:
        values = np.frombuffer(self._values).reshape(len(self._lines), self._count)
        if not (usable := (np.abs(values) < 1e12).all(axis=1)).all():
            raise malformed(self._path, self._lines[usable.argmin()], "a value is not a finite number")
        return values


def numbers(path: Path, lines: Iterable[Line], count: int) -> np.ndarray:
    """(lines, count)."""
    rows = Rows(path, count)
    for line in lines:
        rows.add(*line)
    return rows.values()


def compose(axes: str, radians: np.ndarray) -> np.ndarray:
    """Matrices (T, 3, 3) for angles (T, len(axes)): "zxy" gives Rz Rx Ry."""
    if not axes:
        return np.tile(np.eye(3), (len(radians), 1, 1))
    return Rotation.from_euler(axes.upper(), radians).as_matrix()
