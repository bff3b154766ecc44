"""Poses as a perfect tracker would give them, for known motion."""

from dataclasses import replace

import numpy as np

from core.body.angles import joint_angles
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import N_JOINTS, mirror_pose, pose_of
from core.camera import project
from tests.scenes import ARMS_DOWN, LENS, made_up_walk
from tracker_app import TrackedPose


def true_poses(motion, times=None, person=0, scale=1.0, absent=(), activity="walk"):
    times = np.arange(len(motion)) / RATE if times is None else times
    motion = motion.at(times)
    joints, frames = scale * motion.joints(), stand(motion.poses, motion.headings)[1]
    poses = [replace(TrackedPose.absent(i, float(time), 2), person=person) for i, time in enumerate(times)]
    for i in set(range(len(times))) - set(absent):
        poses[i] = replace(
            poses[i],
            status="tracking",
            activity=activity,
            heading=float(np.degrees(motion.headings[i]) % 360),
            joints=joints[i],
            pixels=LENS.to_pixels(project(joints[i], 1.2, 0.06, 0.0)[:, :2]),
            sd=np.full(N_JOINTS, 0.03),
            angles=joint_angles(frames[i]),
            rotations=motion.poses[i].reshape(-1, 3),
        )
    return poses


def together(*people):
    """In the pipeline's order, in which only person 0 has absent rows."""
    poses = [pose for poses in people for pose in poses if pose.person == 0 or pose.status != "absent"]
    return sorted(poses, key=lambda pose: (pose.frame, pose.person))


def acrobat():
    """A lopsided walk with a whole turn, a deep knee bend, and an arm that passes every gimbal lock."""
    walk = made_up_walk(2.0)
    share = np.linspace(0, 1, len(walk))[:, None]
    bends = pose_of(
        pelvis=(0.3, 0, 0.1),
        spine=(0.3, 0.3, -0.2),
        neck=(0.2, 0.4, 0),
        left_knee=(1.3, 0, 0),
        right_hip=(-0.5, 0.3, -0.3),
        left_ankle=(0.4, 0, 0),
        left_shoulder=(0.3, -0.2, 2.8),
        right_shoulder=(0, 1.7, -1.45),
        right_elbow=(0, 1.6, 0),
    )
    return Motion(walk.poses + share * bends, walk.headings + 7 * share[:, 0], walk.path)


def exercise(effort, left, right=True):
    """On the spot: `effort` (T,) times a pose of the left side, and of the right unless told otherwise."""
    poses = ARMS_DOWN + np.outer(effort, left + right * mirror_pose(left))
    return Motion(poses, np.zeros(len(poses)), np.tile((0, 0, -4.0), (len(poses), 1)))
