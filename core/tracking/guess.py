"""The pose from which the fit to the outline starts: the GP's, amended by the network and then steadied.

The network looks at each frame afresh, so its amendments tremble. With look-ahead they are smoothed as a
random walk about the GP's own movement, which leaves no lag. Without it, the outline filter absorbs them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.body.motion import POSE, RATE, SPEED_FRONT, SPEED_LEFT, TURN_RATE
from core.body.skeleton import JOINTS, N_ROTATING, POSE_SIZE, by_part
from core.jit import internal, kernel
from core.tracking.motion_model import MotionModel
from core.tracking.network import amend
from core.tracking.particles import Particles
from core.tracking.sighting import Sighting

# Each entry of a pose belongs to the trunk (0), an arm (1 and 2) or a leg (3 and 4).
_TRUNK, _LEG = 0, 3
_LIMB_OF_JOINT = by_part(shoulder=1, elbow=1, hip=3, knee=3, ankle=3) + np.char.startswith(JOINTS, "right")
_LIMBS = _LIMB_OF_JOINT[:N_ROTATING].repeat(3)
# The share of a small amendment that each limb takes, at rest and on the way: the GP knows a gait well.
_TAKEN = np.array([(0.6, 1.0, 1.0, 0.6, 0.6), (0.6, 0.2, 0.2, 0.6, 0.6)])
_LARGE = 0.8  # Radians over a limb, at which half of the rest is taken too.
_ERRORS_LEFT = (1.15, 0.65)  # Real errors over those that the network expects, at rest and on the way.
_ON_THE_WAY = 0.6  # Metres a second.

_HELD = 0.7  # The share of a small surprise that smoothing holds back in a model frame.
_HEEDED = 0.35  # Radians at one joint, at which only half as much is.
_ABOUT_TURN = 1.0  # Radians of heading beyond which it is a change of hypothesis.
_FIRST, _MEMORY = (
    1.0,
    8.0,
)  # Seconds that the first percept counts for, and over which the usual one is a mean.


@dataclass(frozen=True, eq=False)
class Guess:
    """For a person who came into view at `start`, and whose mean percept is `usual`.

    frame: the GP's. errors (J,): what the network expects of each joint. amended: radians by which it would
    move the trunk and the legs. angles: the pose and the heading. surprise: how far those are from what the
    guess before foretold, and `held` the share of each that was held back.
    """

    time: float
    start: float
    usual: np.ndarray
    frame: np.ndarray
    errors: np.ndarray
    amended: float
    angles: np.ndarray
    surprise: np.ndarray
    held: np.ndarray


def guess(
    last: Guess | None,
    particles: Particles,
    since: float,
    sighting: Sighting,
    model: MotionModel,
    causal: bool,
) -> Guess:
    """For a sighting that came `since` seconds after the one that the particles saw."""
    time, frame = sighting.time, particles.frame
    trust = model.spaces[particles.space].trust if particles.space >= 0 else 0.0  # Other methods stand alone.
    start, usual = (last.start, last.usual) if last else (time, sighting.percept)
    seconds = time - last.time if last else 0.0
    heed = seconds / min(time - start + _FIRST, _MEMORY)
    usual, errors, amended, angles = _amended(
        model.senses.network.hand, sighting.percept, usual, heed, frame, particles.view, since, trust
    )
    angles[-1] -= sighting.azimuth
    before, rates = (last.angles, last.frame + frame) if last else (angles, frame)
    angles[-1] = before[-1] + math.remainder(angles[-1] - before[-1], math.tau)
    filtered = _filter(before, rates, angles, seconds, 0.0 if causal else _HELD)
    return Guess(time, start, usual, frame, errors, amended, *filtered)


def steady(guesses: Sequence[Guess]) -> list[tuple[np.ndarray, float]]:
    """Each guess' frame and heading, given the later ones too."""
    results, shift = [], np.zeros(POSE_SIZE + 1)
    for later in reversed(guesses):
        angles, frame = later.angles + shift, later.frame.copy()
        frame[POSE] = angles[:-1]
        results.append((frame, angles[-1]))
        shift = later.held * (later.surprise + shift)
    return results[::-1]


@kernel
def _amended(
    hand: tuple,
    percept: np.ndarray,
    usual: np.ndarray,
    heed: float,
    frame: np.ndarray,
    view: float,
    since: float,
    trust: float,
) -> tuple:
    """The usual percept once it has heeded this one; the errors and the amendment; the pose and its view."""
    usual, pose, view = usual.copy(), np.empty(POSE_SIZE), view + since * frame[TURN_RATE]
    for side in range(2):
        for i in range(usual.shape[1]):
            usual[side, i] += (percept[side, i] - usual[side, i]) * heed
    for i in range(POSE_SIZE):
        pose[i] = frame[i] + since * frame[POSE_SIZE + i]
    proposed, turn, errors = amend(hand, percept, usual, pose, view)
    going = min(math.hypot(frame[SPEED_LEFT], frame[SPEED_FRONT]) / _ON_THE_WAY, 1.0)
    angles, amended = _take(pose, proposed, going, trust)
    for j in range(len(errors)):
        errors[j] *= _ERRORS_LEFT[0] + going * (_ERRORS_LEFT[1] - _ERRORS_LEFT[0])
    angles[-1] = view + trust * turn
    return usual, errors, amended, angles


@internal
def _take(pose: np.ndarray, proposed: np.ndarray, going: float, trust: float) -> tuple:
    """The amended pose with room for a heading, and the size of the amendment to the trunk and legs."""
    squares, angles = np.zeros(_TAKEN.shape[1]), np.empty(POSE_SIZE + 1)
    for i, limb in enumerate(_LIMBS):
        squares[limb] += (proposed[i] - pose[i]) ** 2
    for i, limb in enumerate(_LIMBS):
        least, size = _TAKEN[0, limb] + going * (_TAKEN[1, limb] - _TAKEN[0, limb]), squares[limb] / _LARGE**2
        angles[i] = pose[i] + trust * (least + size) / (1 + size) * (proposed[i] - pose[i])
    return angles, trust * math.sqrt(squares[_TRUNK] + squares[_LEG] + squares[_LEG + 1])


@kernel
def _filter(last: np.ndarray, frames: np.ndarray, seen: np.ndarray, seconds: float, most: float) -> tuple:
    """`frames` is the sum of the two frames between which the step lies."""
    angles, surprise, held = seen.copy(), np.empty_like(last), np.zeros_like(last)
    for i in range(len(last)):
        surprise[i] = seen[i] - last[i] - seconds * frames[POSE_SIZE + i if i < POSE_SIZE else TURN_RATE] / 2
    for joint in range(N_ROTATING + 1 if abs(surprise[-1]) < _ABOUT_TURN else 0):
        own, square = range(3 * joint, min(3 * joint + 3, len(last))), 0.0
        for i in own:
            square += surprise[i] ** 2
        share = (most / (1 + square / _HEEDED**2)) ** (seconds * RATE)
        for i in own:
            held[i], angles[i], surprise[i] = share, seen[i] - share * surprise[i], (1 - share) * surprise[i]
    return angles, surprise, held
