"""All that the tracker takes from one silhouette."""

import math
from dataclasses import dataclass

import numpy as np

from core.camera import Mount
from core.tracking.motion_model import MotionModel
from core.vision.features import describe
from core.vision.moments import MEAN_U, MEAN_V, SD_V
from core.vision.outline import outline_points
from core.vision.silhouette import Silhouette
from core.vision.straightening import straightened

USUAL_CAMERA_HEIGHT = 1.3  # Metres, as are the next two.
_USUAL_SPAN = 1.72  # From the top of a walking silhouette to its bottom.
_USUAL_CENTRE = 0.9
_CUT_OFF = 0.2  # Silhouette.cut_off beyond which the shape is no longer a whole person's.


@dataclass(frozen=True, eq=False)
class Sighting:
    """features (F,), projected; outline (N, 4), in an image plane that reaches `bounds` from its centre.

    azimuth is in radians to the right. It, the range along the floor and the camera's pitch are rough.
    """

    time: float
    features: np.ndarray
    outline: np.ndarray
    bounds: tuple[float, float]
    azimuth: float
    range: float
    pitch: float
    whole: bool
    mount: Mount | None = None


def sight(time: float, silhouette: Silhouette, model: MotionModel) -> Sighting:
    silhouette = straightened(silhouette)
    lens, (left, top, right, bottom) = silhouette.lens, silhouette.box
    focal, (centre_u, centre_v) = lens.focal, lens.centre
    x, y = ((left + right) / 2 - centre_u) / focal, (centre_v - (top + bottom) / 2) / focal
    depth = _USUAL_SPAN * focal / (bottom - top)
    # Verticals converge in a tilted camera. Its tilt is guessed afresh each frame, so no error can build up.
    pitch = math.atan((USUAL_CAMERA_HEIGHT - _USUAL_CENTRE) / depth) + math.atan(y)
    pitch, roll = (lens.mount.pitch, lens.mount.roll) if lens.mount else (pitch, 0.0)
    cos, sin = math.cos(pitch), math.sin(pitch)
    features, extents = describe(silhouette.mask, -x * sin / (cos + y * sin) - roll, math.hypot(1, x))

    x, y = (left + extents[MEAN_U] - centre_u) / focal, (centre_v - top - extents[MEAN_V]) / focal
    ahead = cos + y * sin
    if whole := silhouette.cut_off() < _CUT_OFF:
        # The features tell of holes, shadows and crouching, all of which would pass for a change of range.
        log_size = min(max(features @ model.size[:-1] + model.size[-1], -2.0), 0.0)
        depth = math.exp(log_size) * focal / extents[SD_V]
    return Sighting(
        time=time,
        features=features @ model.projection,
        outline=outline_points(silhouette),
        bounds=(lens.width / 2 / focal, lens.height / 2 / focal),
        azimuth=math.atan2(x, ahead),
        range=depth * ahead * math.hypot(ahead, x),
        pitch=pitch,
        whole=whole,
        mount=lens.mount,
    )
