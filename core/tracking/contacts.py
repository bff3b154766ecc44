"""Where the feet are, and which of them are on the ground.

The outline fit moves a foot about by more than a slow step does, so it cannot tell. The GP's own motion is
clean: a foot is planted if it is still there, and near the floor in the fitted scene.

A place on the floor is the complex number z + i x, so a turn is a product with exp(i heading).
"""

import cmath

import numpy as np

from core.body import motion
from core.body.legs import foot_of, raise_toes
from core.body.quaternions import rotated
from core.body.skeleton import ANKLE_HEIGHT, POSE_SIZE, TOE_HEIGHT
from core.jit import inline, kernel
from core.tracking.body_image import CLEARANCE, HEADING, X, Z

FOOT = np.dtype(
    [
        ("ankle", complex),
        ("to_toe", complex),
        ("yaw", float),
        ("on_toe", float),  # From 0 to 1, as is the next.
        ("planted", float),
        ("gap", float),  # Of its sole above the lower sole.
    ]
)
_STILL = 0.1  # Metres a second, as is the next.
_STIRRING = 0.3
_LOW = 0.05  # Metres.
_FLAT = 0.35  # Radians of tilt within which a planted foot is drawn toward level,
_ROLLED = 0.08  # and beyond which it stands on its toes.
_INSTANT = 0.01  # Seconds.


@inline
def fading(value: float, full: float, none: float) -> float:
    """One up to `full`, and smoothly down to zero at `none`."""
    share = min(max((none - value) / (none - full), 0.0), 1.0)
    return share * share * (3 - 2 * share)


@inline
def travel_of(frame: np.ndarray) -> complex:
    return complex(frame[motion.SPEED_FRONT], frame[motion.SPEED_LEFT])


@inline
def _on_floor(vector: tuple) -> complex:
    return complex(vector[2], vector[0])


@inline
def _sole(leg: tuple) -> float:
    return leg[0][1] + min(-ANKLE_HEIGHT, leg[1][1] - TOE_HEIGHT)


@inline
def _toes_down(leg: tuple) -> float:
    return -rotated(leg[2], (0.0, 0.0, 1.0))[1]


@kernel
def _stillness(frame: np.ndarray, soon: np.ndarray, side: int) -> float:
    now, then = foot_of(frame, 0.0, side), foot_of(soon, _INSTANT * frame[motion.TURN_RATE], side)
    heel = travel_of(frame) + (_on_floor(then[0]) - _on_floor(now[0])) / _INSTANT
    toe = heel + (_on_floor(then[1]) - _on_floor(now[1])) / _INSTANT
    return fading(min(abs(heel), abs(toe)), _STILL, _STIRRING)


@kernel
def settle_feet(scene: np.ndarray, frame: np.ndarray, grip: float, feet: np.ndarray) -> None:
    """Fill feet (2,) of FOOT, from a scene and the GP's frame. In the scene, lay planted feet flat."""
    soon = np.empty(POSE_SIZE)
    for i in range(POSE_SIZE):
        soon[i] = frame[i] + _INSTANT * frame[POSE_SIZE + i]
    legs = foot_of(scene, scene[HEADING], 0), foot_of(scene, scene[HEADING], 1)
    floor = min(_sole(legs[0]), _sole(legs[1])) - scene[CLEARANCE]
    for side in range(2):
        planted = grip * _stillness(frame, soon, side) * fading(_sole(legs[side]) - floor, _LOW, 2 * _LOW)
        feet[side]["planted"], tilt = planted, _toes_down(legs[side])
        raise_toes(scene, side, planted * tilt * fading(abs(tilt), 0.0, _FLAT))
    scene[CLEARANCE] *= 1 - max(feet[0]["planted"], feet[1]["planted"])

    legs = foot_of(scene, scene[HEADING], 0), foot_of(scene, scene[HEADING], 1)
    for side in range(2):
        (ankle, to_toe, turned), foot = legs[side], feet[side]
        foot["ankle"], foot["to_toe"] = complex(scene[Z], scene[X]) + _on_floor(ankle), _on_floor(to_toe)
        foot["yaw"] = cmath.phase(-1j * _on_floor(rotated(turned, (1.0, 0.0, 0.0))))
        foot["on_toe"] = 1 - fading(_toes_down(legs[side]), 0.0, _ROLLED)
        foot["gap"] = max(_sole(legs[side]) - _sole(legs[1 - side]), 0.0)
