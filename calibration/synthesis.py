"""Training silhouettes: poses on many bodies, through many cameras, with the faults of real masks."""

from typing import NamedTuple

import numpy as np

from calibration.figure import figure_centres
from calibration.mask_faults import DICE, edge_noise, framed, spoiled_field
from calibration.shots import DISTANCE, HEIGHT, METRE, PITCH, ROLL, SCALE, SWELLING, Shots
from core.body.shape import N_SPHERES
from core.camera import Lens, project
from core.jit import kernel
from core.vision.descriptors import DESCRIPTION_SIGNS, LEARNED, describe
from core.vision.features import GRID_SIZE, N_FEATURES, edge_cuts, shape_features, shape_grid
from core.vision.moments import MEAN_V, SD_V, find_runs, run_extents
from core.vision.silhouette import Silhouette, find_figures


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
        edge_noise(),
        rng.random((count, DICE)),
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
    mask = (spoiled_field(discs, setup, edge_noise(), rng.random(DICE)) < 0).view(np.uint8)
    return max(
        find_figures(mask, lens, (left, top), fewest_rows=5), key=lambda figure: figure.area, default=None
    )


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
        mask, top, touches = framed(spoiled_field(discs, setup, texture, dice[t]), discs, setup, dice[t])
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
