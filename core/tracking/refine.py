"""Placing the GP's pose in the room and bending it to the outline, with an iterated extended Kalman filter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from core.body import motion
from core.body.render import distance_field
from core.body.shape import CAPSULES
from core.body.skeleton import POSE_SIZE, both, mirror_pose
from core.tracking import body_image
from core.tracking import corrections as fix
from core.tracking.body_image import body_discs
from core.tracking.evidence import USUAL_CAMERA_HEIGHT, Sighting
from core.tracking.outline_match import match_outline
from core.vision.moments import MEAN_U, MEAN_V, SD_V, alt_moments
from core.vision.outline import outline_points
from core.vision.silhouette import Silhouette

_POINT_SD = 0.035  # Metres. Far more than an edge's noise, since neighbours and frames share their errors.
_SCALES = (0.09, 0.05)
_FIRST_SCALES = (0.2, 0.12, 0.07, 0.05)
_WANDER = 0.02  # Metres in a second's random walk, beyond what the velocity explains.
_CARRY = 0.8  # The share of a jolt in the GP's pose that is held back, to fade like any passing correction.
_LEAP = 1.2  # Radians, over the whole pose, beyond which a jolt is a change of hypothesis.
_LOST = 0.3
_SURPRISE = 0.0

_ARMS = np.isin(np.arange(POSE_SIZE) // 3, both("shoulder") + both("elbow"))
_LEGS = np.isin(np.arange(POSE_SIZE) // 3, both("hip"))


@dataclass(frozen=True, eq=False)
class Fit:
    """One frame: its scene is base + basis @ state. `gain` carries a later correction back by one frame."""

    time: float
    frame: np.ndarray
    base: np.ndarray
    basis: np.ndarray
    predicted: np.ndarray
    state: np.ndarray
    covariance: np.ndarray
    gain: np.ndarray | None
    explained: float

    def scene(self, state: np.ndarray) -> np.ndarray:
        return self.base + self.basis @ state


def smooth(fits: Sequence[Fit]) -> list[np.ndarray]:
    """Each fit's scene, given the later ones too (Rauch, Tung and Striebel)."""
    states = [fits[-1].state]
    for fit, later in zip(fits[-2::-1], fits[:0:-1], strict=True):
        states.append(fit.state if later.gain is None else fit.state + later.gain @ (states[-1] - later.predicted))
    return [fit.scene(state) for fit, state in zip(fits, states[::-1], strict=True)]


def invert(matrix):
    factor, _ = lapack.dpotrf(matrix, lower=True)
    inverse, _ = lapack.dtrtri(factor, lower=True)
    return inverse.T @ inverse


class Refiner:
    def __init__(self) -> None:
        table = fix._table()
        self.sds = np.array([c.sd for c in table])
        self.seconds = np.array([c.seconds for c in table])
        self.basis = np.array([c.direction for c in table]).T
        self.jolted = (self.basis * [c.name in ("passing", "heading") for c in table]).T
        self.lasting = np.array([c.seconds > 5 and c.name not in "xz" for c in table])

    def __call__(self, last: Fit | None, frame: np.ndarray, heading: float, sighting: Sighting, silhouette: Silhouette) -> Fit:
        base, basis = np.zeros(body_image.SCENE_SIZE), self.basis.copy()
        pose = frame[motion.POSE]
        if last is not None:
            heading = last.base[body_image.HEADING] + math.remainder(heading - last.base[body_image.HEADING], math.tau)
        base[:POSE_SIZE], base[body_image.HEADING] = pose, heading
        base[body_image.CLEARANCE] = max(frame[motion.CLEARANCE], 0)
        lopsided = (pose - mirror_pose(pose)) / 2
        basis[:POSE_SIZE, fix.PHASE] = frame[motion.POSE_RATE]
        basis[:POSE_SIZE, fix.ARM_SWING] = lopsided * _ARMS
        basis[:POSE_SIZE, fix.STRIDE] = lopsided * _LEGS

        fresh = last is None or last.explained < _LOST
        cross = None
        if fresh:
            predicted, covariance = self._start(base, basis, sighting, silhouette)
            weight = 1.0
        else:
            predicted, covariance, cross = self._predict(last, sighting.time, frame, base)
            weight = min((sighting.time - last.time) * motion.RATE, 1.0)
        precision = invert(covariance)
        discs, jacobian, depth = body_discs(base + basis @ predicted)
        lens = silhouette.lens
        points = np.ascontiguousarray((outline_points(silhouette) * (depth, depth, 1, 1)).T)
        bounds = (depth * lens.width / 2 / lens.focal, depth * lens.height / 2 / lens.focal)
        jacobian = depth * jacobian.reshape(discs.size, -1) @ basis
        step, moved = np.zeros(len(predicted)), depth * discs
        weight /= _POINT_SD**2
        for scale in _FIRST_SCALES if fresh else _SCALES:
            curvature, pull, explained = match_outline(points, moved, bounds, scale)
            information = precision + weight * jacobian.T @ curvature @ jacobian
            step += lapack.dposv(information, weight * pull @ jacobian - precision @ step)[1]
            moved = depth * discs + (jacobian @ step).reshape(-1, 3)
        gain = None if cross is None else cross @ precision
        return Fit(sighting.time, frame, base, basis, predicted, predicted + step, invert(information), gain, explained)

    def _start(self, base, basis, sighting, silhouette):
        state = np.zeros(len(self.sds))
        state[fix.X], state[fix.Z] = sighting.range * np.sin(sighting.azimuth), -sighting.range * np.cos(sighting.azimuth)
        state[fix.CAMERA_HEIGHT], state[fix.PITCH] = USUAL_CAMERA_HEIGHT, sighting.pitch
        base[body_image.CAMERA_HEIGHT] = 0
        return state, np.diag(self.sds**2)

    def _predict(self, last, time, frame, base):
        dt = time - last.time
        decay = np.exp(-dt / self.seconds)
        decay[fix.CAMERA_HEIGHT] = decay[fix.PITCH] = 1
        noise = self.sds**2 * (1 - np.exp(-2 * dt / self.seconds))
        noise[fix.X] = noise[fix.Z] = _WANDER**2 * dt
        mean = (frame + last.frame) / 2
        jolt = base - last.base
        jolt[:POSE_SIZE] -= dt * mean[motion.POSE_RATE]
        jolt[body_image.HEADING] -= dt * mean[motion.TURN_RATE]
        leap = np.linalg.norm(jolt) > _LEAP
        if leap:
            passing = self.seconds < 5
            decay[passing], noise[passing] = 0, self.sds[passing] ** 2
            noise[fix.X] = noise[fix.Z] = 0.1**2
        state = decay * (last.state - _CARRY * self.jolted @ jolt)
        noise += _SURPRISE * (self.jolted @ jolt) ** 2
        heading = base[body_image.HEADING] + state[fix.HEADING] - dt * mean[motion.TURN_RATE] / 2
        left, front = mean[motion.VELOCITY] * dt
        x, z = left * math.cos(heading) + front * math.sin(heading), front * math.cos(heading) - left * math.sin(heading)
        pace = 1 + state[fix.PACE]
        state[fix.X] += pace * x + dt * state[fix.DRIFT_X]
        state[fix.Z] += pace * z + dt * state[fix.DRIFT_Z]
        transition = np.diag(decay)
        transition[fix.X, [fix.DRIFT_X, fix.PACE, fix.HEADING]] = dt, x, 0 if leap else pace * z
        transition[fix.Z, [fix.DRIFT_Z, fix.PACE, fix.HEADING]] = dt, z, 0 if leap else -pace * x
        cross = last.covariance @ transition.T
        return state, transition @ cross + np.diag(noise), cross
