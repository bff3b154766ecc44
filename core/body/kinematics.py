"""Forward kinematics."""

import numpy as np

from core.body.skeleton import (
    ANKLE_HEIGHT,
    N_JOINTS,
    N_ROTATING,
    OFFSETS,
    PARENTS,
    POSE_SIZE,
    TOE_HEIGHT,
    both,
)
from core.jit import inline, kernel

_SOLE_JOINTS = np.array([*both("ankle"), *both("toe")])
_SOLE_DEPTHS = np.array([ANKLE_HEIGHT, ANKLE_HEIGHT, TOE_HEIGHT, TOE_HEIGHT])


@inline
def rodrigues(x: float, y: float, z: float, a: float, b: float, out: np.ndarray) -> None:
    """out = I + a K + b K^2, where K is the cross product with (x, y, z)."""
    out[0, 0], out[0, 1], out[0, 2] = 1 - b * (y * y + z * z), b * x * y - a * z, b * x * z + a * y
    out[1, 0], out[1, 1], out[1, 2] = b * x * y + a * z, 1 - b * (x * x + z * z), b * y * z - a * x
    out[2, 0], out[2, 1], out[2, 2] = b * x * z - a * y, b * y * z + a * x, 1 - b * (x * x + y * y)


@inline
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for i in range(3):
        for j in range(3):
            out[i, j] = left[i, 0] * right[0, j] + left[i, 1] * right[1, j] + left[i, 2] * right[2, j]


@inline
def row_dot(matrix: np.ndarray, row: int, vector: np.ndarray | tuple) -> float:
    return matrix[row, 0] * vector[0] + matrix[row, 1] * vector[1] + matrix[row, 2] * vector[2]


@kernel
def articulate(pose: np.ndarray, heading: float, offsets: np.ndarray) -> tuple:
    """Return the joints (J, 3) about the pelvis, their frames (J, 3, 3), and their axes (R, 3, 3).

    Column k of axes[j] is the angular velocity that a unit change of pose[3 j + k] gives to joint j.
    """
    joints, frames = np.zeros((N_JOINTS, 3)), np.empty((N_JOINTS, 3, 3))
    axes, local, turn = np.empty((N_ROTATING, 3, 3)), np.empty((3, 3)), np.empty((3, 3))
    rodrigues(0.0, 1.0, 0.0, np.sin(heading), 1 - np.cos(heading), turn)
    for j in range(N_JOINTS):
        parent = turn if j == 0 else frames[PARENTS[j]]
        if j > 0:
            for i in range(3):
                joints[j, i] = joints[PARENTS[j], i] + row_dot(parent, i, offsets[j])
        if j < N_ROTATING:
            x, y, z = pose[3 * j], pose[3 * j + 1], pose[3 * j + 2]
            angle = max(np.sqrt(x * x + y * y + z * z), 1e-4)
            sinc, versine = np.sin(angle) / angle, (1 - np.cos(angle)) / angle**2
            rodrigues(x, y, z, versine, (1 - sinc) / angle**2, local)  # The left Jacobian of SO(3).
            multiply(parent, local, axes[j])
            rodrigues(x, y, z, sinc, versine, local)
        else:
            rodrigues(0.0, 0.0, 0.0, 0.0, 0.0, local)
        multiply(parent, local, frames[j])
    return joints, frames, axes


@kernel
def lowest_sole(joints: np.ndarray) -> tuple:
    """For joints (J, 3): the joint over the lowest point of the feet, and that point's height."""
    lowest, least = _SOLE_JOINTS[0], np.inf
    for k, joint in enumerate(_SOLE_JOINTS):
        if joints[joint, 1] - _SOLE_DEPTHS[k] < least:
            lowest, least = joint, joints[joint, 1] - _SOLE_DEPTHS[k]
    return lowest, least


@kernel
def _stand(poses: np.ndarray, headings: np.ndarray) -> tuple:
    joints, frames = np.empty((len(poses), N_JOINTS, 3)), np.empty((len(poses), N_JOINTS, 3, 3))
    for t in range(len(poses)):
        about_pelvis, turned, _ = articulate(poses[t], headings[t], OFFSETS)
        _, sole = lowest_sole(about_pelvis)
        for j in range(N_JOINTS):
            for i in range(3):
                joints[t, j, i] = about_pelvis[j, i] - (sole if i == 1 else 0.0)
                for k in range(3):
                    frames[t, j, i, k] = turned[j, i, k]
    return joints, frames


def stand(poses: np.ndarray, headings: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Joints (T, J, 3) and frames (T, J, 3, 3), over the origin and with the lower foot on the floor."""
    poses = np.array(poses, dtype=np.float64, order="C")
    if poses.ndim != 2 or poses.shape[1] != POSE_SIZE:
        raise ValueError(f"Need poses (T, {POSE_SIZE}), got {poses.shape}")
    return _stand(poses, np.full(len(poses), headings, dtype=np.float64))


def turn_about_y(vectors: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    """Rotate vectors (..., 3); a quarter turn takes +Z to +X. The angles broadcast against (...)."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack(np.broadcast_arrays(cos * x + sin * z, y, cos * z - sin * x), axis=-1)
