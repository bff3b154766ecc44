"""Feet that are on the ground stay put and on the floor.

A planted foot keeps its place, whatever the outline fit does. The pelvis makes up part of the difference
along the line of sight, where the picture says least, and the leg reaches for the rest. With look-ahead the
same is done backward in time too and the two are averaged, so that a foot stands amid its sightings.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from core.body.legs import move_foot
from core.body.motion import RATE
from core.jit import inline, kernel
from core.tracking.body_image import HEADING, X, Z
from core.tracking.contacts import FOOT, fading, settle_feet, travel_of

_FOLLOW = 0.12  # Seconds in which the pelvis gives way to the planted feet,
_RETURN = 0.1  # in which it returns to where it is seen, unless both are planted,
_RELEASE = 0.08  # in which a lifted foot does,
_SETTLE = 0.45  # in which a foot takes hold even though it is seen to move,
_CREEP = 1.0  # and in which a foot that is strained yields.
_SEEN_STILL = 0.55  # Metres a second, below which a foot takes hold sooner.
_EASY = 0.04  # Metres that a leg may reach for good,
_STRAINED = 0.08  # and before its foot lets go.
_TWIST = 6.0  # Radians of a foot's yaw that count as a metre of that.
_LEEWAY = 0.15  # Metres that the pelvis may be moved.
_SLIP_MEMORY = 0.8  # Seconds.

_STANCE = np.dtype(
    [
        ("time", float),
        ("place", complex),
        ("travel", complex),  # The GP's velocity.
        ("slip", complex),  # By how much the velocity that is seen has lately differed from that.
        ("age", float),
        ("holds", float, 2),  # From 0 to 1 for each foot.
        ("farther", float),  # What is added to the pelvis' range, and to each foot's place and yaw.
        ("shifts", complex, 2),
        ("twists", float, 2),
    ]
)


class Footing:
    """Give it frames in order. A call may start again at any frame of the last call, as a smoother does."""

    def __init__(self) -> None:
        self._stances, self._feet = np.zeros(1, _STANCE), np.zeros((1, 2), FOOT)
        self._stances["time"] = -np.inf

    def __call__(self, seen: Sequence[tuple[float, np.ndarray, np.ndarray, bool]]) -> np.ndarray:
        """Scenes (T, SCENE_SIZE), for each frame's time, scene, GP frame, and whether its legs are seen."""
        times, scenes, frames, in_view = map(np.array, zip(*seen, strict=True))
        self._stances, self._feet = _plant(times, scenes, frames, in_view, self._stances, self._feet)
        return scenes


@kernel
def _plant(
    times: np.ndarray,
    scenes: np.ndarray,
    frames: np.ndarray,
    in_view: np.ndarray,
    earlier: np.ndarray,
    earlier_feet: np.ndarray,
) -> tuple:
    """Changes the scenes in place. Returns the stances and feet, from the frame before the first on."""
    last, count = len(earlier) - 1, len(times)
    while last > 0 and earlier[last]["time"] >= times[0]:
        last -= 1
    stances, feet = np.zeros(count + 1, _STANCE), np.zeros((count + 1, 2), FOOT)
    stances[0], feet[0, 0], feet[0, 1] = earlier[last], earlier_feet[last, 0], earlier_feet[last, 1]
    for t in range(count):
        stance, scene = stances[t + 1], scenes[t]
        stance["time"], stance["place"] = times[t], complex(scene[Z], scene[X])
        stance["travel"] = travel_of(frames[t]) * cmath.exp(1j * scene[HEADING])
        settle_feet(scene, frames[t], in_view[t] * _grip(stances[t], stance), feet[t + 1])
        _hold(stances[t], feet[t], stance, feet[t + 1])
    backward = stances.copy()
    if count > 1:
        _start(backward[count], feet[count])
    for t in range(count - 1, 0, -1):
        _hold(backward[t + 1], feet[t + 1], backward[t], feet[t])
    for t in range(count):
        _bend_legs(scenes[t], feet[t + 1], stances[t + 1], backward[t + 1])
    return stances, feet


@inline
def _share(seconds: float, span: float) -> float:
    return 1 - math.exp(-seconds / span)


@inline
def _within(value: complex, limit: float) -> complex:
    return value * (limit / max(abs(value), limit))


@inline
def _eased(strain: complex, seconds: float) -> complex:
    """So that a foot which has truly been shuffled aside gets there."""
    return _within(strain + (_within(strain, _EASY) - strain) * _share(seconds, _CREEP), _STRAINED)


@inline
def _outward(stance: np.void) -> complex:
    return stance["place"] / max(abs(stance["place"]), 1e-6)


@inline
def _is_leap(last: np.void, stance: np.void) -> bool:
    seconds = abs(stance["time"] - last["time"])
    return not 0 < seconds < 0.25 or abs(stance["place"] - last["place"]) > 0.3 + 5 * seconds


@kernel
def _grip(last: np.void, stance: np.void) -> float:
    """From 1 down to 0 on a treadmill or before a moving camera, where a planted foot does move."""
    if not _is_leap(last, stance):
        seconds = stance["time"] - last["time"]
        slip = (stance["place"] - last["place"]) / seconds - (stance["travel"] + last["travel"]) / 2
        stance["age"] = last["age"] + seconds
        memory = min(stance["age"] + 0.3, _SLIP_MEMORY)
        stance["slip"] = last["slip"] + (slip - last["slip"]) * _share(seconds, memory)
    speed = abs(stance["travel"])
    return fading(abs(stance["slip"]), max(0.3, 0.45 * speed), max(0.45, 0.7 * speed))


@kernel
def _start(stance: np.void, feet: np.ndarray) -> None:
    stance["farther"] = 0.0
    for side in range(2):
        stance["shifts"][side], stance["twists"][side] = 0, 0
        stance["holds"][side] = feet[side]["planted"]


@kernel
def _hold(last: np.void, last_feet: np.ndarray, stance: np.void, feet: np.ndarray) -> None:
    """One step, forward or backward in time."""
    if _is_leap(last, stance):
        _start(stance, feet)
        return
    seconds, outward, holds = abs(stance["time"] - last["time"]), _outward(stance), stance["holds"]
    for side in range(2):
        speed = abs(feet[side]["ankle"] - last_feet[side]["ankle"]) / seconds
        firmer = seconds * (1 / _SETTLE + RATE * fading(speed, 0.0, _SEEN_STILL))
        holds[side] = min(feet[side]["planted"], last["holds"][side] + firmer)
    farther, strain = last["farther"] * (1 - (1 - holds[0] * holds[1]) * _share(seconds, _RETURN)), 0.0

    for side in range(2):
        foot, before, hold, was = feet[side], last_feet[side], holds[side], last["twists"][side]
        turn = cmath.phase(cmath.exp(1j * (foot["yaw"] - before["yaw"])))
        twist = (was - hold * turn) * (1 - (1 - hold) * _share(seconds, _RELEASE))
        stance["twists"][side] = twist = _TWIST * _eased(twist / _TWIST + 0j, seconds).real
        rolled = foot["to_toe"] * cmath.exp(1j * twist) - before["to_toe"] * cmath.exp(1j * was)
        slid = foot["ankle"] - before["ankle"] + (foot["on_toe"] + before["on_toe"]) / 2 * rolled
        free = (last["shifts"][side] - last["farther"] * _outward(last)) * (1 - _share(seconds, _RELEASE))
        held = last["shifts"][side] - slid - farther * outward
        stance["shifts"][side] = free + hold * (held - free)  # About the pelvis, until the end of this step.
        strain += hold * (stance["shifts"][side] / outward).real

    given = strain / max(holds[0] + holds[1], 1.0) * _share(seconds, _FOLLOW)
    stance["farther"] = min(max(farther + given, -_LEEWAY), _LEEWAY)
    for side in range(2):
        reach = stance["shifts"][side] - holds[side] * (stance["farther"] - farther) * outward
        stance["shifts"][side] = stance["farther"] * outward + _eased(reach, seconds)
        if abs(reach) > _STRAINED:  # It was planted in the wrong place.
            holds[side] = 0


@kernel
def _bend_legs(scene: np.ndarray, feet: np.ndarray, forward: np.void, backward: np.void) -> None:
    moved = (forward["farther"] + backward["farther"]) / 2 * _outward(forward)
    scene[X], scene[Z] = scene[X] + moved.imag, scene[Z] + moved.real
    for side in range(2):
        shift = (forward["shifts"][side] + backward["shifts"][side]) / 2 - moved
        drop = feet[side]["gap"] * (forward["holds"][side] + backward["holds"][side]) / 2
        twist = (forward["twists"][side] + backward["twists"][side]) / 2
        move_foot(scene, scene[HEADING], side, (shift.imag, -drop, shift.real), twist)
