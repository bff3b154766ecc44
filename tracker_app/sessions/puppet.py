"""A pose of the model, with the silhouette that a camera would see of it."""

import numpy as np

from core.body.kinematics import stand
from core.body.render import distance_field
from core.body.shape import CAPSULES, RADII, SPHERE_OFFSETS, sphere_centres
from core.camera import Lens, project

LENS = Lens(480, 480, fov=32)
_CAMERA = (1.05, 0.0, 0.0)
_PLACE = np.array([0, 0, -4.0])


def puppet(pose: np.ndarray, heading: float, clearance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The joints (J, 3) over the origin, their frames (J, 3, 3), and the silhouette, from 0 to 255."""
    (joints,), (frames,) = stand(pose[None], heading)
    joints[:, 1] += clearance
    seen = project(sphere_centres(joints, frames, SPHERE_OFFSETS) + _PLACE, *_CAMERA)
    discs = np.column_stack([LENS.to_pixels(seen[:, :2]), RADII * seen[:, 2] * LENS.focal])
    field = distance_field(discs, CAPSULES, LENS.width, LENS.height)
    return joints, frames, (255 * np.clip(0.5 - field, 0, 1)).astype(np.uint8)
