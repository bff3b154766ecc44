"""The ways in which a real person and camera may differ from the GP's pose: the outline filter's state.

Each correction is a mean-reverting process. Lasting ones (build, posture, the camera) are learned over
seconds; passing ones let a limb leave the learned motion for as long as the outline shows it.
"""

from typing import NamedTuple

import numpy as np

from core.body.shape import PARTS
from core.body.skeleton import INDEX, POSE_SIZE, both, mirror_pose, pose_of
from core.tracking import body_image as scene

_PASSING, _HABIT, _BUILD, _CAMERA = 0.3, 8.0, 30.0, 600.0  # Seconds.

# Standard deviations in radians about x, y and z: of a passing deviation, and of a symmetric habit.
_JOINTS = {
    "pelvis": ((0.03, 0.04, 0.025), (0.03, 0, 0)),
    "spine": ((0.03, 0.04, 0.07), (0.03, 0, 0)),
    "neck": ((0.08, 0, 0.06), (0.15, 0, 0)),
    "shoulder": ((0.10, 0.10, 0.07), (0.08, 0.08, 0.06)),
    "elbow": ((0, 0.15, 0), (0, 0.2, 0)),
    "hip": ((0.06, 0.04, 0.03), (0.03, 0, 0.02)),
    "knee": ((0.05, 0, 0), (0, 0, 0)),  # A habit here would soak up every error in the length of the legs.
    "ankle": ((0.12, 0, 0), (0.08, 0.1, 0)),
}


class _Correction(NamedTuple):
    """`direction` is what one unit adds to the scene. Those that `absorb` take up jolts in the GP's pose."""

    sd: float
    seconds: float
    direction: np.ndarray
    absorbs: bool = False


def _along(index: int | None = None) -> np.ndarray:
    return (np.arange(scene.SCENE_SIZE) == index).astype(float)


def _of_joints() -> list[_Correction]:
    table = []
    for part, (passing, habits) in _JOINTS.items():
        joints = [INDEX[part]] if part in INDEX else both(part)
        for axis in np.flatnonzero(passing).tolist():
            table += [
                _Correction(passing[axis], _PASSING, _along(3 * joint + axis), True) for joint in joints
            ]
        for axis in np.flatnonzero(habits).tolist():
            direction = _along(3 * joints[0] + axis)
            if len(joints) == 2:
                direction[:POSE_SIZE] += mirror_pose(direction[:POSE_SIZE])
            table.append(_Correction(habits[axis], _HABIT, direction))
    return table


_CROUCH = _along()
_CROUCH[:POSE_SIZE] = pose_of(
    pelvis=(0.15, 0, 0), left_hip=(-0.9, 0, 0), left_knee=(1, 0, 0), left_ankle=(-0.25, 0, 0)
)
_CROUCH[:POSE_SIZE] += mirror_pose(_CROUCH[:POSE_SIZE])

X, Z, DRIFT_X, DRIFT_Z, PACE, HEADING, CAMERA_HEIGHT, PITCH, ROLL, CLEARANCE, CROUCH = range(11)
_TABLE = [
    _Correction(0.3, np.inf, _along(scene.X)),
    _Correction(0.5, np.inf, _along(scene.Z)),
    _Correction(0.15, 0.6, _along()),  # Metres a second, beyond the GP's velocity.
    _Correction(0.15, 0.6, _along()),
    _Correction(0.15, _HABIT, _along()),  # As a share of the GP's velocity.
    _Correction(0.10, 0.35, _along(scene.HEADING), True),
    _Correction(0.5, _CAMERA, _along(scene.CAMERA_HEIGHT)),
    _Correction(0.17, _CAMERA, _along(scene.PITCH)),
    _Correction(0.03, _CAMERA, _along(scene.ROLL)),
    _Correction(0.012, 0.15, _along(scene.CLEARANCE)),
    _Correction(0.15, 1.0, _CROUCH),
    _Correction(0.008, _BUILD, _along(scene.HALO)),
    *(_Correction(0.12, _BUILD, _along(scene.GIRTHS + part)) for part in range(len(PARTS))),
    *_of_joints(),
]

SDS = np.array([correction.sd for correction in _TABLE])
SECONDS = np.array([correction.seconds for correction in _TABLE])
BASIS = np.column_stack([correction.direction for correction in _TABLE])
# For each correction, the entry of the scene whose jolts it absorbs, or -1.
ABSORBS = np.array([row.direction.argmax() if row.absorbs else -1 for row in _TABLE])
