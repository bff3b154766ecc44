"""The faults of real masks: ragged edges, shadows, holes, clutter, blur and the picture's edge."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from calibration.shots import BLUR, CLUTTER, CRAMPED, CUT, HOLES, METRE, RAGGED, SHADOWS, SKIRT
from core.body.render import FAR, draw_capsules
from core.body.shape import CAPSULES, N_SPHERES, SPHERES
from core.jit import inline, kernel

_TEXTURE_SIZE = 512
DICE = 28  # Random numbers for each frame.
_ONE_CAPSULE = np.array([[0, 1]])
_HEELS, _KNEES, _HIPS = (
    np.array([SPHERES.index(f"left_{part}"), SPHERES.index(f"right_{part}")])
    for part in ("heel", "knee", "hip")
)
_SKULL = SPHERES.index("skull")


@cache
def edge_noise() -> np.ndarray:
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(_TEXTURE_SIZE,) * 2), 1.5, mode="wrap")
    return np.tile(noise / noise.std(), 2).astype(np.float32)


@inline
def _blot(discs: np.ndarray, metre: float, dice: np.ndarray, patch: np.ndarray) -> None:
    """A random capsule somewhere on the body."""
    for end in range(2):
        for axis in range(2):
            offset = (dice[1 + 2 * end + axis] - 0.5) * 0.4 * dice[5] * metre
            patch[end, axis] = discs[int(dice[0] * N_SPHERES), axis] + offset
        patch[end, 2] = (0.02 + 0.05 * dice[6]) * metre


@kernel
def spoiled_field(discs: np.ndarray, setup: np.ndarray, texture: np.ndarray, dice: np.ndarray) -> np.ndarray:
    """Negative where the mask is."""
    metre, patch = setup[METRE], np.empty((2, 3))
    height, width = int(discs[:, 1].max() + 0.25 * metre), int(discs[:, 0].max() + 0.45 * metre)
    field = np.full((height, width), FAR, dtype=np.float32)
    draw_capsules(discs, CAPSULES, field)
    for share in (setup[SKIRT] / 2, setup[SKIRT]):
        if share:
            for side in range(2):
                for i in range(3):
                    patch[side, i] = (1 - share) * discs[_HIPS[side], i] + share * discs[_KNEES[side], i]
                patch[side, 2] += 0.015 * metre
            draw_capsules(patch, _ONE_CAPSULE, field)
    if dice[2] < setup[SHADOWS]:
        lower = _HEELS[int(discs[_HEELS[1], 1] > discs[_HEELS[0], 1])]
        for end in range(2):
            patch[end, 0] = discs[lower, 0] + (dice[3 + end] - 0.5) * 0.9 * metre
            patch[end, 1] = discs[lower, 1] + (0.07 * dice[5] + 0.12 * end * dice[6] ** 3) * metre
            patch[end, 2] = (0.015 + 0.035 * dice[7]) * metre
        draw_capsules(patch, _ONE_CAPSULE, field)
    if dice[8] < setup[CLUTTER]:
        _blot(discs, metre, dice[9:], patch)
        draw_capsules(patch * np.array((1, 1, 1.5)), _ONE_CAPSULE, field)
    if dice[16] < setup[HOLES]:
        _blot(discs, metre, dice[17:], patch)
        hole = np.full_like(field, FAR)
        draw_capsules(patch * np.array((1, 1, 1 + setup[HOLES] ** 2)), _ONE_CAPSULE, hole)
        field = np.maximum(field, -hole)
    shift, ragged = int(dice[24] * _TEXTURE_SIZE**2), np.float32(setup[RAGGED] * metre)
    for row in range(height):
        line, noise = (
            field[row],
            texture[(row + shift // _TEXTURE_SIZE) % _TEXTURE_SIZE, shift % _TEXTURE_SIZE :],
        )
        for column in range(min(width, _TEXTURE_SIZE)):
            line[column] -= ragged * noise[column]
    if setup[BLUR]:
        _close_gaps(field, np.float32(setup[BLUR]))
    return field


@kernel
def _close_gaps(field: np.ndarray, strength: np.float32) -> None:
    """Blur each row, as a segmenter does: narrow gaps close, and thin limbs waste away."""
    before = np.empty(field.shape[1], dtype=np.float32)
    for row in range(len(field)):
        for column in range(len(before)):
            before[column] = min(max(field[row, column], np.float32(-1.6)), np.float32(1.2))
        line, a, b, c, d = field[row, 2:-2], before[1:], before[2:], before[3:], before[4:]
        for i in range(len(line)):
            line[i] = b[i] + strength * ((before[i] + a[i] + b[i] + c[i] + d[i]) / np.float32(5) - b[i])


@kernel
def framed(field: np.ndarray, discs: np.ndarray, setup: np.ndarray, dice: np.ndarray) -> tuple:
    """The tightly cropped mask inside the picture, its top row, and which edges it touches."""
    metre, (bottom, right), left, top = setup[METRE], field.shape, 0, 0
    middle, hips = (
        (discs[_HIPS[0], 0] + discs[_HIPS[1], 0]) / 2,
        (discs[_HIPS[0], 1] + discs[_HIPS[1], 1]) / 2,
    )
    if setup[CUT]:
        lowest = max(discs[_HEELS[0], 1], discs[_HEELS[1], 1])
        cut = hips + setup[CUT] * (metre if setup[CUT] < 0 else lowest - hips)
        bottom = min(int(max(cut, discs[_SKULL, 1] + 0.3 * metre)), bottom)
    if setup[CRAMPED]:
        left = max(int(middle - (0.4 + dice[25]) * metre), 0)
        right = min(int(middle + (0.4 + dice[26]) * metre), right)
        top = max(int(min(discs[_SKULL, 1] + (0.08 - 0.4 * dice[27]) * metre, bottom - 0.4 * metre)), 0)
    first_row, last_row, columns = bottom, top, np.zeros(right - left, dtype=np.uint8)
    for row in range(top, bottom):
        line, inside = field[row, left:right], np.uint8(0)
        for i in range(len(line)):
            columns[i] |= line[i] < 0
            inside |= np.uint8(line[i] < 0)
        if inside:
            first_row, last_row = min(first_row, row), row
    used = np.flatnonzero(columns)
    if len(used) == 0:
        return np.ones((2, 2), dtype=np.uint8), top, (False, False, False, False)
    mask = np.empty((last_row + 1 - first_row, used[-1] + 1 - used[0]), dtype=np.uint8)
    for row in range(len(mask)):
        line, out = field[first_row + row, left + used[0] :], mask[row]
        for i in range(len(out)):
            out[i] = line[i] < 0
    cramped = setup[CRAMPED] > 0
    touches = (
        cramped and used[0] == 0,
        cramped and first_row == top,
        cramped and used[-1] == len(columns) - 1,
        setup[CUT] != 0 and last_row == bottom - 1,
    )
    return mask, first_row, touches
