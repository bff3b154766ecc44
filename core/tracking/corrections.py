"""The ways in which a real person and camera may differ from the GP's pose: the outline filter's state.

Each correction is a mean-reverting process. Lasting ones (build, posture, the camera) are learned over
seconds; passing ones let a limb leave the learned motion for as long as the outline shows it.
"""

from typing import NamedTuple

import numpy as np

from core.body.shape import PARTS
from core.body.skeleton import INDEX, POSE_SIZE, both, mirror_pose
from core.tracking import body_image as scene

_FOREVER = 600.0
_HABIT = 8.0
_PASSING = 0.3
PASS_SCALE = 1.0
HABIT_SCALE = 1.0
OVERRIDE = {}

# Joint: standard deviations in radians about x, y and z, of a passing deviation and of a habit.
_JOINTS = {
    "pelvis": ((0.03, 0.04, 0.025), (0.03, 0, 0)),
    "spine": ((0.03, 0.04, 0.04), (0.03, 0, 0)),
    "neck": ((0.08, 0, 0.06), (0.15, 0, 0)),
    "shoulder": ((0.10, 0.10, 0.07), (0.08, 0.08, 0.06)),
    "elbow": ((0, 0.15, 0), (0, 0.2, 0)),
    "hip": ((0.06, 0.04, 0.03), (0.03, 0, 0.02)),
    "knee": ((0.10, 0, 0), (0.05, 0, 0)),
    "ankle": ((0.12, 0, 0), (0.08, 0.1, 0)),
}


class Correction(NamedTuple):
    """`direction` is what one unit adds to the scene; it fades with a time constant of `seconds`."""

    name: str
    sd: float
    seconds: float
    direction: np.ndarray


def _along(index: int | None = None) -> np.ndarray:
    return (np.arange(scene.SCENE_SIZE) == index).astype(float)


def _table() -> list[Correction]:
    table = [
        Correction("x", 0.3, np.inf, _along(scene.X)),
        Correction("z", 0.5, np.inf, _along(scene.Z)),
        Correction("drift x", 0.15, 0.6, _along()),
        Correction("drift z", 0.15, 0.6, _along()),
        Correction("pace", 0.15, _HABIT, _along()),
        # These three have directions that depend on the pose.
        Correction("phase", 0.02, _PASSING, _along()),
        Correction("arm swing", 0.3, _HABIT, _along()),
        Correction("stride", 0.08, _HABIT, _along()),
        Correction("heading", 0.12, 0.6, _along(scene.HEADING)),
        Correction("clearance", 0.012, 0.15, _along(scene.CLEARANCE)),
        Correction("camera height", 0.5, _FOREVER, _along(scene.CAMERA_HEIGHT)),
        Correction("pitch", 0.15, _FOREVER, _along(scene.PITCH)),
        Correction("roll", 0.015, _FOREVER, _along(scene.ROLL)),
        *(Correction(part, 0.12, 30.0, _along(scene.GIRTHS + i)) for i, part in enumerate(PARTS)),
    ]
    for part, (passing, habits) in _JOINTS.items():
        joints = [INDEX[part]] if part in INDEX else both(part)
        for axis in range(3):
            if passing[axis]:
                table += [Correction("passing", PASS_SCALE * passing[axis], _PASSING, _along(3 * j + axis)) for j in joints]
            if habits[axis]:
                direction = _along(3 * joints[0] + axis)
                if len(joints) == 2:
                    direction[:POSE_SIZE] += mirror_pose(direction[:POSE_SIZE])
                table.append(Correction("habit", HABIT_SCALE * habits[axis], _HABIT, direction))
    return [c._replace(sd=OVERRIDE.get(c.name, c.sd), seconds=OVERRIDE.get(c.name + " s", c.seconds)) for c in table]


X, Z, DRIFT_X, DRIFT_Z, PACE, PHASE, ARM_SWING, STRIDE, HEADING, CLEARANCE, CAMERA_HEIGHT, PITCH = range(12)
