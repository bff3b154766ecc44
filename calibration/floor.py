"""The camera's height, tilt and roll, from a person who walks before it.

A walker is upright and keeps one height. So the way in which they shrink with distance gives the horizon, and
the way in which they lean across the picture gives the vertical. The tracker says where the head and the feet
are in the picture. Its own idea of the camera is only a start: it can bend the pose to suit a wrong one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from core.body.kinematics import turn_about_y
from core.body.motion import SPEED_FRONT
from core.body.skeleton import INDEX, both
from core.camera import Mount, camera_axes, project
from core.errors import InputError
from core.tracking.body_image import CAMERA_HEIGHT, HEADING, PITCH, ROLL, X, Z, place
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import sight
from core.tracking.tracker import Estimate, PoseTracker
from core.vision.silhouette import Silhouette

SHORTEST_WALK = 1.5  # Metres.
_WALKING = 0.4  # Metres a second.
_SWAY = np.array([0.04, 0.02])  # Metres by which the head strays over the feet, sideways and upward,
_SWAY_SECONDS = 0.5  # and for how long.
# The usual height, pitch and roll of a camera, and the usual metres that the head is ahead of the feet.
_USUAL, _USUAL_SDS = np.array([1.4, 0.1, 0.0, 0.05]), np.array([1.0, 0.5, 0.15, 0.04])
_LARGEST_SD = np.radians(3)

Seen = Sequence[tuple[float, Silhouette | None]]


@dataclass(frozen=True)
class FloorFit:
    """The mount in metres on our skeleton, and the standard deviation of its pitch."""

    mount: Mount
    pitch_sd: float


def fit_floor(seen: Seen, model: MotionModel, progress: Callable[[float], None]) -> FloorFit:
    fit = _fit(*_walking(seen, model, progress))
    if fit.pitch_sd > _LARGEST_SD:
        raise InputError(
            "This walk does not show the camera's tilt. "
            "Film a walk of 3 m or more toward the camera and back, on level ground."
        )
    return fit


def _walking(seen: Seen, model: MotionModel, progress: Callable[[float], None]) -> tuple[np.ndarray, float]:
    """The scenes in which the whole person walks, and the seconds that they last."""
    tracker, estimates = PoseTracker(model, causal=False), []
    for number, (time, silhouette) in enumerate(seen):
        progress(number / len(seen))
        afresh = silhouette and replace(silhouette, lens=replace(silhouette.lens, mount=None))
        estimates += tracker.update(time, sight(time, afresh, model) if afresh else None)
    scenes = np.array([each.scene for each in estimates + tracker.finish() if each and _is_plain(each)])
    if len(scenes) < 15 or np.hypot(*np.ptp(scenes[:, [X, Z]], axis=0)) < SHORTEST_WALK:
        raise InputError(
            "Nobody walks far enough to show where the floor is. "
            "Film a walk of 3 m or more toward the camera and back, with the whole body in view."
        )
    return scenes, len(scenes) * (seen[-1][0] - seen[0][0]) / len(seen)


def _is_plain(estimate: Estimate) -> bool:
    return not estimate.confidence.hint and estimate.particles.frame[SPEED_FRONT] > _WALKING


def _fit(scenes: np.ndarray, seconds: float) -> FloorFit:
    joints, cameras = np.array([place(scene)[0] for scene in scenes]), scenes[:, [CAMERA_HEIGHT, PITCH, ROLL]]
    ends = np.stack([joints[:, both("ankle")].mean(axis=1), joints[:, INDEX["head"]]], axis=1)
    feet, heads = np.stack(
        [project(pair, *camera) for pair, camera in zip(ends, cameras, strict=True)], axis=1
    )
    low, high = ends[:, 0, 1], np.median(ends[:, 1, 1])
    ahead = turn_about_y(np.array([0.0, 0.0, 1.0]), scenes[:, HEADING])
    weight = np.sqrt(seconds / _SWAY_SECONDS / len(scenes))

    def misses(unknowns: np.ndarray) -> np.ndarray:
        height, pitch, roll, lean = unknowns
        # The ray through the feet gives the direction, and the size the range: a ray may graze the floor.
        axes = camera_axes(pitch, roll)
        down, up = (np.column_stack([each[:, :2], np.ones(len(each))]) @ axes for each in (feet, heads))
        outward = down * (1, 0, 1) / np.hypot(down[:, 0], down[:, 2])[:, None]
        down, up = (ray / np.einsum("ti,ti->t", ray, outward)[:, None] for ray in (down, up))
        nearer = lean * np.einsum("ti,ti->t", ahead, outward)
        distance = (high - low - nearer * up[:, 1]) / (up[:, 1] - down[:, 1])
        offset = (distance + nearer)[:, None] * up - distance[:, None] * down - lean * ahead
        stray = (
            np.column_stack([np.cross(offset, outward)[:, 1], height + distance * down[:, 1] - low]) / _SWAY
        )
        return np.append(weight * 2 * np.arcsinh(stray / 2), (unknowns - _USUAL) / _USUAL_SDS)

    found = least_squares(misses, np.append(np.median(cameras, axis=0), _USUAL[-1]))
    spread = max(np.sqrt(np.mean(found.fun[:-4] ** 2)) / weight, 1.0)
    return FloorFit(
        Mount(*found.x[:3].tolist()), spread * np.sqrt(np.linalg.inv(found.jac.T @ found.jac)[1, 1])
    )
