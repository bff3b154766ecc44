"""The activity in each frame of a take."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from calibration.states import frames_away
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX, both, mirror_pose

_STILL_FEET, _STILL_BODY = 0.2, 0.35  # Metres a second.
_UPRIGHT = 1.52  # Metres: the height of the head.
_HANDS_DOWN = 0.15  # Metres above the pelvis.


class Labelled(NamedTuple):
    motion: Motion
    activities: np.ndarray


def labelled(motion: Motion, activity: str, find_standing: bool) -> Labelled:
    """Pauses in a walk or a run are standing. With `find_standing`, so are those around any activity."""
    joints = motion.joints()

    def still(which: list[int], speed: float) -> np.ndarray:
        speeds = RATE * np.linalg.norm(np.gradient(joints[:, which], axis=0), axis=-1).max(axis=1)
        return np.max([speeds[frames_away([len(speeds)], shift)] for shift in range(-4, 5)], axis=0) < speed

    if activity in ("walk", "run"):
        standing = still(both("ankle"), _STILL_FEET)
    else:
        hands_down = joints[:, both("wrist"), 1].max(axis=1) < joints[:, 0, 1] + _HANDS_DOWN
        idle = hands_down & (joints[:, INDEX["head"], 1] > _UPRIGHT)
        standing = find_standing & idle & still([0, *both("ankle"), *both("wrist")], _STILL_BODY)
    return Labelled(motion, np.where(standing, "stand", activity))


def unsagged(motion: Motion, sag: float) -> Motion:
    """With `sag` radians taken out of slightly bent knees while both feet are down."""
    speeds = RATE * np.linalg.norm(np.gradient(motion.joints()[:, both("ankle")], axis=0), axis=-1).max(
        axis=1
    )
    planted = gaussian_filter1d((maximum_filter1d(speeds, 9) < 3 * _STILL_FEET).astype(float), 4)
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
