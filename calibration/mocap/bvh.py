"""The Biovision hierarchy format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibration.mocap.take import END, Line, Take, check_size, compose, malformed, numbers, read_lines

_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray | None = None
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Take:
    lines = read_lines(path) or [(1, [""])]
    if lines[0][1][0].upper() != "HIERARCHY":
        raise malformed(path, lines[0][0], "a BVH file starts with HIERARCHY")
    motion = next((i for i, (_, words) in enumerate(lines) if words[0].upper() == "MOTION"), None)
    if motion is None:
        raise malformed(path, lines[-1][0], "the file ends before MOTION")
    joints = _read_hierarchy(path, lines[1:motion], lines[motion][0])
    check_size(path, len(lines) - motion - 3, len(joints))
    values, rate = _read_motion(path, lines[motion:], sum(len(joint.channels) for joint in joints))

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
            joints.append(_Joint(joints[parent].name + END if keyword == "END" else " ".join(rest), parent))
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


def _read_motion(path: Path, lines: list[Line], width: int) -> tuple[np.ndarray, float]:
    if len(lines) < 4:
        raise malformed(path, lines[-1][0], "the file ends before its first frame")
    header = [(line, " ".join(words).partition(":")[2].split()) for line, words in lines[1:3]]
    count, step = numbers(path, header, 1)[:, 0]
    if step <= 0:
        raise malformed(path, lines[2][0], "the frame time must be above zero")
    values = numbers(path, lines[3:], width)
    if len(values) < count:
        raise malformed(path, lines[-1][0], f"the file ends after {len(values)} of {count:.0f} frames")
    return values, 1 / float(step)
