"""Walks before known cameras, and how far a track is from them."""

import cv2
import numpy as np
from scipy.ndimage import label

from core.body.kinematics import turn_about_y
from core.body.motion import RATE, Motion
from core.body.render import distance_field
from core.body.shape import CAPSULES
from core.body.skeleton import both
from core.camera import project

SIZE = (640, 360)


def laid_out(motion, course, distance):
    """The walk turned to that course in degrees, with its middle at that distance from the camera."""
    span = (motion.path[-1] - motion.path[0]) * (1, 0, 1)
    turn = np.radians(course) - np.arctan2(span[0], span[2])
    path = turn_about_y(motion.path - motion.path[0] * (1, 0, 1) - span / 2, turn)
    return Motion(motion.poses, motion.headings + turn, path - (0, 0, distance))


def pixels_of(points, camera, matrix, distortion):
    """By OpenCV's model of a lens, not ours. `camera` is its height, pitch and roll."""
    rays = project(points, *camera) * (1, -1, 0) + (0, 0, 1)
    return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, np.array(distortion, float))[0][:, 0]


def write_masks(folder, motion, figure, camera, matrix, distortion=(0, 0, 0, 0)):
    """Each frame is drawn large through a pinhole, and then bent."""
    folder.mkdir()
    pixels = np.indices(SIZE, dtype=np.float32).T.reshape(-1, 1, 2)
    rays = cv2.undistortPoints(pixels, matrix, np.array(distortion, float)).reshape(*SIZE[::-1], 2)
    focal = matrix[0, 0]
    for number, frame in enumerate(zip(motion.poses, motion.headings, motion.path, strict=True)):
        seen = project(figure.centres(*frame), *camera)
        discs = focal * np.column_stack([seen[:, 0], -seen[:, 1], figure.radii * seen[:, 2]])
        corner = discs[:, :2].min(axis=0) - 40
        field = distance_field(
            discs - (*corner, 0), CAPSULES, *(np.ptp(discs[:, :2], axis=0) + 80).astype(int)
        )
        bent = cv2.remap(field, np.float32(focal * rays - corner), None, cv2.INTER_LINEAR, borderValue=1)
        cv2.imwrite(str(folder / f"{number}.png"), np.uint8(bent < 0) * 255)
    return folder


def slides(joints, truth):
    """Metres (N, 2): how far the ankle and the toe stray along the floor while the true ankle is at rest."""
    found = []
    for ankle, toe in zip(both("ankle"), both("toe"), strict=True):
        steps, count = label(RATE * np.linalg.norm(np.gradient(truth[:, ankle], axis=0), axis=1) < 0.15)
        for step in range(1, count + 1):
            if len(places := joints[steps == step][:, [ankle, toe], ::2]) > 3:
                found.append(np.linalg.norm(places[:, None] - places, axis=-1).max(axis=(0, 1)))
    return np.array(found)


def distance_walked(joints):
    """Along the floor, in pieces of a second, so that sway does not count."""
    pieces = np.linspace(0, len(joints) - 1, round(len(joints) / RATE) + 1).round().astype(int)
    return np.linalg.norm(np.diff(joints[pieces, 0, ::2], axis=0), axis=1).sum()
