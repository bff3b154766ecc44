"""Walks built from their footprints, so that every figure of the gait is known and none is learned."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from core.body.kinematics import turn_about_y
from core.body.motion import RATE, Motion
from core.body.skeleton import ANKLE_HEIGHT, INDEX, OFFSETS, TOE_HEIGHT, mirror_pose, pose_of
from tests.scenes import ARMS_DOWN, masks_of
from tracker_app.demo import write_clip

THIGH = -OFFSETS[INDEX["left_knee"], 1]  # The shank is as long.
_, TOE_DROP, FOOT = np.abs(OFFSETS[INDEX["left_toe"]])


@dataclass(frozen=True)
class Gait:
    """Pairs are left and right. `left_share` of a stride's time is the left step's."""

    cadence: float = 108
    steps: tuple = (0.62, 0.62)
    left_share: float = 0.5
    stance: tuple = (0.62, 0.62)
    lift: tuple = (0.08, 0.08)  # Metres that the ankle gains after toe-off, by bending the knee.
    push: tuple = (0.9, 0.9)  # Radians by which the foot points down at toe-off.

    @property
    def stride_time(self):
        return 120 / self.cadence

    @property
    def speed(self):
        return sum(self.steps) / self.stride_time

    def motion(self, heading=np.pi / 2, seconds=4.5, distance=5.5, treadmill=False):
        """The left heel lands at 0.3 s. Half way, the person is `distance` in front of the camera."""
        times = np.arange(-1, seconds + 1, 1 / RATE)
        phase = (times - 0.3) / self.stride_time
        lead = (self.steps[0] - sum(self.steps) * self.left_share) / 2
        feet = [self._foot(0, phase, lead), self._foot(1, phase + self.left_share, -lead)]
        reach = np.min([up + np.sqrt((1.99 * THIGH) ** 2 - ahead**2) for ahead, up, _ in feet], axis=0)
        hips = gaussian_filter1d(minimum_filter1d(reach, 3), 1.5)
        left, right = (_side(ahead, hips - up, pitch) for ahead, up, pitch in feet)
        shown = (times >= 0) & (times < seconds)
        along = np.outer(times[shown] - seconds / 2, (0, 0, 0 if treadmill else self.speed))
        path = turn_about_y(along, heading) - (0, 0, distance)
        return Motion((ARMS_DOWN + left + mirror_pose(right))[shown], np.full(len(path), heading), path)

    def _foot(self, side, phase, lead):
        """The ankle's distance ahead of the hips, its height, and the foot's pitch."""
        stride, stance, push = sum(self.steps), self.stance[side], self.push[side]
        rising = np.linspace(0, 1, 6)
        pitch = push * rising**2
        on_toe = (
            FOOT * (1 - np.cos(pitch)) + TOE_DROP * np.sin(pitch),
            TOE_HEIGHT + FOOT * np.sin(pitch) + TOE_DROP * np.cos(pitch),
        )
        swing = 1 - stance
        knots = [
            (0, 0, ANKLE_HEIGHT, -0.25),
            (0.1, 0, ANKLE_HEIGHT, 0),
            *zip(stance - 0.28 * (1 - rising), *on_toe, pitch, strict=True),
            (stance + 0.22 * swing, 0.26 * stride, on_toe[1][-1] + self.lift[side], 1.15 * push),
            (stance + 0.62 * swing, 0.69 * stride, ANKLE_HEIGHT + 0.04, 0.15),
            (stance + 0.88 * swing, 0.94 * stride, ANKLE_HEIGHT + 0.015, -0.25),
        ]
        cycles = np.vstack([np.add(knots, (k, k * stride, 0, 0)) for k in (-1, 0, 1)])
        along, up, pitch = PchipInterpolator(cycles[:, 0], cycles[:, 1:])(phase % 1).T
        return along - stride * (phase % 1) + 0.34 * stance * stride + lead, up, pitch


def write_masks(motion, path):
    pictures = (np.dstack([mask * np.uint8(255)] * 3) for mask in masks_of(motion))
    write_clip(((number / RATE, picture) for number, picture in enumerate(pictures)), path)
    return path


def _side(ahead, down, pitch):
    bend = np.arccos(np.minimum(np.hypot(ahead, down) / (2 * THIGH), 1))
    hip = np.arctan2(ahead, down) + bend
    return (
        np.outer(hip, pose_of(left_hip=(-1, 0, 0)))
        + np.outer(2 * bend, pose_of(left_knee=(1, 0, 0)))
        + np.outer(pitch + hip - 2 * bend, pose_of(left_ankle=(1, 0, 0)))
        + np.outer(ahead, pose_of(left_shoulder=(0.6, 0.6, 0)))
        + pose_of(left_elbow=(0, -0.4, 0))
    )
