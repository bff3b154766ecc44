"""The activity in each frame of a take."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from core.body.motion import Motion
from core.body.skeleton import INDEX, both, mirror_pose

_STILL_FEET, _STILL_BODY = 0.2, 0.35  # Metres a second.
_UPRIGHT = 1.52  # Metres: the height of the head.
_HANDS_DOWN = 0.15  # Metres above the pelvis.


class Labelled(NamedTuple):
    motion: Motion
    activities: np.ndarray


def _still(motion: Motion, joints: list[int], speed: float) -> np.ndarray:
    """Whether the joints stay below a speed in each frame, and in the four to either side of it."""
    return maximum_filter1d(motion.fastest(joints), 9) < speed


def labelled(motion: Motion, activity: str, find_standing: bool) -> Labelled:
    """Pauses in a walk or a run are standing. With `find_standing`, so are those around any activity."""
    if activity in ("walk", "run"):
        standing = _still(motion, both("ankle"), _STILL_FEET)
    else:
        joints = motion.joints()
        hands_down = joints[:, both("wrist"), 1].max(axis=1) < joints[:, 0, 1] + _HANDS_DOWN
        idle = hands_down & (joints[:, INDEX["head"], 1] > _UPRIGHT)
        standing = find_standing & idle & _still(motion, [0, *both("ankle"), *both("wrist")], _STILL_BODY)
    return Labelled(motion, np.where(standing, "stand", activity))


def unsagged(motion: Motion, sag: float) -> Motion:
    """With `sag` radians taken out of slightly bent knees while both feet are down."""
    planted = gaussian_filter1d(_still(motion, both("ankle"), 3 * _STILL_FEET).astype(float), 4)
    poses = motion.poses.copy()
    for hip, knee, ankle in zip(
        *(3 * np.array(both(part)) for part in ("hip", "knee", "ankle")), strict=True
    ):
        excess = planted * np.interp(poses[:, knee], (0, 1.4 * sag, 3.5 * sag), (0, sag, 0))
        poses[:, [hip, knee, ankle]] += np.outer(excess, (0.5, -1, 0.5))
    return Motion(poses, motion.headings, motion.path)


def resting_pose(takes: list[Labelled]) -> np.ndarray:
    """The usual standing pose, or with no standing, the usual pose."""
    poses = np.vstack([motion.poses for motion, _ in takes])
    standing = np.concatenate([activities == "stand" for _, activities in takes])
    pose = np.median(poses[standing] if standing.any() else poses, axis=0)
    return (pose + mirror_pose(pose)) / 2
