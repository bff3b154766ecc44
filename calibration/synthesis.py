"""Training silhouettes: poses on many bodies, through many cameras, with the faults of real masks."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from calibration.figure import Figure, figure_centres
from core.body.render import FAR, draw_capsules
from core.body.shape import CAPSULES, N_SPHERES, SPHERES
from core.body.skeleton import STATURE
from core.camera import Lens, project
from core.jit import inline, kernel
from core.vision.descriptors import DESCRIPTION_SIGNS, LEARNED, describe
from core.vision.features import GRID_SIZE, N_FEATURES, edge_cuts, shape_features, shape_grid
from core.vision.moments import MEAN_V, SD_V, find_runs, run_extents
from core.vision.silhouette import Silhouette, find_figures

_TEXTURE_SIZE = 512
_DICE = 28  # Random numbers for each frame.
_ONE_CAPSULE = np.array([[0, 1]])
_HEELS, _KNEES, _HIPS = (
    np.array([SPHERES.index(f"left_{part}"), SPHERES.index(f"right_{part}")])
    for part in ("heel", "knee", "hip")
)
_SKULL = SPHERES.index("skull")

# The columns of Shots.setups. The camera, in metres and radians; pixels to the metre; our skeleton's scale.
DISTANCE, HEIGHT, PITCH, ROLL, METRE, SCALE = range(6)
# Metres of ragged edge and of swelling; the share of blur; and the share of the thighs that a skirt covers.
RAGGED, SWELLING, BLUR, SKIRT = range(6, 10)
# Where the picture ends, in metres above the hips or as a share of the legs; whether it crops the top and
# sides too; and chances in each frame.
CUT, CRAMPED, HOLES, SHADOWS, CLUTTER = range(10, 15)


@dataclass(frozen=True, eq=False)
class Shots:
    """The arrays of N Figures, stacked, and how each is filmed: setups (N, 15)."""

    bones: np.ndarray
    spheres: np.ndarray
    radii: np.ndarray
    postures: np.ndarray
    setups: np.ndarray

    @classmethod
    def random(cls, cut_off: np.ndarray, rng: np.random.Generator) -> "Shots":
        """Where `cut_off` (N,), the picture's bottom edge crosses the body below the chest."""
        count = len(cut_off)
        figures = [Figure.random(rng).dressed(rng) for _ in range(count)]
        setups = np.zeros((count, 15))

        def sometimes(chance: float, low: float, high: float) -> np.ndarray:
            return (rng.random(count) < chance) * rng.uniform(low, high, count)

        distance = np.exp(rng.uniform(np.log(2.1), np.log(9), count)) * np.where(cut_off, 0.55, 1)
        height = np.where(
            cut_off, rng.uniform(0.8, 1.7, count), np.clip(rng.lognormal(0.2, 0.4, count), 0.3, 3.2)
        )
        downward = np.arctan2(height - np.where(cut_off, 1.3, 0.9), distance)
        setups[:, DISTANCE], setups[:, HEIGHT] = distance, height
        setups[:, PITCH] = downward * rng.uniform(0.2, 1.2, count) + rng.normal(0, 0.04, count)
        setups[:, ROLL] = rng.normal(0, 0.03, count)
        setups[:, METRE] = rng.uniform(36, 50, count) * np.where(cut_off, 1.25, 1)
        setups[:, SCALE] = [STATURE / figure.stature() for figure in figures]
        setups[:, RAGGED], setups[:, SWELLING] = rng.uniform(0, 0.012, count), rng.normal(0.002, 0.007, count)
        setups[:, BLUR] = sometimes(0.45, 0, 1)
        setups[:, CUT] = cut_off * np.where(
            rng.random(count) < 0.7, *rng.uniform((-0.25, 0.2), (0.2, 1.0), (count, 2)).T
        )
        setups[:, CRAMPED] = rng.random(count) < np.where(cut_off, 0.3, 0.08)
        setups[:, HOLES], setups[:, SHADOWS] = rng.random((2, count)) ** 2
        setups[:, CLUTTER], setups[:, SKIRT] = sometimes(0.2, 0, 1), sometimes(0.1, 0.3, 1)
        arrays = (np.array([getattr(figure, name) for figure in figures]) for name in _FIGURE_FIELDS)
        return cls(*arrays, setups)


_FIGURE_FIELDS = ("bones", "spheres", "radii", "posture")


class Renders(NamedTuple):
    """grids (T, GRID_SIZE); features (T, N_FEATURES), if asked for; placings (T, 2); and
    descriptions (T, D) by one of the papers' descriptors, if asked for.

    A placing is the log of the silhouette's vertical standard deviation, and the height of its centroid above
    the floor, in metres on our skeleton.
    """

    grids: np.ndarray
    features: np.ndarray
    placings: np.ndarray
    descriptions: np.ndarray


def render(
    poses: np.ndarray,
    views: np.ndarray,
    shots: Shots,
    chosen: np.ndarray,
    rng: np.random.Generator,
    with_features: bool = True,
    descriptor: int = LEARNED,
) -> Renders:
    """Poses (T, POSE_SIZE) from views (T,), each in the shot that `chosen` (T,) picks."""
    count = len(poses)
    out = Renders(
        np.empty((count, GRID_SIZE), np.float32),
        np.empty((count * with_features, N_FEATURES)),
        np.empty((count, 2)),
        np.empty((count, len(DESCRIPTION_SIGNS.get(descriptor, ())))),
    )
    bodies = (shots.bones, shots.spheres, shots.radii, shots.setups)
    _render(
        poses + shots.postures[chosen],
        views,
        chosen,
        *bodies,
        _texture(),
        rng.random((count, _DICE)),
        *out,
        descriptor,
    )
    return out


def spoiled_silhouette(
    pose: np.ndarray, heading: float, place: np.ndarray, shots: Shots, lens: Lens, rng: np.random.Generator
) -> Silhouette | None:
    """The first shot's figure at a place in the room, which must be in view, with that shot's faults."""
    setup = shots.setups[0].copy()
    centres = figure_centres(pose + shots.postures[0], heading, place, shots.bones[0], shots.spheres[0])
    seen = project(centres, setup[HEIGHT], setup[PITCH], setup[ROLL])
    setup[METRE], pixels = lens.focal * seen[:, 2].mean(), lens.to_pixels(seen[:, :2])
    left, top = (pixels.min(axis=0) - 0.45 * setup[METRE]).astype(int).tolist()
    discs = np.column_stack(
        [pixels - (left, top), (shots.radii[0] + setup[SWELLING]) * seen[:, 2] * lens.focal]
    )
    mask = (_spoiled_field(discs, setup, _texture(), rng.random(_DICE)) < 0).view(np.uint8)
    return max(
        find_figures(mask, lens, (left, top), fewest_rows=5), key=lambda figure: figure.area, default=None
    )


@cache
def _texture() -> np.ndarray:
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(_TEXTURE_SIZE,) * 2), 1.5, mode="wrap")
    return np.tile(noise / noise.std(), 2).astype(np.float32)


@kernel
def _render(
    poses: np.ndarray,
    views: np.ndarray,
    chosen: np.ndarray,
    bones: np.ndarray,
    spheres: np.ndarray,
    radii: np.ndarray,
    setups: np.ndarray,
    texture: np.ndarray,
    dice: np.ndarray,
    grids: np.ndarray,
    features: np.ndarray,
    placings: np.ndarray,
    descriptions: np.ndarray,
    descriptor: int,
) -> None:
    for t, shot in enumerate(chosen):
        setup = setups[shot]
        distance, height, pitch = setup[DISTANCE], setup[HEIGHT], setup[PITCH]
        centres = figure_centres(poses[t], views[t], np.array((0, 0, -distance)), bones[shot], spheres[shot])
        discs = project(centres, height, pitch, setup[ROLL])
        focal, metre = setup[METRE] / discs[:, 2].mean(), setup[METRE]
        shift_u = 0.45 * metre + dice[t, 0] - focal * discs[:, 0].min()
        shift_v = 0.2 * metre + dice[t, 1] + focal * discs[:, 1].max()
        for s in range(N_SPHERES):
            discs[s, 0], discs[s, 1] = shift_u + focal * discs[s, 0], shift_v - focal * discs[s, 1]
            discs[s, 2] *= focal * (radii[shot, s] + setup[SWELLING])
        mask, top, touches = _framed(_spoiled_field(discs, setup, texture, dice[t]), discs, setup, dice[t])
        runs = find_runs(mask, 0.0)
        extents = run_extents(runs)
        for i, cell in enumerate(shape_grid(runs, extents, 1.0, edge_cuts(mask, touches))):
            grids[t, i] = cell
        if len(features):
            for i, feature in enumerate(shape_features(runs, extents, 1.0)):
                features[t, i] = feature
        if descriptor != LEARNED:
            for i, value in enumerate(describe(descriptor, runs, 1.0)):
                descriptions[t, i] = value
        upward = (shift_v - top - extents[MEAN_V]) / focal
        ahead = np.cos(pitch) + upward * np.sin(pitch)
        placings[t, 0] = np.log(extents[SD_V] / focal * distance / ahead**2 * setup[SCALE])
        placings[t, 1] = (height + distance * np.tan(np.arctan(upward) - pitch)) * setup[SCALE]


@inline
def _blot(discs: np.ndarray, metre: float, dice: np.ndarray, patch: np.ndarray) -> None:
    """A random capsule somewhere on the body."""
    for end in range(2):
        for axis in range(2):
            offset = (dice[1 + 2 * end + axis] - 0.5) * 0.4 * dice[5] * metre
            patch[end, axis] = discs[int(dice[0] * N_SPHERES), axis] + offset
        patch[end, 2] = (0.02 + 0.05 * dice[6]) * metre


@kernel
def _spoiled_field(discs: np.ndarray, setup: np.ndarray, texture: np.ndarray, dice: np.ndarray) -> np.ndarray:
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
def _framed(field: np.ndarray, discs: np.ndarray, setup: np.ndarray, dice: np.ndarray) -> tuple:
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
