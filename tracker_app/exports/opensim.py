"""OpenSim's markers (.trc) and coordinates (.mot), named as in Pose2Sim's model."""

from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from core.body.skeleton import INDEX, N_ROTATING, OFFSETS, PARENTS, SIDES
from tracker_app.exports.animation import Animation, euler_curves, facing
from tracker_app.exports.decimals import write_columns

# Markers of the Halpe 26 set: a joint, and metres from it in its frame.
_MIDDLE = {
    "Hip": ("pelvis", (0, 0, 0)),
    "Neck": ("neck", (0, 0, 0)),
    "Head": ("head", (0, 0.11, 0)),
    "Nose": ("head", (0, -0.04, 0.1)),
}
_LEFT = {
    **{part.title(): (part, (0, 0, 0)) for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")},
    "BigToe": ("ankle", (-0.015, -0.055, 0.19)),
    "SmallToe": ("ankle", (0.03, -0.055, 0.155)),
    "Heel": ("ankle", (0, -0.04, -0.035)),
}
MARKERS = _MIDDLE | {
    side[0].upper() + name: (f"{side}_{part}", (outward * x, y, z))
    for side, outward in zip(SIDES, (1, -1), strict=True)
    for name, (part, (x, y, z)) in _LEFT.items()
}

_BLOCK = 4096  # Frames at a time, to bound memory.
_TO_OPENSIM = facing(90)  # Its bodies face +X, and ours +Z.
_PELVIS_ORIGIN = np.array((0, 0.07, 0.065))  # Between the front hip bones, from between the hip joints.
_TRUNK_NAMES = (
    ("L5_S1_Flex_Ext", "L5_S1_Lat_Bending", "L5_S1_axial_rotation"),
    ("lumbar_extension", "lumbar_bending", "lumbar_rotation"),  # As Rajagopal's model calls the same angles.
)


def write_trc(animation: Animation, file: BinaryIO) -> None:
    """From when the person is first seen until they are last seen, with NaN in long gaps."""
    first, last = np.flatnonzero(animation.seen)[[0, -1]]
    count, rate = last - first + 1, f"{animation.rate:.6g}"
    facts = {
        "DataRate": rate,
        "CameraRate": rate,
        "NumFrames": count,
        "NumMarkers": len(MARKERS),
        "Units": "m",
        "OrigDataRate": rate,
        "OrigDataStartFrame": 1,
        "OrigNumFrames": count,
    }
    header = (
        ("PathFileType", 4, "(X/Y/Z)", "shadowpose.trc"),
        facts,
        facts.values(),
        ("Frame#", "Time", *(f"{name}\t\t" for name in MARKERS)),
        ("", "", *(f"{axis}{number + 1}" for number in range(len(MARKERS)) for axis in "XYZ")),
        (),
    )
    file.write("".join("\t".join(map(str, line)) + "\n" for line in header).encode())
    for rows in np.array_split(np.arange(first, last + 1), count // _BLOCK + 1):
        markers = np.where(animation.seen[rows, None], _markers(animation, rows), np.nan)
        write_columns(file, [rows - first + 1, animation.times[rows], markers], [0, 6, 4], "\t")


def write_mot(animation: Animation, file: BinaryIO) -> None:
    """Only the frames in which the person is seen, because the format has no blanks."""
    columns = {"time": animation.times} | _coordinates(animation)
    for name, values in columns.items():
        columns[name] = values[animation.seen]
    sizes = f"nRows={animation.seen.sum()}", f"nColumns={len(columns)}"
    header = ("Coordinates", "version=1", *sizes, "inDegrees=yes", "endheader", "\t".join(columns), "")
    file.write("\n".join(header).encode())
    write_columns(file, [*columns.values()], [6] + [4] * (len(columns) - 1), "\t")


def _markers(animation: Animation, rows: np.ndarray) -> np.ndarray:
    """(rows, 3 x markers)."""
    turns = [animation.turn(joint, rows) for joint in range(N_ROTATING)]
    joints, frames = [animation.pelvis[rows]], [turns[0]]
    for joint, parent in list(enumerate(PARENTS))[1:]:
        joints.append(joints[parent] + frames[parent].apply(animation.scale * OFFSETS[joint]))
        frames.append(frames[parent] * turns[joint] if joint < N_ROTATING else frames[parent])
    return np.hstack(
        [
            joints[INDEX[name]] + frames[INDEX[name]].apply(animation.scale * np.array(offset))
            for name, offset in MARKERS.values()
        ]
    )


def _coordinates(animation: Animation) -> dict[str, np.ndarray]:
    def turn(name: str) -> Rotation:
        return animation.turn(INDEX[name])

    def angles(turned: Rotation) -> np.ndarray:
        """(3, T): about the parent's right, then its front, then the child's long axis."""
        return euler_curves(_TO_OPENSIM * turned * _TO_OPENSIM.inv(), "ZXY").T

    origin = animation.pelvis + turn("pelvis").apply(animation.scale * _PELVIS_ORIGIN)
    groups = {
        ("pelvis_tilt", "pelvis_list", "pelvis_rotation"): angles(_TO_OPENSIM.inv() * turn("pelvis")),
        ("pelvis_tx", "pelvis_ty", "pelvis_tz"): origin.T,
        **dict.fromkeys(_TRUNK_NAMES, angles(turn("spine") * turn("thorax"))),
    }
    columns = {
        name: values for names, group in groups.items() for name, values in zip(names, group, strict=True)
    }
    for side, outward in zip(SIDES, (1, -1), strict=True):
        raised = Rotation.from_rotvec((0, 0, 90 * outward), degrees=True)  # From hanging to our T-pose.
        inward = np.array([[1], [-outward], [-outward]])
        hip = inward * angles(turn(f"{side}_hip"))
        arm = inward * angles(turn(f"{side}_shoulder") * raised)
        own = {
            **dict(zip(("hip_flexion", "hip_adduction", "hip_rotation"), hip, strict=True)),
            "knee_angle": -angles(turn(f"{side}_knee"))[0],
            "ankle_angle": angles(turn(f"{side}_ankle"))[0],
            **dict(zip(("arm_flex", "arm_add", "arm_rot"), arm, strict=True)),
            "elbow_flex": angles(raised.inv() * turn(f"{side}_elbow") * raised)[0],
        }
        columns |= {f"{name}_{side[0]}": values for name, values in own.items()}
    return columns
