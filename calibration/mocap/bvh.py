"""The Biovision hierarchy format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from calibration.mocap.take import (
    END,
    Line,
    Rows,
    Take,
    check_size,
    compose,
    malformed,
    numbers,
    read_lines,
    skeleton_lines,
)

_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}
_LONGEST_NAME = 200  # That an end takes over from its joint, which may have thousands of them.


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray | None = None
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Take:
    lines = read_lines(path)
    line, words = next(lines, (1, [""]))
    if words[0].upper() != "HIERARCHY":
        raise malformed(path, line, "a BVH file starts with HIERARCHY")
    hierarchy: list[Line] = []
    for line, words in skeleton_lines(path, lines):
        if words[0].upper() == "MOTION":
            break
        hierarchy.append((line, words))
    else:
        raise malformed(path, line, "the file ends before MOTION")
    joints = _read_hierarchy(path, hierarchy, line)
    values, rate = _read_motion(path, lines, line, joints)

    positions = np.empty((len(values), len(joints), 3))
    rotations = np.empty((len(values), len(joints), 3, 3))
    columns = iter(values.T)
    for index, joint in enumerate(joints):
        offset, local = _placement(joint, {name: next(columns) for name in joint.channels}, len(values))
        if joint.parent < 0:
            positions[:, index], rotations[:, index] = offset, local
        else:
            parent = rotations[:, joint.parent]
            positions[:, index] = positions[:, joint.parent] + np.einsum("tij,tj->ti", parent, offset)
            rotations[:, index] = parent @ local
    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    return Take(path, names, parents, positions, rotations, rate)


def _placement(joint: _Joint, channels: dict[str, np.ndarray], frames: int) -> tuple[np.ndarray, np.ndarray]:
    """A joint's offsets (T, 3) and rotations (T, 3, 3) in its parent."""
    assert joint.offset is not None
    offset = np.tile(joint.offset, (frames, 1))
    for axis, name in enumerate("xyz"):
        offset[:, axis] = channels.get(f"{name}position", offset[:, axis])
    # Position channels replace the offset, as in Blender. Those that stay near zero were meant to add to it.
    if joint.parent >= 0 and np.median(np.linalg.norm(offset, axis=1)) < 0.25 * np.linalg.norm(joint.offset):
        offset += joint.offset
    angles = {name[0]: values for name, values in channels.items() if name.endswith("rotation")}
    return offset, compose("".join(angles), np.radians([*angles.values()]).reshape(-1, frames).T)


def _statements(lines: list[Line]) -> Iterator[Line]:
    """Some programs put braces, or a whole joint, on one line."""
    for line, words in lines:
        for statement in re.split(r"([{}])|\s(?=CHANNELS\s|JOINT\s|End Site)", " ".join(words)):
            if statement and statement.strip():
                yield line, statement.split()


def _read_hierarchy(path: Path, lines: list[Line], end: int) -> list[_Joint]:
    joints: list[_Joint] = []
    nesting: list[int] = []
    for line, (keyword, *rest) in _statements(lines):
        keyword = keyword.upper()
        if keyword in (("JOINT", "END") if nesting else ("ROOT",)):
            parent = nesting[-1] if nesting else -1
            nesting.append(len(joints))
            name = joints[parent].name[:_LONGEST_NAME] + END if keyword == "END" else " ".join(rest)
            joints.append(_Joint(name, parent))
        elif nesting and keyword == "OFFSET" and joints[nesting[-1]].offset is None:
            joints[nesting[-1]].offset = numbers(path, [(line, rest)], 3)[0]
        elif nesting and keyword == "CHANNELS" and not joints[nesting[-1]].channels:
            channels = [word.lower() for word in rest[1:]]
            if rest[:1] != [str(len(set(channels) & _CHANNELS))] or rest[0] != str(len(channels)):
                raise malformed(path, line, "the channels are not as many distinct, known ones as it says")
            joints[nesting[-1]].channels = channels
        elif nesting and keyword == "}":
            if (joint := joints[nesting.pop()]).offset is None:
                raise malformed(path, line, f"{joint.name[:40]!r} ends without an OFFSET")
        elif keyword != "{":
            raise malformed(path, line, f"did not expect {keyword[:20]!r}")
    if nesting or not joints:
        raise malformed(path, end, "the hierarchy is not complete")
    return joints


def _read_motion(
    path: Path, lines: Iterator[Line], line: int, joints: list[_Joint]
) -> tuple[np.ndarray, float]:
    """From the lines after MOTION, which is at `line`."""
    header = [(number, " ".join(words).partition(":")[2].split()) for number, words in islice(lines, 2)]
    rows, line = Rows(path, sum(len(joint.channels) for joint in joints)), header[-1][0] if header else line
    for frame, (line, words) in enumerate(lines, 1):
        check_size(path, frame, len(joints))
        rows.add(line, words)
    if not len(values := rows.values()):
        raise malformed(path, line, "the file ends before its first frame")
    count, step = numbers(path, header, 1)[:, 0]
    if step <= 0:
        raise malformed(path, header[1][0], "the frame time must be above zero")
    if len(values) < count:
        raise malformed(path, line, f"the file ends after {len(values)} of {count:.0f} frames")
    return values, 1 / float(step)
