"""The tracker's capsule body as a mesh, in the T-pose."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from core.body.shape import CAPSULES, RADII, SPHERE_JOINTS, SPHERE_OFFSETS
from tracker_app.exports.rig import T_POSE

_AROUND, _RINGS = 16, 6  # Vertices in a ring, and rings in each end.


class Mesh(NamedTuple):
    """positions and normals (V, 3); the joint (V,) that carries each vertex; triangles (F, 3)."""

    positions: np.ndarray
    normals: np.ndarray
    joints: np.ndarray
    triangles: np.ndarray


def mannequin() -> Mesh:
    centres = T_POSE[SPHERE_JOINTS] + SPHERE_OFFSETS
    latitude = np.r_[np.linspace(-np.pi / 2, 0, _RINGS), np.linspace(0, np.pi / 2, _RINGS)][:, None]
    longitude = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    ball = np.broadcast_arrays(
        np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    )
    ball_normals = np.stack(ball, axis=-1).reshape(-1, 3)
    here = np.arange(len(ball_normals)).reshape(-1, _AROUND)
    beside = np.roll(here, -1, axis=1)
    # At the poles, one triangle of each pair has no area.
    corners = [(here[1:-1], beside[1:-1], beside[2:]), (here[:-2], beside[1:-1], here[1:-1])]
    triangles = np.vstack([np.stack(corner, axis=-1).reshape(-1, 3) for corner in corners])

    pieces = []
    for number, ends in enumerate(CAPSULES):
        normals = Rotation.align_vectors(centres[ends[1]] - centres[ends[0]], (0, 0, 1))[0].apply(
            ball_normals
        )
        spheres = np.repeat(ends, len(normals) // 2)
        pieces.append(
            (
                centres[spheres] + RADII[spheres, None] * normals,
                normals,
                np.full(len(normals), SPHERE_JOINTS[ends[0]]),
                triangles + number * len(normals),
            )
        )
    return Mesh(*(np.concatenate(arrays) for arrays in zip(*pieces, strict=True)))
