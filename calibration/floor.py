"""The camera's height, tilt and roll, from a person who walks before it.

The tracker fits them along with the body, but is drawn toward its guess of a usual camera. So the same
silhouettes are tracked several times, each time from the last answer, until no guess is left in it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.camera import Mount
from core.errors import InputError
from core.tracking.body_image import CAMERA_HEIGHT, PITCH, ROLL, X, Z
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import sight
from core.tracking.tracker import PoseTracker
from core.vision.silhouette import Silhouette

SHORTEST_WALK = 1.5  # Metres.
_PASSES = 5
_UNSTEADY = 0.09  # Radians between the tenth and the ninetieth percentile of the tilt or roll.

Seen = Sequence[tuple[float, Silhouette | None]]


@dataclass(frozen=True)
class FloorFit:
    """In metres on our skeleton. The person covered `depth` toward the camera or away from it."""

    mount: Mount
    depth: float


def fit_floor(seen: Seen, model: MotionModel, progress: Callable[[float], None]) -> FloorFit:
    guess = None
    for done in range(_PASSES):
        progress(done / _PASSES)
        scenes = _sure_scenes(seen, model, guess)
        cameras = scenes[:, [CAMERA_HEIGHT, PITCH, ROLL]]
        height, pitch, roll = np.median(cameras, axis=0).tolist()
        guess = Mount(height, pitch, roll, fixed=False)
    across, depth = np.ptp(np.percentile(scenes[:, [X, Z]], (2, 98), axis=0), axis=0)
    if np.hypot(across, depth) < SHORTEST_WALK:
        raise InputError(
            "The person stays in one place, which does not show where the floor is. "
            "Film a walk of 3 m or more, toward the camera and back."
        )
    if np.ptp(np.percentile(cameras[:, 1:], (10, 90), axis=0), axis=0).max() > _UNSTEADY:
        raise InputError(
            "Parts of this walk disagree about the floor. "
            "Film one toward the camera and back, on level ground, and do not touch the camera."
        )
    return FloorFit(Mount(height, pitch, roll), float(depth))


def _sure_scenes(seen: Seen, model: MotionModel, guess: Mount | None) -> np.ndarray:
    tracker, estimates = PoseTracker(model, causal=False), []
    for time, silhouette in seen:
        mounted = silhouette and replace(silhouette, lens=replace(silhouette.lens, mount=guess))
        estimates += tracker.update(time, sight(time, mounted, model) if mounted else None)
    scenes = [each.scene for each in estimates + tracker.finish() if each and each.confidence.sure]
    if len(scenes) < 15:
        raise InputError(
            "Nobody could be tracked for long enough to find the floor. "
            "Film a walk of 3 m or more, with the whole body in view."
        )
    return np.array(scenes)
