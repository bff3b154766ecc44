"""What one frame tells the belief: the silhouette's shape, how that changes, and where it is going."""

import cmath
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.body.motion import RATE
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES
from core.tracking.senses import CUT_OFF, WHOLE
from core.tracking.sighting import Sighting
from core.tracking.stature import Stature

# Metres of error in a position taken from one silhouette: sideways, and in depth for each metre of range.
_SIDEWAYS_ERROR, _DEPTH_ERROR = 0.02, 0.018
_SPEED_DOUBT = 0.2  # Metres a second by which people differ from a state's travel,
_RISE_DOUBT = 0.15  # and from its rise.
_ROOM = 0.18  # Metres that somebody who stays in one place may move; more in depth, which is less sure.
_PAUSE = 1.2  # Seconds without travel that a turn on the spot may take.
_DRIFTING, _LASTING = 0.15, 0.6  # Metres a second on average, over so many seconds.
_RESTING = 0.4  # Metres a second.
# The log odds that each new frame adds for facing the camera: of somebody who stopped within so many seconds,
# or who is seen from the waist up.
_FACING, _SETTLING = 0.3, 5.0
_TELLING = 8  # The leading features, in which motion stands well above noise.
_STIR = 1.0  # Their squared change, over the recent past, at which a frame counts as half new.
_LEAST_NOVELTY = 0.02


class Travel(NamedTuple):
    """The velocity across the line of sight, toward the camera and upward, then the precision of each.

    By size alone, a crouch passes for a step away. `nearer_on_the_spot` goes by the feet too, and is for the
    hypotheses in which the person is not on the way.
    """

    sideways: float = 0.0
    nearer: float = 0.0
    upward: float = 0.0
    sideways_precision: float = 0.0
    nearer_precision: float = 0.0
    upward_precision: float = 0.0
    nearer_on_the_spot: float = 0.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """shape (2 F,): the features and their change; `parts` says how many of those two are known.

    novelty runs from 1 down to 0, for a shape that holds still and so repeats the same error in every frame.
    rooted: the person stays in one place. `facing` is what habit says of front and back, as log odds.
    centres: the height of the silhouette's centroid, on the spot and on the way; 0 if the picture cuts it.
    pace: the speed along the floor, as far as it has lasted.
    """

    framing: int
    shape: np.ndarray
    parts: int
    novelty: float
    rooted: bool
    facing: float
    travel: Travel
    centres: tuple[float, float]
    pace: float = 0.0

    @property
    def stationary(self) -> bool:
        known = self.travel.sideways_precision > 0.5 / _SPEED_DOUBT**2
        return self.rooted and known and math.hypot(self.travel.sideways, self.travel.nearer) < _RESTING


class _Moment(NamedTuple):
    """`values` are the features and then the elevation; `place` is on the floor, ahead + i right.

    `spot` is the range that the feet keep.
    """

    time: float
    kind: tuple[int, bool]
    values: np.ndarray
    place: complex
    spot: float


class Witness:
    """Remembers the last moments, to turn a sighting into evidence."""

    def __init__(self, first: Sighting) -> None:
        self._recent: deque[_Moment] = deque()
        self._stature, self._course = Stature(first), 0j
        self._home, self._travelled = cmath.rect(first.range, first.azimuth), -math.inf

    def testify(self, now: Sighting) -> Evidence:
        distance, centre = self._stature.update(now)
        moment = _Moment(
            now.time,
            (now.framing, now.framed),
            np.append(now.features, now.elevation),
            cmath.rect(now.range, now.azimuth),
            distance,
        )
        if self._recent and self._recent[-1].kind != moment.kind:
            self._recent.clear()
        self._recent.append(moment)
        while len(self._recent) > 2 and now.time - self._recent[1].time > (TRAVEL_FRAMES - 0.1) / RATE:
            self._recent.popleft()
        earlier = self._values_at(now.time - CHANGE_FRAMES / RATE)
        change = moment.values - (moment.values if earlier is None else earlier)
        parts = 0 if not now.framed else 1 if earlier is None else 2
        shape = np.concatenate([now.features, change[:-1]], dtype=np.float32)

        place = cmath.rect(distance, now.azimuth)
        strayed = (place - self._home) / cmath.rect(1, now.azimuth)
        if math.hypot(strayed.imag, strayed.real * (now.framing == WHOLE) / (1 + distance / 10)) > _ROOM:
            self._home, self._travelled = place, now.time
        rested, novelty = now.time - self._travelled, self._novelty()
        upward = change[-1] * distance * RATE / CHANGE_FRAMES if parts == 2 else None
        travel = self._travel(now, upward, rested > _PAUSE)
        velocity = complex(travel.sideways, travel.nearer_on_the_spot)
        since = now.time - self._recent[-2].time if len(self._recent) > 1 else 0.0
        self._course += (velocity - self._course) * (1 - math.exp(-since / _LASTING))
        staying = abs(velocity) < _RESTING and abs(self._course) < _DRIFTING and not now.camera_moves
        facing = _FACING * novelty * (staying and (rested < _SETTLING or now.framing == CUT_OFF))
        centres = (centre * now.whole, now.centre * now.whole)
        return Evidence(
            now.framing,
            shape,
            parts,
            novelty,
            rested > _PAUSE,
            facing,
            travel,
            centres,
            min(abs(velocity), abs(self._course)),
        )

    def _values_at(self, time: float) -> np.ndarray | None:
        later = self._recent[-1]
        for moment in reversed(self._recent):
            if moment.time <= time + 1e-3:
                share = (time - moment.time) / (later.time - moment.time)
                return moment.values + share * (later.values - moment.values)
            later = moment
        return None

    def _novelty(self) -> float:
        half = len(self._recent) // 2
        if half == 0:
            return 1.0
        features = np.array([moment.values[:_TELLING] for moment in self._recent])
        moved = np.add.reduce(features[-half:] - features[:half]) / half
        return max(1 - _STIR / (float(moved @ moved) + _STIR), _LEAST_NOVELTY)

    def _travel(self, now: Sighting, upward: float | None, rooted: bool) -> Travel:
        """Along the floor, the slope of a straight line through the recent places."""
        if len(self._recent) == 1 or now.camera_moves:
            return Travel()
        middle = sum(moment.time for moment in self._recent) / len(self._recent)
        spread = sum((moment.time - middle) ** 2 for moment in self._recent)
        slope = sum((moment.time - middle) * moment.place for moment in self._recent) / spread
        velocity = slope / cmath.rect(1, now.azimuth)
        receding = sum((moment.time - middle) * moment.spot for moment in self._recent) / spread
        # To a camera that looks down on them, people rise as they go away.
        lifted = receding * math.tan(now.pitch - math.atan(now.elevation))
        # A silhouette that the picture's edge cuts tells only which way it is going.
        doubt = _SPEED_DOUBT**2 * (1 + abs(velocity) ** 2 / 4 if now.framed else 10)
        depth_error = _DEPTH_ERROR * now.range * (1 if now.framing == WHOLE else 5)
        rise_doubt = _RISE_DOUBT**2 * (1 + abs(velocity) ** 2 + ((upward or 0) / 0.5) ** 2)
        return Travel(
            velocity.imag,
            -velocity.real,
            (upward or 0.0) - lifted,
            1 / (doubt + _SIDEWAYS_ERROR**2 / spread),
            now.framed / (doubt + depth_error**2 / spread),
            (upward is not None and now.framing == WHOLE) / rise_doubt,
            0.0 if rooted else -receding,
        )
