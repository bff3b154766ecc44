"""Placing the GP's pose in the room and bending it to the outline, with an extended Kalman filter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.body import motion
from core.body.kinematics import articulate, lowest_sole
from core.body.skeleton import OFFSETS, POSE_SIZE, pose_of
from core.jit import inline, kernel
from core.matrices import add_product, inverse, padded, times
from core.tracking import body_image
from core.tracking import corrections as fix
from core.tracking.body_image import SCENE_SIZE, body_discs
from core.tracking.looseness import looseness
from core.tracking.mounting import heed_mount
from core.tracking.outline_match import match_outline
from core.tracking.senses import CUT_OFF
from core.tracking.sighting import USUAL_CAMERA_HEIGHT, Sighting

_POINT_SD = 0.05  # Metres. Far more than an edge's noise, since neighbours and frames share their errors.
_REACH = 0.06  # Metres: the scale of the robust cost.
_FIRST_REACHES = (0.2, 0.12, 0.07, 0.05)
_ABSORBED = (
    0.85  # The share of a small jolt in an unsmoothed pose that is held back, as a passing correction.
)
_HEEDED = 0.45  # Radians, over the whole pose, at which only half as much is.
_LEAP = 1.2  # Beyond this, a jolt is a change of hypothesis.
_LEAP_SD = 0.1  # Metres that the pelvis may then move.
_LOST = 0.3  # With less of the outline explained, the fit starts again.
_ASTRAY = 0.16  # As it does this far, in log range, from where the silhouette's size puts the person,
_PATIENCE = 0.2  # on average over so many seconds.

# Knees and elbows bend one way only: the sign that each entry of a pose must not go against.
_HINGES = pose_of(left_knee=(1, 0, 0), right_knee=(1, 0, 0), left_elbow=(0, -1, 0), right_elbow=(0, 1, 0))
_SIZE = len(fix.SDS)
_BASIS = padded(fix.BASIS, 64, np.float32)  # Single precision halves the largest products.
_HELD = 1e-14  # Added to each variance, because that of a calibrated tilt is zero.
_DRIVERS = (fix.DRIFT_X, fix.DRIFT_Z, fix.PACE, fix.HEADING)  # What moves the pelvis over the floor.


@dataclass(frozen=True, eq=False)
class Fit:
    """The filter after one frame, in which the GP gave `frame` and `heading`.

    The outline added `information` to the state's precision and `pull` to its gradient. `link` (N + 8,) is
    the transition from the fit before: its diagonal, then the rows of x and z in the columns of _DRIVERS. It
    is zero at a fresh start. `anchored` says that the whole person has been in view since that start.
    `astray` is the recent log ratio of the fit's range to what the silhouette's size says.
    """

    time: float
    frame: np.ndarray
    heading: float
    link: np.ndarray
    anchored: bool
    astray: float
    state: np.ndarray
    covariance: np.ndarray
    information: np.ndarray
    pull: np.ndarray
    explained: float


def refine(
    last: Fit | None, frame: np.ndarray, heading: float, sighting: Sighting, causal: bool, flight: float = 0.0
) -> Fit:
    astray = _astray(last, sighting) if last else 0.0
    if (
        last is None
        or last.explained < _LOST
        or abs(astray) > _ASTRAY
        or (sighting.whole and not last.anchored)
    ):
        return _start(frame, heading, sighting)
    heading = last.heading + math.remainder(heading - last.heading, math.tau)
    seconds, legs_cut, state = sighting.time - last.time, sighting.framing == CUT_OFF, last.state
    if legs_cut:  # A change of mind about legs that are out of view must not move the body that is in it.
        state = state.copy()
        state[fix.CLEARANCE] += _pelvis_height(last.frame) - _pelvis_height(frame)
    loose = looseness(frame, heading + sighting.azimuth, legs_cut, sighting.camera_moves, flight)
    state, covariance, link = _predict(
        state, last.covariance, last.frame, frame, last.heading, heading, seconds, _ABSORBED * causal, *loose
    )
    heed_mount(sighting.mount, state, covariance, starting=False)
    weight = min(seconds * motion.RATE, 1.0)  # Faster cameras see no more in a second.
    found = _correct(
        frame, heading, state, state, covariance, sighting.outline, sighting.bounds, _REACH, weight
    )
    return Fit(sighting.time, frame, heading, link, last.anchored, astray, *found)


def smooth(fits: Sequence[Fit]) -> list[np.ndarray]:
    """Each fit's scene, given the later ones too. The Bryson-Frazier smoother, which inverts nothing."""
    scenes, adjoint = [], np.zeros(_SIZE)
    for fit in reversed(fits):
        state, adjoint = _look_back(fit.state, fit.covariance, fit.information, fit.pull, fit.link, adjoint)
        scenes.append(_scene(fit.frame, fit.heading, state))
    return scenes[::-1]


def _astray(last: Fit, sighting: Sighting) -> float:
    ratio = math.log(math.hypot(last.state[fix.X], last.state[fix.Z]) / sighting.range) * sighting.framed
    if ratio < 0 or not sighting.whole:
        ratio /= 2  # A crouch looks further away than it is, and a cut-off body's size is a rough guess.
    return ratio + (last.astray - ratio) * math.exp((last.time - sighting.time) / _PATIENCE)


def _start(frame: np.ndarray, heading: float, sighting: Sighting) -> Fit:
    sds = looseness(frame, heading + sighting.azimuth, False, False, 0.0)[0]
    sds[[fix.X, fix.Z]] = fix.SDS[[fix.X, fix.Z]]
    guess, covariance = np.zeros(_SIZE), np.diag(sds**2)
    guess[fix.X] = sighting.range * math.sin(sighting.azimuth)
    guess[fix.Z] = -sighting.range * math.cos(sighting.azimuth)
    guess[fix.CAMERA_HEIGHT], guess[fix.PITCH] = USUAL_CAMERA_HEIGHT, sighting.pitch
    heed_mount(sighting.mount, guess, covariance, starting=True)
    state = guess
    for reach in _FIRST_REACHES:
        found = _correct(
            frame, heading, guess, state, covariance, sighting.outline, sighting.bounds, reach, 1.0
        )
        state = found[0]
    return Fit(sighting.time, frame, heading, np.zeros(_SIZE + 8), sighting.whole, 0.0, *found)


@kernel
def _scene(frame: np.ndarray, heading: float, state: np.ndarray) -> np.ndarray:
    scene = times(fix.BASIS, state)
    for i in range(POSE_SIZE):
        scene[i] += frame[i]
        if scene[i] * _HINGES[i] < 0:
            scene[i] = 0
    scene[body_image.HEADING] += heading
    scene[body_image.CLEARANCE] += max(frame[motion.CLEARANCE], 0.0)
    return scene


@kernel
def _pelvis_height(frame: np.ndarray) -> float:
    return max(frame[motion.CLEARANCE], 0.0) - lowest_sole(articulate(frame, 0.0, OFFSETS)[0])[1]


@inline
def _driving(link: np.ndarray, axis: int, k: int) -> float:
    return link[_SIZE + 4 * axis + k]


@kernel
def _predict(
    state: np.ndarray,
    covariance: np.ndarray,
    last_frame: np.ndarray,
    frame: np.ndarray,
    last_heading: float,
    heading: float,
    seconds: float,
    absorb: float,
    sds: np.ndarray,
    lives: np.ndarray,
) -> tuple:
    moved, jolt = seconds * (frame + last_frame) / 2, np.zeros(SCENE_SIZE)
    for i in range(POSE_SIZE):
        jolt[i] = frame[i] - last_frame[i] - moved[POSE_SIZE + i]
    jolt[body_image.HEADING] = heading - last_heading - moved[motion.TURN_RATE]
    square = times(jolt.reshape(1, SCENE_SIZE), jolt)[0]
    leap, absorbed = square > _LEAP**2, absorb / (1 + square / _HEEDED**2)

    link, noise, state = np.zeros(_SIZE + 8), np.empty(_SIZE), state.copy()
    for i in range(_SIZE):
        decay = 0.0 if leap and lives[i] < 0.5 else np.exp(-seconds / lives[i])
        noise[i] = sds[i] ** 2 * (1 - decay**2)
        link[i] = (
            1.0 if i in (fix.CAMERA_HEIGHT, fix.PITCH) else decay
        )  # These two have no mean to revert to.
        state[i] = link[i] * (state[i] - (absorbed * jolt[fix.ABSORBS[i]] if fix.ABSORBS[i] >= 0 else 0.0))
    noise[fix.X] = noise[fix.Z] = _LEAP_SD**2 if leap else sds[fix.X] ** 2 * seconds

    course, pace = heading + state[fix.HEADING] - moved[motion.TURN_RATE] / 2, 1 + state[fix.PACE]
    left, front = moved[motion.SPEED_LEFT], moved[motion.SPEED_FRONT]
    x, z = left * np.cos(course) + front * np.sin(course), front * np.cos(course) - left * np.sin(course)
    state[fix.X] += pace * x + seconds * state[fix.DRIFT_X]
    state[fix.Z] += pace * z + seconds * state[fix.DRIFT_Z]
    steer = pace * link[fix.HEADING]
    drift, stride = seconds * link[fix.DRIFT_X], link[fix.PACE]
    for k, slope in enumerate((drift, 0.0, stride * x, steer * z, 0.0, drift, stride * z, -steer * x)):
        link[_SIZE + k] = slope

    for _ in range(2):  # F P F', as (F (F P)')'.
        carried = np.empty((_SIZE, _SIZE))
        for i in range(_SIZE):
            for j in range(_SIZE):
                carried[j, i] = link[i] * covariance[i, j]
        for axis in range(2):
            for k, driver in enumerate(_DRIVERS):
                for j in range(_SIZE):
                    carried[j, axis] += _driving(link, axis, k) * covariance[driver, j]
        covariance = carried
    for i in range(_SIZE):
        covariance[i, i] += noise[i]
    return state, covariance, link


@kernel
def _correct(
    frame: np.ndarray,
    heading: float,
    predicted: np.ndarray,
    around: np.ndarray,
    covariance: np.ndarray,
    outline: np.ndarray,
    bounds: tuple,
    reach: float,
    weight: float,
) -> tuple:
    """The measurement update, linearised at `around`: state, covariance, information, pull, explained."""
    discs, by_scene, depth = body_discs(_scene(frame, heading, around))
    curvature, by_discs, explained = match_outline(outline, discs, bounds, depth, reach)
    jacobian = np.zeros((discs.size, _BASIS.shape[1]), np.float32)
    add_product(jacobian, by_scene.reshape(discs.size, SCENE_SIZE), _BASIS)
    bent, single = np.zeros_like(jacobian), np.zeros((_SIZE, _BASIS.shape[1]), np.float32)
    add_product(bent, curvature, jacobian)
    across = np.empty((_SIZE, discs.size), np.float32)
    for k in range(discs.size):
        bent[k, _SIZE] = by_discs[k]  # The pull rides in a spare column.
        for i in range(_SIZE):
            across[i, k] = jacobian[k, i]
    add_product(single, across, bent)

    trust, information, prior = weight * depth / _POINT_SD**2, np.empty((_SIZE, _SIZE)), covariance.copy()
    for i in range(_SIZE):
        prior[i, i] += _HELD
    precision, pull = inverse(prior), np.empty(_SIZE)
    for i in range(_SIZE):
        pull[i] = around[i] - predicted[i]
        for j in range(_SIZE):
            information[i, j] = trust * depth * (single[i, j] + single[j, i]) / 2
            precision[i, j] += information[i, j]
    pull, posterior = times(information, pull), inverse(precision)
    for i in range(_SIZE):
        pull[i] += trust * single[i, _SIZE]
    state = times(posterior, pull)
    for i in range(_SIZE):
        state[i] += predicted[i]
    return state, posterior, information, pull, explained


@kernel
def _look_back(
    state: np.ndarray,
    covariance: np.ndarray,
    information: np.ndarray,
    pull: np.ndarray,
    link: np.ndarray,
    adjoint: np.ndarray,
) -> tuple:
    """The smoothed state, and the adjoint for the frame before."""
    total = pull + adjoint
    total -= times(information, times(covariance, total))
    earlier = link[:_SIZE] * total
    for axis in range(2):
        for k, driver in enumerate(_DRIVERS):
            earlier[driver] += _driving(link, axis, k) * total[axis]
    return state + times(covariance, adjoint), earlier
