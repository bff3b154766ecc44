"""One leg's kinematics, forward and inverse. Side 0 is the left; positions are about the pelvis."""

import math

import numpy as np

from core.body.quaternions import about, between, inverse, product, rotated, rotation_vector
from core.body.skeleton import INDEX, OFFSETS
from core.jit import inline, kernel

# The right joint follows the left one.
_HIP, _KNEE, _ANKLE, _TOE = (INDEX[f"left_{part}"] for part in ("hip", "knee", "ankle", "toe"))
_THIGH, _SHANK = -OFFSETS[_KNEE, 1], -OFFSETS[_ANKLE, 1]
_STIFFNESS = (
    0.15  # Metres a radian. A straighter knee than gives this would have to snap to change its reach.
)


@inline
def _joint(pose: np.ndarray, joint: int) -> tuple:
    return about(pose[3 * joint], pose[3 * joint + 1], pose[3 * joint + 2])


@inline
def _set_joint(pose: np.ndarray, joint: int, turned: tuple) -> None:
    pose[3 * joint], pose[3 * joint + 1], pose[3 * joint + 2] = rotation_vector(turned)


@inline
def _bone(turned: tuple, joint: int) -> tuple:
    return rotated(turned, (OFFSETS[joint, 0], OFFSETS[joint, 1], OFFSETS[joint, 2]))


@inline
def _reach(thigh: tuple, knee: tuple, side: int) -> tuple:
    upper, lower = _bone(thigh, _KNEE + side), _bone(product(thigh, knee), _ANKLE + side)
    return upper[0] + lower[0], upper[1] + lower[1], upper[2] + lower[2]


@kernel
def foot_of(pose: np.ndarray, heading: float, side: int) -> tuple:
    """The ankle, the bone from there to the toe, and the foot's rotation in the world."""
    pelvis = product(about(0.0, heading, 0.0), _joint(pose, 0))
    thigh, knee = product(pelvis, _joint(pose, _HIP + side)), _joint(pose, _KNEE + side)
    hip, reach = _bone(pelvis, _HIP + side), _reach(thigh, knee, side)
    foot = product(product(thigh, knee), _joint(pose, _ANKLE + side))
    return (hip[0] + reach[0], hip[1] + reach[1], hip[2] + reach[2]), _bone(foot, _TOE + side), foot


@kernel
def move_foot(pose: np.ndarray, heading: float, side: int, shift: tuple, twist: float) -> None:
    """In place: turn the foot about Y, and shift it, exactly along the floor and as it can up or down."""
    foot = product(about(0.0, twist, 0.0), foot_of(pose, heading, side)[2])
    pelvis = product(about(0.0, heading, 0.0), _joint(pose, 0))
    thigh = product(pelvis, _joint(pose, _HIP + side))
    x, y, z = _reach(thigh, _joint(pose, _KNEE + side), side)
    length = math.sqrt(x * x + y * y + z * z)
    x, y, z = x + shift[0], y + shift[1], z + shift[2]

    flexion = pose[3 * (_KNEE + side)]
    lever = _THIGH * _SHANK * math.sin(flexion) / length
    bend = (length - math.sqrt(x * x + y * y + z * z)) * lever / (lever**2 + _STIFFNESS**2)
    pose[3 * (_KNEE + side)] = max(flexion + bend, min(flexion, 0.0))
    knee = _joint(pose, _KNEE + side)

    reach = _reach(thigh, knee, side)
    drop = reach[0] ** 2 + reach[1] ** 2 + reach[2] ** 2 - x * x - z * z
    if y < -0.5 * length:  # A leg that lies along the floor would have to swing far for very little.
        y = -math.sqrt(max(drop, 0.0))
    thigh = product(between(reach, (x, y, z)), thigh)
    _set_joint(pose, _HIP + side, product(inverse(pelvis), thigh))
    _set_joint(pose, _ANKLE + side, product(inverse(product(thigh, knee)), foot))


@kernel
def raise_toes(pose: np.ndarray, side: int, angle: float) -> None:
    _set_joint(pose, _ANKLE + side, product(_joint(pose, _ANKLE + side), about(-angle, 0.0, 0.0)))
