"""The Acclaim formats: an ASF skeleton with AMC motion."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibration.mocap.take import END, Take, compose, malformed, numbers, read_lines
from core.errors import InputError

RATE = 120.0  # The format states none; this is CMU's and HDM05's.


@dataclass
class _Bone:
    direction: np.ndarray = field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axis: np.ndarray = field(default_factory=lambda: np.eye(3))
    channels: list[str] = field(default_factory=list)
    children: list[str] = field(default_factory=list)


def find_skeleton(motion: Path) -> Path:
    """The ASF beside an AMC file whose name starts the AMC's (16.asf for 16_01.amc), or the only one."""
    found = [path for path in motion.parent.iterdir() if path.suffix.lower() == ".asf"]
    named = [path for path in found if f"{motion.stem}_".startswith(f"{path.stem}_")]
    if named or len(found) == 1:
        return max(named or found, key=lambda path: len(path.stem))
    raise InputError(f"{motion} needs its skeleton. Put it beside it, as {motion.stem.split('_')[0]}.asf.")


def read_amc(path: Path) -> Take:
    lines = read_lines(path)
    bones, to_radians = _read_asf(find_skeleton(path))
    if any(words[0].upper() == ":RADIANS" for _, words in lines):
        to_radians = 1.0
    frames = _read_frames(path, lines, bones)

    joints: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    pending = [("root", np.zeros((len(frames), 3)), np.eye(3))]
    while pending:
        name, start, parent = pending.pop()
        bone = bones[name]
        values = np.array([frame.get(name, []) for frame in frames])
        turning = [i for i, channel in enumerate(bone.channels) if channel[0] == "r"][::-1]
        local = compose("".join(bone.channels[i][1] for i in turning), to_radians * values[:, turning])
        rotation = parent @ bone.axis @ local @ bone.axis.T
        for i, channel in enumerate(bone.channels):
            if channel[0] == "t":
                start = start + np.outer(values[:, i], np.eye(3)["xyz".index(channel[1])])
        end = start + rotation @ (bone.length * bone.direction)
        joints[name] = start, rotation
        if not bone.children:
            joints[name + END] = end, rotation
        pending += [(child, end, rotation) for child in bone.children if child not in joints]
    positions, rotations = (np.stack(arrays, axis=1) for arrays in zip(*joints.values(), strict=True))
    return Take(path, list(joints), positions, rotations, RATE)


def _read_asf(path: Path) -> tuple[dict[str, _Bone], float]:
    bones = {"root": (bone := _Bone())}
    section, to_radians = "", np.pi / 180
    for line, words in read_lines(path):
        keyword, *rest = (word.lower() for word in words)
        if keyword.startswith(":"):
            section = keyword
        elif section == ":units" and keyword == "angle":
            to_radians = 1.0 if rest == ["rad"] else np.pi / 180
        elif (section, keyword) in ((":root", "order"), (":bonedata", "dof")):
            if not set(rest) <= {"tx", "ty", "tz", "rx", "ry", "rz", "l"} or len(set(rest)) < len(rest):
                raise malformed(path, line, "unknown or repeated degrees of freedom")
            (bones["root"] if section == ":root" else bone).channels = rest
        elif section == ":bonedata" and keyword == "begin":
            bone = _Bone()
        elif section == ":bonedata" and keyword == "name":
            bones[" ".join(rest)] = bone
        elif section == ":bonedata" and keyword == "direction":
            bone.direction = numbers(path, line, rest, 3)
        elif section == ":bonedata" and keyword == "length":
            bone.length = numbers(path, line, rest, 1)[0]
        elif section == ":bonedata" and keyword == "axis":
            angles, order = to_radians * numbers(path, line, rest[:-1], 3), rest[-1][::-1]
            if sorted(order) != list("xyz"):
                raise malformed(path, line, "the axis order must be like XYZ")
            bone.axis = compose(order, angles[None, ["xyz".index(axis) for axis in order]])[0]
        elif section == ":hierarchy" and keyword not in ("begin", "end"):
            if unknown := sorted({keyword, *rest} - set(bones)):
                raise malformed(path, line, f"no bone is called {unknown[0]!r}")
            bones[keyword].children += rest
    if not bones["root"].children:
        raise InputError(f"{path} is not a whole ASF file: it has no :hierarchy. Export it again.")
    return bones, to_radians


def _read_frames(
    path: Path, lines: list[tuple[int, list[str]]], bones: dict[str, _Bone]
) -> list[dict[str, np.ndarray]]:
    frames: list[dict[str, np.ndarray]] = []
    starts = []
    for line, (name, *rest) in lines:
        name = name.lower()
        if name.isdigit():
            frames.append({})
            starts.append(line)
        elif frames and name in bones:
            frames[-1][name] = numbers(path, line, rest, len(bones[name].channels))
        elif not name.startswith(":"):
            raise malformed(path, line, f"{name[:20]!r} is neither a frame number nor a bone of the ASF")
    if not frames:
        raise InputError(f"{path} holds no frames. Export it again.")
    moving = {name for name, bone in bones.items() if bone.channels}
    for line, frame in zip(starts, frames, strict=True):
        if missing := sorted(moving - set(frame)):
            raise malformed(path, line, f"this frame lacks {missing[0]}")
    return frames
