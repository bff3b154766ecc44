"""The Biovision hierarchy format."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibration.mocap.take import END, Take, compose, malformed, numbers, read_lines
from core.errors import InputError

_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class _Joint:
    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Take:
    lines = read_lines(path)
    motion = next((i for i, (_, words) in enumerate(lines) if words[0].upper() == "MOTION"), None)
    if motion is None or lines[0][1][0].upper() != "HIERARCHY":
        raise InputError(f"{path} is not a whole BVH file: it needs HIERARCHY, then MOTION. Export it again.")
    joints = _read_hierarchy(path, lines[1:motion])
    values, rate = _read_motion(path, lines[motion:], sum(len(joint.channels) for joint in joints))

    positions = np.empty((len(values), len(joints), 3))
    rotations = np.empty((len(values), len(joints), 3, 3))
    columns = iter(values.T)
    for index, joint in enumerate(joints):
        offset, axes, angles = np.tile(joint.offset, (len(values), 1)), "", np.empty((len(values), 0))
        for channel in joint.channels:
            if channel.endswith("position"):
                offset[:, "xyz".index(channel[0])] = next(columns)  # It replaces the offset, as in Blender.
            else:
                axes, angles = axes + channel[0], np.column_stack([angles, next(columns)])
        local = compose(axes, np.radians(angles))
        if joint.parent < 0:
            positions[:, index], rotations[:, index] = offset, local
        else:
            parent = rotations[:, joint.parent]
            positions[:, index] = positions[:, joint.parent] + np.einsum("tij,tj->ti", parent, offset)
            rotations[:, index] = parent @ local
    return Take(path, [joint.name for joint in joints], positions, rotations, rate)


def _read_hierarchy(path: Path, lines: list[tuple[int, list[str]]]) -> list[_Joint]:
    joints: list[_Joint] = []
    nesting: list[int] = []
    for line, (keyword, *rest) in lines:
        keyword = keyword.upper()
        if keyword == "ROOT" or (nesting and keyword in ("JOINT", "END")):
            parent = nesting[-1] if nesting else -1
            name = joints[parent].name + END if keyword == "END" else " ".join(rest).rstrip(" {")
            nesting.append(len(joints))
            joints.append(_Joint(name, parent))
        elif nesting and keyword == "OFFSET":
            joints[nesting[-1]].offset = numbers(path, line, rest, 3)
        elif nesting and keyword == "CHANNELS":
            channels = [word.lower() for word in rest[1:]]
            if rest[:1] != [str(len(set(channels) & _CHANNELS))] or rest[0] != str(len(channels)):
                raise malformed(path, line, "the channels are not as many distinct, known ones as it says")
            joints[nesting[-1]].channels = channels
        elif nesting and keyword == "}":
            nesting.pop()
        elif keyword != "{":
            raise malformed(path, line, f"did not expect {keyword[:20]!r}")
    if nesting or not joints:
        raise malformed(path, lines[-1][0] if lines else 1, "the hierarchy is not complete")
    return joints


def _read_motion(path: Path, lines: list[tuple[int, list[str]]], width: int) -> tuple[np.ndarray, float]:
    if len(lines) < 4:
        raise malformed(path, lines[-1][0], "the file ends before its first frame")
    count, step = (
        numbers(path, line, " ".join(words).partition(":")[2].split(), 1)[0] for line, words in lines[1:3]
    )
    if step <= 0:
        raise malformed(path, lines[2][0], "the frame time must be above zero")
    values = np.array([numbers(path, line, words, width) for line, words in lines[3:]])
    if len(values) < count:
        raise malformed(path, lines[-1][0], f"the file ends after {len(values)} of {count:.0f} frames")
    return values, float(1 / step)
