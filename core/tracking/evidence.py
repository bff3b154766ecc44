"""What one frame tells the belief: the silhouette's shape, how that changes, and where it is going."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.body.motion import RATE
from core.jit import inline, kernel
from core.tracking.flight import Flight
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
    pace: the speed along the floor, as far as it has lasted. flight: metres that a jump has risen.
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
    flight: float = 0.0

    @property
    def stationary(self) -> bool:
        known = self.travel.sideways_precision > 0.5 / _SPEED_DOUBT**2
        return self.rooted and known and math.hypot(self.travel.sideways, self.travel.nearer) < _RESTING


# The columns of a remembered moment: its place on the floor, the range that the feet keep, and what changes.
_TIME, _AHEAD, _RIGHT, _SPOT, _ELEVATION, _FEATURES = range(6)


class _Trend(NamedTuple):
    """Of the recent moments: the last step's seconds, and straight lines through the places and the spots.

    `spread` is the sum of squares of their times. `lift` is the change of elevation, or NaN at first.
    """

    since: float
    spread: float
    velocity: complex
    receding: float
    lift: float
    novelty: float


class Witness:
    """Remembers the last moments, to turn a sighting into evidence."""

    def __init__(self, first: Sighting) -> None:
        self._recent, self._kind = (
            np.empty((0, _FEATURES + len(first.features))),
            (first.framing, first.framed),
        )
        self._stature, self._flight, self._course = Stature(first), Flight(), 0j
        self._home, self._travelled = cmath.rect(first.range, first.azimuth), -math.inf

    def testify(self, now: Sighting) -> Evidence:
        distance, centre = self._stature.update(now)
        if self._kind != (now.framing, now.framed):
            self._recent, self._kind = self._recent[:0], (now.framing, now.framed)
        seen = cmath.rect(now.range, now.azimuth)
        moment = (float(now.time), seen.real, seen.imag, distance, now.elevation)
        self._recent, shape, *rest = _remember(self._recent, moment, now.features)
        trend = _Trend(*rest)
        parts = 0 if not now.framed else 1 if math.isnan(trend.lift) else 2

        place = cmath.rect(distance, now.azimuth)
        strayed = (place - self._home) / cmath.rect(1, now.azimuth)
        if math.hypot(strayed.imag, strayed.real * (now.framing == WHOLE) / (1 + distance / 10)) > _ROOM:
            self._home, self._travelled = place, now.time
        rested, novelty = now.time - self._travelled, trend.novelty
        upward = trend.lift * distance * RATE / CHANGE_FRAMES if parts == 2 else None
        # To a camera that looks down on them, people rise as they go away.
        lifted = trend.receding * math.tan(now.pitch - math.atan(now.elevation))
        travel = _travel(now, trend, upward, lifted, rested > _PAUSE)
        velocity = complex(travel.sideways, travel.nearer_on_the_spot)
        self._course += (velocity - self._course) * (1 - math.exp(-trend.since / _LASTING))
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
            self._flight.update(now, distance, lifted),
        )


@kernel
def _remember(earlier: np.ndarray, moment: tuple, features: np.ndarray) -> tuple:
    """The recent moments with a new one, the evidence's shape, and the fields of a _Trend."""
    first, time = 0, moment[_TIME]
    while first + 1 < len(earlier) and time - earlier[first + 1, _TIME] > (TRAVEL_FRAMES - 0.1) / RATE:
        first += 1
    recent = np.empty((len(earlier) - first + 1, earlier.shape[1]))
    for column in range(recent.shape[1]):
        for row in range(len(recent) - 1):
            recent[row, column] = earlier[first + row, column]
        recent[-1, column] = moment[column] if column < _FEATURES else features[column - _FEATURES]
    change, known = _change(recent)
    shape = np.empty(2 * len(features), np.float32)
    for i in range(len(features)):
        shape[i], shape[len(features) + i] = features[i], change[_FEATURES + i]
    since, (spread, velocity, receding) = time - recent[max(len(recent) - 2, 0), _TIME], _slopes(recent)
    lift = change[_ELEVATION] if known else np.nan
    return recent, shape, since, spread, velocity, receding, lift, _novelty(recent)


@inline
def _change(recent: np.ndarray) -> tuple:
    """Of each column over CHANGE_FRAMES, and whether the moments go back that far."""
    change, then = np.zeros(recent.shape[1]), recent[-1, _TIME] - CHANGE_FRAMES / RATE
    for row in range(len(recent) - 2, -1, -1):
        if recent[row, _TIME] <= then + 1e-3:
            share = (then - recent[row, _TIME]) / (recent[row + 1, _TIME] - recent[row, _TIME])
            for i in range(len(change)):
                change[i] = recent[-1, i] - (recent[row, i] + share * (recent[row + 1, i] - recent[row, i]))
            return change, True
    return change, False


@inline
def _slopes(recent: np.ndarray) -> tuple:
    middle, spread, velocity, receding = 0.0, 0.0, 0j, 0.0
    for row in range(len(recent)):
        middle += recent[row, _TIME] / len(recent)
    for row in range(len(recent) if len(recent) > 1 else 0):
        offset = recent[row, _TIME] - middle
        spread, receding = spread + offset**2, receding + offset * recent[row, _SPOT]
        velocity += offset * complex(recent[row, _AHEAD], recent[row, _RIGHT])
    scale = 1 / spread if spread else 0.0
    return spread, velocity * scale, receding * scale


@inline
def _novelty(recent: np.ndarray) -> float:
    half, stir = len(recent) // 2, 0.0
    for column in range(_FEATURES, min(_FEATURES + _TELLING, recent.shape[1])):
        moved = 0.0
        for row in range(half):
            moved += (recent[len(recent) - half + row, column] - recent[row, column]) / half
        stir += moved**2
    return max(1 - _STIR / (stir + _STIR), _LEAST_NOVELTY) if half else 1.0


def _travel(now: Sighting, trend: _Trend, upward: float | None, lifted: float, rooted: bool) -> Travel:
    if not trend.spread or now.camera_moves:
        return Travel()
    spread, receding, velocity = trend.spread, trend.receding, trend.velocity / cmath.rect(1, now.azimuth)
    # A silhouette that the picture's edge cuts tells only which way it is going.
    doubt = _SPEED_DOUBT**2 * (1 + abs(velocity) ** 2 / 4 if now.framed else 10)
    depth_error = _DEPTH_ERROR * now.range * (1 if now.framing == WHOLE else 5)
    rise_doubt = _RISE_DOUBT**2 * (1 + abs(velocity) ** 2 + (upward or 0) ** 2)
    crouching = velocity.real - receding  # Size says that the person is going away, and the feet do not.
    return Travel(
        velocity.imag,
        -velocity.real,
        (upward or 0.0) - lifted,
        1 / (doubt + _SIDEWAYS_ERROR**2 / spread),
        now.framed / (doubt + depth_error**2 / spread + crouching**2),
        (upward is not None and now.framing == WHOLE) / rise_doubt,
        0.0 if rooted else -receding,
    )
