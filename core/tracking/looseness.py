"""How freely each correction may move, in the situation that a frame shows."""

import math

import numpy as np

from core.body.skeleton import both
from core.jit import kernel
from core.tracking import corrections as fix
from core.tracking.corrections import SDS, SECONDS

_WANDER = 0.02  # Metres of random walk in a second, beyond what the velocity explains.
# From the side the outline shows how far each joint of a leg bends, so those may stray further.
_SIDE_ON = sum(
    gain * np.isin(fix.ABSORBS, 3 * np.array(both(part)))
    for part, gain in (("hip", 2.0), ("knee", 5.4), ("ankle", 2.0))
)
_LEFT_KNEE, _RIGHT_KNEE = (3 * knee for knee in both("knee"))
# On straight legs a crouch would soak up every error in their length, so it is free only once they bend.
_STRAIGHT, _CROUCHING = 0.5, 1.0  # Radians.
_SWEEP, _SWEEP_IN_DEPTH, _SHAKE, _TILTING = 1.0, 0.5, 0.1, 10.0  # A moving camera's m/s, m/s, m, and seconds.
_UNSEEN_LEGS, _UNSEEN_SECONDS = 0.3, 5.0  # Metres by which they may hold the body higher or lower.


@kernel
def looseness(pose: np.ndarray, view: float, legs_cut: bool, camera_moves: bool, flight: float) -> tuple:
    """Each correction's standard deviation and seconds. For the place, the former is a second's wandering."""
    sds, seconds = SDS * (1 + _SIDE_ON * math.sin(view) ** 8), SECONDS.copy()
    bent = (min(pose[_LEFT_KNEE], pose[_RIGHT_KNEE]) - _STRAIGHT) / (_CROUCHING - _STRAIGHT)
    sds[fix.CROUCH] *= min(max(bent, 0.02), 1.0)
    sds[fix.X] = sds[fix.Z] = _SHAKE if camera_moves else _WANDER
    if camera_moves:
        sds[fix.DRIFT_X], sds[fix.DRIFT_Z] = _SWEEP, _SWEEP_IN_DEPTH
        seconds[fix.PITCH] = seconds[fix.ROLL] = _TILTING
    sds[fix.CLEARANCE] += flight  # The GP's jump may be far lower.
    if legs_cut:
        sds[fix.CLEARANCE], seconds[fix.CLEARANCE] = _UNSEEN_LEGS, _UNSEEN_SECONDS
    return sds, seconds
