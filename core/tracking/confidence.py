"""How far a pose can be trusted, and what the user could do about it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.body.skeleton import by_part
from core.jit import kernel
from core.tracking.guess import Guess
from core.tracking.senses import CUT_OFF
from core.tracking.sighting import Sighting

_MEMORY = 0.2  # Seconds over which signs of trouble are averaged.
_MOST_UNEXPLAINED = 0.38
_MOST_STRANGE = 2.5
_MOST_AMENDED = 0.7
_PLAINLY_STRANGE, _LEAD_IN = 4.0, 1.0  # And the seconds before that which share its doubt.
_MOST_AMBIGUOUS = 0.35
_HUMAN_UNEXPLAINED, _HUMAN_STRANGE = 0.52, 6.0
_FIRST_AMBIGUITY = 0.8  # Without look-ahead, nothing but travel tells front from back, and that takes time.
_FEWEST_ROWS = 50  # Pixels, below which a poor track is put down to distance.

# Metres by which a real person's joints differ from our skeleton's even in the right pose, about the pelvis.
_ERRORS = 0.001 * by_part(
    spine=8, thorax=18, neck=30, head=35, shoulder=32, elbow=32, wrist=32, hip=13, knee=26, ankle=26, toe=32
)


class Confidence(NamedTuple):
    """Signs of trouble in a sighting.

    unexplained: the share of the outline that is far from the body. strangeness: the features' squared
    distance per axis from the nearest state. amended: radians by which the network moved the trunk and legs.
    ambiguity: the share of the belief in other hypotheses. errors (J,): the network's, for each joint.
    human: the outline has looked like a person at some time since it came into view.
    """

    time: float
    framed: bool
    legs_cut: bool
    small: bool
    unexplained: float
    strangeness: float
    amended: float
    ambiguity: float
    errors: np.ndarray
    human: bool

    @property
    def doubt(self) -> str:
        """Why the pose is unsure, or nothing."""
        poor, strange = (
            self.unexplained > _MOST_UNEXPLAINED,
            self.strangeness > _MOST_STRANGE or self.amended > _MOST_AMENDED,
        )
        if not self.framed:
            return "Part of the body is outside the picture. Move toward its middle."
        if self.small and (poor or strange):
            return "The person is too far away. Come closer."
        if poor:
            return "The outline does not fit a body. Try clothes that stand out from the scene."
        if strange:
            return "The model does not know this motion."
        if self.ambiguity > _MOST_AMBIGUOUS:
            return "Two poses fit about equally well. A few steps usually settle it."
        return ""

    @property
    def hint(self) -> str:
        return (
            self.doubt
            or self.legs_cut * "The feet are out of view, so the legs are a guess. Step back to track them."
        )

    def joint_errors(self, joints: np.ndarray) -> np.ndarray:
        """The expected error (J,) of joints (J, 3), relative to the pelvis."""
        unfamiliar = 0.4 * max(self.strangeness - 1, 0) + max(self.amended - 0.4, 0)
        poorness = 1 + 0.3 * self.unexplained + unfamiliar + (not self.framed)
        # A rival hypothesis has each joint on the other side of the body's axis. In an unknown motion, front
        # may as well be back.
        rivalry = max(self.ambiguity, min(self.strangeness / _PLAINLY_STRANGE, 1) ** 3 / 2)
        return _joint_errors(joints, self.errors, poorness, rivalry)


@kernel
def _joint_errors(joints: np.ndarray, foreseen: np.ndarray, poorness: float, rivalry: float) -> np.ndarray:
    errors = np.empty(len(_ERRORS))
    for j in range(len(errors)):
        reach = (joints[j, 0] - joints[0, 0]) ** 2 + (joints[j, 2] - joints[0, 2]) ** 2
        errors[j] = math.sqrt(poorness**2 * (_ERRORS[j] ** 2 + foreseen[j] ** 2) + 4 * rivalry**2 * reach)
    return errors


def forewarned(confidences: Sequence[Confidence]) -> list[Confidence]:
    """With look-ahead: what leads straight into a plainly unknown motion is part of it."""
    warned, unknown = [], None
    for now in reversed(confidences):
        unknown = now if now.framed and now.strangeness > _PLAINLY_STRANGE else unknown
        near = unknown and unknown.time - now.time < _LEAD_IN
        warned.append(now._replace(strangeness=max(now.strangeness, _PLAINLY_STRANGE)) if near else now)
    return warned[::-1]


def assess(
    last: Confidence | None,
    sighting: Sighting,
    guess: Guess,
    explained: float,
    share: float,
    strangeness: float,
    causal: bool,
) -> Confidence:
    signs: list = [1 - explained, min(strangeness, 5 * _MOST_STRANGE), guess.amended, guess.errors]
    ambiguity = max(1 - share, causal * _FIRST_AMBIGUITY)
    if last:
        new = 1 - math.exp((last.time - sighting.time) / _MEMORY)
        before: list = [last.unexplained, last.strangeness, last.amended, last.errors]
        signs = [old + new * (sign - old) for old, sign in zip(before, signs, strict=True)]
        ambiguity = max(1 - share, (1 - new) * last.ambiguity)  # Doubt comes at once and goes slowly.
    unexplained, strangeness, amended, errors = signs
    human = bool(last and last.human) or (unexplained < _HUMAN_UNEXPLAINED and strangeness < _HUMAN_STRANGE)
    legs_cut, small = sighting.framing == CUT_OFF, sighting.rows < _FEWEST_ROWS
    return Confidence(
        sighting.time,
        sighting.framed,
        legs_cut,
        small,
        unexplained,
        strangeness,
        amended,
        ambiguity,
        errors,
        human,
    )
