"""How far a pose can be trusted."""

import math
from typing import NamedTuple

import numpy as np

from core.body.skeleton import JOINTS
from core.tracking.sighting import Sighting

_MEMORY = 0.2  # Seconds over which signs of trouble are averaged.
_MOST_UNEXPLAINED = 0.33
_MOST_STRANGE = 2.0
_MOST_AMBIGUOUS = 0.25
_HUMAN_UNEXPLAINED, _HUMAN_STRANGE = 0.52, 6.0
_FIRST_AMBIGUITY = 0.8  # Without look-ahead, nothing but travel tells front from back, and that takes time.

# Metres of error about the pelvis, in a good track.
_USUAL_ERRORS = {
    "pelvis": 0.0,
    "spine": 0.012,
    "thorax": 0.025,
    "neck": 0.04,
    "head": 0.05,
    "shoulder": 0.042,
    "elbow": 0.052,
    "wrist": 0.07,
    "hip": 0.018,
    "knee": 0.04,
    "ankle": 0.052,
    "toe": 0.06,
}
_ERRORS = np.array([_USUAL_ERRORS[name.split("_")[-1]] for name in JOINTS])


class Confidence(NamedTuple):
    """Signs of trouble at `time`.

    unexplained: the share of the outline that is far from the body. strangeness: the features' squared
    distance per axis from the nearest state. ambiguity: the share of the belief in other hypotheses.
    human: the outline has looked like a person at some time since it came into view.
    """

    time: float
    whole: bool
    unexplained: float
    strangeness: float
    ambiguity: float
    human: bool

    @property
    def sure(self) -> bool:
        familiar = self.unexplained < _MOST_UNEXPLAINED and self.strangeness < _MOST_STRANGE
        return self.whole and familiar and self.ambiguity < _MOST_AMBIGUOUS

    def joint_errors(self, joints: np.ndarray) -> np.ndarray:
        """The expected error (J,) of joints (J, 3), relative to the pelvis."""
        poorness = 0.8 + 3 * self.unexplained + 0.3 * min(max(self.strangeness - 1, 0), 10) + (not self.whole)
        # A rival hypothesis has each joint on the other side of the body's axis.
        reach = np.hypot(joints[:, 0] - joints[0, 0], joints[:, 2] - joints[0, 2])
        return poorness * _ERRORS + 2 * self.ambiguity * reach


def assess(
    last: Confidence | None,
    sighting: Sighting,
    explained: float,
    share: float,
    strangeness: float,
    causal: bool,
) -> Confidence:
    unexplained, ambiguity = 1 - explained, 1 - share
    if last is None:
        ambiguity = max(ambiguity, causal * _FIRST_AMBIGUITY)
    else:
        new = 1 - math.exp((last.time - sighting.time) / _MEMORY)
        unexplained = last.unexplained + new * (unexplained - last.unexplained)
        strangeness = last.strangeness + new * (min(strangeness, 5 * _MOST_STRANGE) - last.strangeness)
        ambiguity = max(ambiguity, (1 - new) * last.ambiguity)  # Doubt comes at once and goes slowly.
    human = bool(last and last.human) or (unexplained < _HUMAN_UNEXPLAINED and strangeness < _HUMAN_STRANGE)
    return Confidence(sighting.time, sighting.whole, unexplained, strangeness, ambiguity, human)
