"""The body as the camera sees it, and how that picture moves with the pose, the place and the camera."""

import numpy as np

from core.body.kinematics import articulate, lowest_sole, row_dot
from core.body.shape import (
    N_SPHERES,
    PARTS,
    RADII,
    SPHERE_JOINTS,
    SPHERE_OFFSETS,
    SPHERE_PARTS,
    sphere_centres,
)
from core.body.skeleton import N_JOINTS, N_ROTATING, OFFSETS, PARENTS, POSE_SIZE
from core.camera import camera_axes, project
from core.jit import inline, kernel

# A scene is one vector: a pose, then these. Metres and radians; girths are relative changes of each part, and
# the halo is what a mask adds all round.
X, CLEARANCE, Z, HEADING, CAMERA_HEIGHT, PITCH, ROLL, HALO, GIRTHS = range(POSE_SIZE, POSE_SIZE + 9)
SCENE_SIZE = GIRTHS + len(PARTS)


@kernel
def place(scene: np.ndarray) -> tuple:
    """As `articulate`, but with the joints in the world."""
    joints, frames, axes = articulate(scene, scene[HEADING], OFFSETS)
    shift = (scene[X], scene[CLEARANCE] - lowest_sole(joints)[1], scene[Z])
    for j in range(N_JOINTS):
        for i in range(3):
            joints[j, i] += shift[i]
    return joints, frames, axes


@inline
def _swing(axes: np.ndarray, k: int, point: np.ndarray, pivot: np.ndarray) -> tuple:
    x, y, z = point[0] - pivot[0], point[1] - pivot[1], point[2] - pivot[2]
    return axes[1, k] * z - axes[2, k] * y, axes[2, k] * x - axes[0, k] * z, axes[0, k] * y - axes[1, k] * x


@kernel
def body_discs(scene: np.ndarray) -> tuple:
    """The spheres as image-plane discs (S, 3), their Jacobian (S, 3, SCENE_SIZE), and the mean depth."""
    joints, frames, axes = place(scene)
    centres = sphere_centres(joints, frames, SPHERE_OFFSETS)
    discs = project(centres, scene[CAMERA_HEIGHT], scene[PITCH], scene[ROLL])
    camera = camera_axes(scene[PITCH], scene[ROLL])

    # The lower foot stays on the floor, so whatever raises it lowers all the rest.
    sink, sole = np.zeros(POSE_SIZE), lowest_sole(joints)[0]
    j = PARENTS[sole]
    while j >= 0:
        for k in range(3):
            sink[3 * j + k] = _swing(axes[j], k, joints[sole], joints[j])[1]
        j = PARENTS[j]

    jacobian, by_world, depth = np.zeros((N_SPHERES, 3, SCENE_SIZE), dtype=np.float32), np.empty((3, 3)), 0.0
    for s in range(N_SPHERES):
        x, y, nearness = discs[s, 0], discs[s, 1], discs[s, 2]
        depth += 1 / nearness / N_SPHERES
        discs[s, 2] = (RADII[s] * (1 + scene[GIRTHS + SPHERE_PARTS[s]]) + scene[HALO]) * nearness
        for i in range(3):
            for axis in range(3):
                direct = camera[i, axis] if i < 2 else 0.0
                by_world[i, axis] = (direct - discs[s, i] * camera[2, axis]) * nearness
        pitching = (centres[s, 2], scene[CAMERA_HEIGHT] - centres[s, 1])  # The world's motion in y and z.
        for i in range(3):
            row = jacobian[s, i]
            row[X], row[CLEARANCE], row[Z] = by_world[i, 0], by_world[i, 1], by_world[i, 2]
            row[CAMERA_HEIGHT] = -by_world[i, 1]
            row[HEADING] = by_world[i, 0] * (centres[s, 2] - scene[Z]) - by_world[i, 2] * (
                centres[s, 0] - scene[X]
            )
            row[PITCH] = -by_world[i, 1] * pitching[0] - by_world[i, 2] * pitching[1]
            for column in range(POSE_SIZE):
                row[column] = -by_world[i, 1] * sink[column]
        jacobian[s, 0, ROLL], jacobian[s, 1, ROLL] = y, -x
        jacobian[s, 2, HALO] = nearness
        jacobian[s, 2, GIRTHS + SPHERE_PARTS[s]] = RADII[s] * nearness
        j = SPHERE_JOINTS[s]
        while j >= 0:
            for k in range(3 if j < N_ROTATING else 0):
                moved = _swing(axes[j], k, centres[s], joints[j])
                for i in range(3):
                    jacobian[s, i, 3 * j + k] += row_dot(by_world, i, moved)
            j = PARENTS[j]
    return discs, jacobian, depth
