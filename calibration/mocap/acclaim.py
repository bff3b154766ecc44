"""The Acclaim formats: an ASF skeleton with AMC motion."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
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
from core.errors import InputError

RATE = 120.0  # The format states none; this is CMU's and HDM05's.
_DEGREE = np.pi / 180


@dataclass
class _Bone:
    reach: np.ndarray = field(default_factory=lambda: np.zeros(3))  # From its start to its end, at rest.
    axis: np.ndarray = field(default_factory=lambda: np.eye(3))
    channels: list[str] = field(default_factory=list)
    children: list[str] = field(default_factory=list)


def find_skeleton(motion: Path) -> Path:
    """The ASF beside an AMC file whose name starts the AMC's (16.asf for 16_01.amc), or the only one."""
    found = list(motion.parent.glob("[!.]*.[aA][sS][fF]"))
    named = [path for path in found if f"{motion.stem}_".lower().startswith(f"{path.stem}_".lower())]
    if named or len(found) == 1:
        return max(named or found, key=lambda path: len(path.stem))
    raise InputError(f"{motion} needs its skeleton. Put it beside it, as {motion.stem.split('_')[0]}.asf.")


def read_amc(path: Path) -> Take:
    lines = read_lines(path)
    opening = list(islice(lines, 8))
    bones, to_radians = _read_asf(find_skeleton(path))
    for _, words in opening:
        to_radians = {":RADIANS": 1.0, ":DEGREES": _DEGREE}.get(words[0].upper(), to_radians)
    frames, rows = _read_frames(path, chain(opening, lines), bones)

    joints: list[tuple[str, int, np.ndarray, np.ndarray]] = []
    pending = [("root", -1, np.zeros((frames, 3)), np.eye(3))]
    while pending:
        name, parent, start, above = pending.pop()
        bone = bones[name]
        values = rows[name].values() if bone.channels else np.empty((frames, 0))
        turning = [i for i, channel in enumerate(bone.channels) if channel[0] == "r"][::-1]
        local = compose("".join(bone.channels[i][1] for i in turning), to_radians * values[:, turning])
        rotation = above @ bone.axis @ local @ bone.axis.T
        for i, channel in enumerate(bone.channels):
            if channel[0] == "t":
                start = start + np.outer(values[:, i], np.eye(3)["xyz".index(channel[1])])
        index, end = len(joints), start + rotation @ bone.reach
        joints.append((name, parent, start, rotation))
        if not bone.children:
            joints.append((name + END, index, end, rotation))
        pending += [(child, index, end, rotation) for child in reversed(bone.children)]
    names, parents, positions, rotations = map(list, zip(*joints, strict=True))
    return Take(path, names, parents, np.stack(positions, axis=1), np.stack(rotations, axis=1), RATE)


def _read_asf(path: Path) -> tuple[dict[str, _Bone], float]:
    bones, attached = {"root": _Bone()}, {"root"}
    block: dict[str, Line] = {}
    section, to_radians, line = "", _DEGREE, 1
    for line, words in skeleton_lines(path, read_lines(path)):
        keyword, *rest = (word.lower() for word in words)
        if keyword.startswith(":"):
            section = keyword
        elif (section, keyword) == (":units", "angle"):
            to_radians = 1.0 if "".join(rest).startswith("rad") else _DEGREE
        elif (section, keyword) == (":root", "order"):
            bones["root"].channels = _channels(path, line, rest)
        elif (section, keyword) == (":bonedata", "end"):
            if missing := [key for key in ("name", "direction", "length", "axis") if key not in block]:
                raise malformed(path, line, f"this bone has no {missing[0]}")
            bones[" ".join(block["name"][1])], block = _bone(path, block, to_radians), {}
        elif section == ":bonedata":
            if keyword.isalpha() and keyword in block:
                raise malformed(path, line, "the bone before this line has no end")
            block[keyword] = line, rest
        elif (section, keyword) == (":hierarchy", "end"):
            return bones, to_radians
        elif section == ":hierarchy" and keyword != "begin":
            if unknown := sorted(name for name in (keyword, *rest) if name not in bones):
                raise malformed(path, line, f"no bone is called {unknown[0][:40]!r}")
            if len(attached) + len(rest) > len(attached := attached | set(rest)):
                raise malformed(path, line, "a bone is attached twice")
            bones[keyword].children += rest
    raise malformed(path, line, "the file ends before its :hierarchy does")


def _bone(path: Path, block: dict[str, Line], to_radians: float) -> _Bone:
    line, words = block["axis"]
    angles, order = to_radians * numbers(path, [(line, words[:-1])], 3), words[-1][::-1]
    if sorted(order) != list("xyz"):
        raise malformed(path, line, "the axis order must be like XYZ")
    return _Bone(
        numbers(path, [block["length"]], 1)[0] * numbers(path, [block["direction"]], 3)[0],
        compose(order, angles[:, ["xyz".index(axis) for axis in order]])[0],
        _channels(path, *block.get("dof", (line, []))),
    )


def _channels(path: Path, line: int, words: list[str]) -> list[str]:
    if not set(words) <= {"tx", "ty", "tz", "rx", "ry", "rz", "l"} or len(set(words)) < len(words):
        raise malformed(path, line, "unknown or repeated degrees of freedom")
    return words


def _read_frames(path: Path, lines: Iterable[Line], bones: dict[str, _Bone]) -> tuple[int, dict[str, Rows]]:
    """The number of frames, and each bone's values."""
    rows = {name: Rows(path, len(bone.channels)) for name, bone in bones.items()}
    moving = {name for name, bone in bones.items() if bone.channels}
    frames, number, start, line, given = 0, 0, 0, 1, set[str]()

    def end_frame() -> None:
        if frames and (missing := moving - given):
            raise malformed(path, start, f"this frame lacks {min(missing)}")
        given.clear()

    for line, (name, *rest) in lines:
        name = name.lower()
        if name.isdecimal() and len(name) < 10 and not rest:
            if frames and int(name) != number + 1:
                raise malformed(path, line, f"frame {name} follows frame {number}")
            end_frame()
            frames, number, start = frames + 1, int(name), line
            check_size(path, frames, len(bones))
        elif frames and name in bones:
            if name in given:
                raise malformed(path, line, f"{name} comes twice in one frame")
            given.add(name)
            rows[name].add(line, rest)
        elif not name.startswith(":"):
            raise malformed(path, line, f"{name[:20]!r} is neither a frame number nor a bone of the ASF")
    if not frames:
        raise malformed(path, line, "the file ends before its first frame")
    end_frame()
    return frames, rows
