"""From the joints' expected errors to what is drawn: faded limbs, and bands round the angles."""

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import INDEX, OFFSETS, PARENTS
from tracker_app.overlay import FADED_SD

_LEAST_OPACITY = 0.25

# For the angle at each joint: the far ends of the two bones that meet there.
_BONES = {
    "hip": ("spine", "knee"),
    "knee": ("knee", "ankle"),
    "ankle": ("ankle", "toe"),
    "shoulder": ("thorax", "elbow"),
    "elbow": ("elbow", "wrist"),
    "trunk": ("spine", "neck"),
}


def _ends(angle: str) -> list[int]:
    *side, joint, _ = angle.split("_")
    return [
        INDEX.get("_".join([*side, end]), INDEX.get(end, 0)) for end in _BONES.get(joint, _BONES["trunk"])
    ]


_ENDS = np.array([_ends(angle) for angle in ANGLES])
_LENGTHS = np.maximum(np.linalg.norm(OFFSETS, axis=1), 0.1)


def opacities(sd: np.ndarray) -> np.ndarray:
    return np.interp(sd, (0.7 * FADED_SD, 1.1 * FADED_SD), (1.0, _LEAST_OPACITY))


def angle_errors(sd: np.ndarray) -> np.ndarray:
    """Standard deviations (..., len(ANGLES)) in degrees, from the joints' errors (..., J).

    A bone's swing is the part of its end's error that the parent has not passed on, along one of the two axes
    across it. A joint that is out of place swings its two bones opposite ways, so the swings add up.
    """
    own = np.sqrt(np.maximum(sd**2 - sd[..., np.maximum(PARENTS, 0)] ** 2, sd**2 / 4) / 2)
    swings = np.degrees(np.arctan(own / _LENGTHS))
    return swings[..., _ENDS].sum(axis=-1)
