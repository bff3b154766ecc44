"""Training silhouettes: each motion on many bodies, through many cameras, with the faults of real masks."""

import math
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from calibration.figure import Figure
from core.body.render import FAR, draw_capsules
from core.body.shape import (
    CAPSULES,
    N_SPHERES,
    SPHERES,
)
from core.body.skeleton import STATURE
from core.camera import project
from core.jit import kernel
from core.vision.features import N_FEATURES, describe
from core.vision.moments import SD_V

_TEXTURE_SIZE = 512
_ONE_CAPSULE = np.array([[0, 1]])
_HEELS = np.array([SPHERES.index("left_heel"), SPHERES.index("right_heel")])


def render_features(poses: np.ndarray, view: float, rng: np.random.Generator) -> np.ndarray:
    """(T, N_FEATURES + 1), of one random person filmed by one random camera from one view.

    The last column is the log of the silhouette's vertical standard deviation, in metres on our skeleton.
    """
    figure = Figure.random(rng)
    distance, height = np.exp(rng.uniform(np.log(2.4), np.log(9))), rng.uniform(0.6, 2.0)
    pitch = np.arctan2(height - 0.9, distance) * rng.uniform(0.2, 1.2) + rng.normal(0, 0.04)
    camera = (height, pitch, rng.normal(0, 0.025))
    focal = rng.uniform(56, 84) * distance / STATURE
    # Metres of ragged edge and of swelling; chances in each frame of a hole and of a shadow on the floor.
    faults = (rng.uniform(0, 0.012), rng.normal(0.002, 0.006), rng.random() ** 2, rng.random() ** 2)
    place, texture = np.array([0, 0, -distance]), _texture()
    metres = (
        (distance * np.cos(pitch) + (height - 0.9) * np.sin(pitch)) ** 2
        / distance
        / focal
        * STATURE
        / figure.stature()
    )
    rows = np.empty((len(poses), N_FEATURES + 1))
    for row, pose, dice in zip(rows, poses, rng.random((len(poses), 17)), strict=True):
        mask = _spoiled_mask(
            figure.centres(pose, view, place), figure.radii, camera, focal, faults, texture, dice
        )
        left, top, width, rows_high = cv2.boundingRect(mask)
        row[:-1], extents = describe(mask[top : top + rows_high, left : left + width])
        row[-1] = math.log(extents[SD_V] * metres)
    return rows


@cache
def _texture() -> np.ndarray:
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(_TEXTURE_SIZE,) * 2), 1.5, mode="wrap")
    return (noise / noise.std()).astype(np.float32)


@kernel
def _spoiled_mask(
    centres: np.ndarray,
    radii: np.ndarray,
    camera: tuple,
    focal: float,
    faults: tuple,
    texture: np.ndarray,
    dice: np.ndarray,
) -> np.ndarray:
    ragged, swelling, hole_chance, shadow_chance = faults
    discs = project(centres, *camera) * np.array([focal, -focal, focal])
    metre = discs[:, 2].mean()
    discs[:, 2] *= radii + swelling
    for axis in range(2):
        discs[:, axis] += (0.2 if axis else 0.45) * metre + dice[axis] - discs[:, axis].min()
    height, width = int(discs[:, 1].max() + 0.25 * metre), int(discs[:, 0].max() + 0.45 * metre)
    field = np.full((height, width), FAR, dtype=np.float32)
    draw_capsules(discs, CAPSULES, field)

    patch = np.empty((2, 3))
    if dice[2] < shadow_chance:
        lower = _HEELS[np.argmax(discs[:, 1][_HEELS])]
        for end in range(2):
            patch[end, 0] = discs[lower, 0] + (dice[3 + end] - 0.5) * 0.9 * metre
            patch[end, 1] = discs[lower, 1] + (0.07 * dice[5] + 0.12 * end * dice[6] ** 3) * metre
            patch[end, 2] = (0.015 + 0.035 * dice[7]) * metre
        draw_capsules(patch, _ONE_CAPSULE, field)
    if dice[8] < hole_chance:
        hole = np.full_like(field, FAR)
        for end in range(2):
            for axis in range(2):
                patch[end, axis] = discs[int(dice[9] * N_SPHERES), axis]
                patch[end, axis] += (dice[10 + 2 * end + axis] - 0.5) * 0.25 * dice[16] * metre
            patch[end, 2] = (0.02 + 0.05 * dice[14]) * metre
        draw_capsules(patch, _ONE_CAPSULE, hole)
        field = np.maximum(field, -hole)

    mask, shift = np.empty((height, width), dtype=np.uint8), int(dice[15] * _TEXTURE_SIZE**2)
    for row in range(height):
        noise = texture[(row + shift // _TEXTURE_SIZE) % _TEXTURE_SIZE]
        for column in range(width):
            mask[row, column] = field[row, column] < ragged * metre * noise[(column + shift) % _TEXTURE_SIZE]
    return mask
