"""What one frame tells the belief: the silhouette's shape, how that changes, and where it is going."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from core.body.motion import RATE
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES
from core.tracking.sighting import Sighting

# Metres of error in a position taken from one silhouette: sideways, and in depth for each metre of range.
_SIDEWAYS_ERROR, _DEPTH_ERROR = 0.02, 0.018
_SPEED_DOUBT = 0.2  # Metres a second by which people differ from a state's travel.
_TRAVELLING = 4.0  # Squared standard deviations from rest.
_PAUSE = 1.0  # Seconds without travel that a turn on the spot may take.
_TELLING = 8  # The leading features, in which motion stands well above noise.
_STIR = 1.0  # Their squared change, over the recent past, at which a frame counts as half new.
_LEAST_NOVELTY = 0.02


@dataclass(frozen=True, eq=False)
class Evidence:
    """shape (2 F,): the features and their change; `parts` says how many of those two are known.

    novelty runs from 1 down to 0, for a shape that holds still and so repeats the same error in every frame.
    rooted: the person stays in one place. The faint signs of front and back in the shape are then more often
    the build or the clothes, and are ignored.
    travel: the velocity across the line of sight and toward the camera, then the precision of each.
    """

    shape: np.ndarray
    parts: int
    novelty: float
    rooted: bool
    travel: tuple[float, float, float, float]


class Witness:
    """Remembers the last moments, to turn a sighting into evidence."""

    def __init__(self) -> None:
        self._recent: deque[Sighting] = deque()
        self._travelled = -math.inf

    def testify(self, now: Sighting) -> Evidence:
        if self._recent and self._recent[-1].whole != now.whole:
            self._recent.clear()
        self._recent.append(now)
        while len(self._recent) > 2 and now.time - self._recent[1].time > (TRAVEL_FRAMES - 0.1) / RATE:
            self._recent.popleft()
        earlier = self._features_at(now.time - CHANGE_FRAMES / RATE)
        change = now.features - (now.features if earlier is None else earlier)
        parts = 0 if not now.whole else 1 if earlier is None else 2
        shape = np.concatenate([now.features, change], dtype=np.float32)
        sideways, nearer, sideways_precision, depth_precision = travel = self._travel(now)
        if sideways**2 * sideways_precision + nearer**2 * depth_precision > _TRAVELLING:
            self._travelled = now.time
        return Evidence(shape, parts, self._novelty(), now.time - self._travelled > _PAUSE, travel)

    def _features_at(self, time: float) -> np.ndarray | None:
        later = self._recent[-1]
        for sighting in reversed(self._recent):
            if sighting.time <= time + 1e-3:
                share = (time - sighting.time) / (later.time - sighting.time)
                return sighting.features + share * (later.features - sighting.features)
            later = sighting
        return None

    def _novelty(self) -> float:
        half = len(self._recent) // 2
        if half == 0:
            return 1.0
        features = np.array([sighting.features[:_TELLING] for sighting in self._recent])
        moved = np.add.reduce(features[-half:] - features[:half]) / half
        return max(1 - _STIR / (float(moved @ moved) + _STIR), _LEAST_NOVELTY)

    def _travel(self, now: Sighting) -> tuple[float, float, float, float]:
        """The slopes of straight lines through the recent positions."""
        if len(self._recent) == 1:
            return 0.0, 0.0, 0.0, 0.0
        middle = sum(sighting.time for sighting in self._recent) / len(self._recent)
        spread = sideways = nearer = 0.0
        for sighting in self._recent:
            offset = sighting.time - middle
            spread += offset * offset
            sideways += offset * sighting.range * math.sin(sighting.azimuth - now.azimuth)
            nearer -= offset * sighting.range * math.cos(sighting.azimuth - now.azimuth)
        sideways, nearer = sideways / spread, nearer / spread
        # A silhouette that the picture's edge cuts tells only which way it is going.
        doubt = _SPEED_DOUBT**2 * (1 + (sideways**2 + nearer**2) / 4 if now.whole else 10)
        sideways_precision = 1 / (doubt + _SIDEWAYS_ERROR**2 / spread)
        depth_precision = now.whole / (doubt + (_DEPTH_ERROR * now.range) ** 2 / spread)
        return sideways, nearer, sideways_precision, depth_precision
