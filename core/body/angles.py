"""Anatomical joint angles. docs/formats.md gives their signs."""

import numpy as np

from core.body.kinematics import multiply
from core.body.skeleton import INDEX, SIDES, both
from core.jit import inline, kernel

_OF_A_SIDE = (
    "hip_flexion",
    "hip_adduction",
    "hip_rotation",
    "knee_flexion",
    "ankle_dorsiflexion",
    "shoulder_flexion",
    "shoulder_abduction",
    "elbow_flexion",
)
ANGLES = (
    *(f"{side}_{angle}" for side in SIDES for angle in _OF_A_SIDE),
    "trunk_flexion",
    "trunk_bend",
    "trunk_rotation",
)
_N_ANGLES, _PER_SIDE = len(ANGLES), len(_OF_A_SIDE)
_PELVIS, _THORAX = INDEX["pelvis"], INDEX["thorax"]
_LIMBS = np.column_stack([both(part) for part in ("hip", "knee", "ankle", "shoulder", "elbow")])


@kernel
def _relative(frames: np.ndarray, parent: int, child: int) -> np.ndarray:
    out = np.empty((3, 3))
    multiply(frames[parent].T, frames[child], out)
    return out


@inline
def _arcsine(value: float) -> float:
    return np.arcsin(min(max(value, -1.0), 1.0))


@kernel
def _cardan(frames: np.ndarray, parent: int, child: int) -> tuple:
    """Angles about the parent's x, then z, then the child's y: the order that gait laboratories use."""
    r = _relative(frames, parent, child)
    return np.arctan2(r[2, 1], r[1, 1]), _arcsine(-r[0, 1]), np.arctan2(r[0, 2], r[0, 0])


@kernel
def joint_angles(frames: np.ndarray) -> np.ndarray:
    """Degrees, in the order of ANGLES, from the joints' frames (J, 3, 3)."""
    angles = np.empty(_N_ANGLES)
    for side in range(2):
        hip, knee, ankle, shoulder, elbow = _LIMBS[side]
        out, outward = angles[side * _PER_SIDE :], 1 - 2 * side
        x, z, y = _cardan(frames, _PELVIS, hip)
        out[0], out[1], out[2] = -x, -outward * z, -outward * y
        out[3], out[4] = _cardan(frames, hip, knee)[0], -_cardan(frames, knee, ankle)[0]
        arm = _relative(frames, _THORAX, shoulder)
        # The elevation is shared between forward and outward. Cardan angles would lock at shoulder height.
        elevation = np.pi / 2 + _arcsine(outward * arm[1, 0])
        plane = np.arctan2(outward * arm[2, 0], arm[0, 0])
        out[5], out[6] = elevation * np.sin(plane), elevation * np.cos(plane)
        out[7] = -outward * _cardan(frames, shoulder, elbow)[2]
    angles[-3], angles[-2], angles[-1] = _cardan(frames, _PELVIS, _THORAX)
    return angles * (180 / np.pi)
