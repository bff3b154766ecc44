"""What one frame tells the belief: the silhouette's shape, how that changes, and where it is going."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from core.body.motion import RATE
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES
from core.vision.features import describe
from core.vision.moments import MEAN_U, MEAN_V, SD_V
from core.vision.silhouette import Silhouette

USUAL_CAMERA_HEIGHT = 1.3  # Metres.
_UPRIGHT_SD = 0.44  # Metres: the vertical standard deviation of a walking silhouette.
_UPRIGHT_CENTRE = 0.92
_CUT_OFF = 0.2  # Silhouette.cut_off beyond which the shape is no longer a whole person's.
# Metres of error in a position taken from one silhouette, sideways and in depth for each metre of range.
_SIDEWAYS_ERROR, _DEPTH_ERROR = 0.02, 0.02
_SPEED_DOUBT = 0.25  # Metres a second by which people differ from a state's travel.


@dataclass(frozen=True, eq=False)
class Sighting:
    """features (F,), projected; azimuth, radians to the right; range and pitch are rough guesses."""

    time: float
    features: np.ndarray
    azimuth: float
    range: float
    pitch: float
    whole: bool


@dataclass(frozen=True, eq=False)
class Evidence:
    """shape (2 F,): the features and their change; `parts` says how many of those two are known.

    travel: the velocity across the line of sight and toward the camera, then the precision of each.
    """

    shape: np.ndarray
    parts: int
    travel: tuple[float, float, float, float]


def sight(time: float, silhouette: Silhouette, projection: np.ndarray) -> Sighting:
    lens, (left, top, right, bottom) = silhouette.lens, silhouette.box
    focal, (centre_u, centre_v) = lens.focal, lens.centre
    x, y = ((left + right) / 2 - centre_u) / focal, (centre_v - (top + bottom) / 2) / focal
    # Verticals converge in a tilted camera. Its tilt is guessed afresh each frame, so no error can build up.
    drop = (USUAL_CAMERA_HEIGHT - _UPRIGHT_CENTRE) * (bottom - top) / (4 * _UPRIGHT_SD * focal)
    pitch = math.atan(drop) + math.atan(y)
    stretch = math.hypot(1, x)
    features, extents = describe(silhouette.mask, -x * math.tan(pitch) / (1 + y * math.tan(pitch)), stretch)
    x, y = (left + extents[MEAN_U] - centre_u) / focal, (centre_v - top - extents[MEAN_V]) / focal
    ahead = math.cos(pitch) + y * math.sin(pitch)
    distance = _UPRIGHT_SD * focal / extents[SD_V] * ahead * math.hypot(ahead, x)
    whole = silhouette.cut_off() < _CUT_OFF
    return Sighting(time, features @ projection, math.atan2(x, ahead), distance, pitch, whole)


class Witness:
    """Remembers the last moments, to turn a sighting into evidence."""

    def __init__(self) -> None:
        self._recent: deque[Sighting] = deque()

    def testify(self, now: Sighting) -> Evidence:
        if self._recent and self._recent[-1].whole != now.whole:
            self._recent.clear()
        self._recent.append(now)
        while len(self._recent) > 2 and now.time - self._recent[1].time > (TRAVEL_FRAMES - 0.1) / RATE:
            self._recent.popleft()
        earlier = self._features_at(now.time - CHANGE_FRAMES / RATE)
        shape = np.concatenate([now.features, now.features - (now.features if earlier is None else earlier)])
        parts = 0 if not now.whole else 1 if earlier is None else 2
        return Evidence(shape.astype(np.float32), parts, self._travel(now))

    def _features_at(self, time: float) -> np.ndarray | None:
        later = self._recent[-1]
        for sighting in reversed(self._recent):
            if sighting.time <= time + 1e-3:
                share = (time - sighting.time) / (later.time - sighting.time)
                return sighting.features + share * (later.features - sighting.features)
            later = sighting
        return None

    def _travel(self, now: Sighting) -> tuple[float, float, float, float]:
        """The slopes of straight lines through the recent positions."""
        middle = sum(sighting.time for sighting in self._recent) / len(self._recent)
        spread = sideways = nearer = 0.0
        for sighting in self._recent:
            offset = sighting.time - middle
            spread += offset * offset
            sideways += offset * sighting.range * math.sin(sighting.azimuth - now.azimuth)
            nearer -= offset * sighting.range * math.cos(sighting.azimuth - now.azimuth)
        if spread == 0:
            return 0.0, 0.0, 0.0, 0.0
        sideways, nearer = sideways / spread, nearer / spread
        # A silhouette that the picture's edge cuts tells only which way it is going.
        doubt = _SPEED_DOUBT**2 * (1 + (sideways**2 + nearer**2) / 4 if now.whole else 10)
        sideways_precision = 1 / (doubt + _SIDEWAYS_ERROR**2 / spread)
        depth_precision = now.whole / (doubt + (_DEPTH_ERROR * now.range) ** 2 / spread)
        return sideways, nearer, sideways_precision, depth_precision
