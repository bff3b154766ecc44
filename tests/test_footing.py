"""The footing stage alone, on known motion to which a fit's errors are added."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter1d

from core.body.kinematics import stand
from core.body.legs import foot_of, move_foot
from core.body.motion import RATE, Motion
from core.body.skeleton import ANKLE_HEIGHT, POSE_SIZE, both, mirror_pose, pose_of
from core.tracking.body_image import CLEARANCE, HEADING, SCENE_SIZE, X, Z, place
from core.tracking.footing import Footing
from tests.rooms import laid_out, slides
from tests.scenes import ARMS_DOWN, pose_error

either_way = pytest.mark.parametrize("causal", [False, True], ids=["smoothed", "causal"])


def scenes_of(motion):
    scenes = np.zeros((len(motion), SCENE_SIZE))
    scenes[:, :POSE_SIZE], scenes[:, HEADING] = motion.poses, motion.headings
    scenes[:, [X, CLEARANCE, Z]] = motion.path
    return scenes


def planted(scenes, motion, causal, in_view=True):
    rows = [
        (t / RATE, scene, frame, in_view)
        for t, (scene, frame) in enumerate(zip(scenes, motion.frames(), strict=True))
    ]
    footing = Footing()
    return np.vstack([footing([row]) for row in rows]) if causal else footing(rows)


def joints_of(scenes):
    return np.array([place(scene)[0] for scene in scenes])


def wander(rng, frames, metres, seconds):
    noise = gaussian_filter1d(rng.normal(size=frames), seconds * RATE)
    return metres * noise / noise.std()


def crouching(depths):
    """With both feet flat and still."""
    leg = pose_of(left_hip=(-1, 0, 0), left_knee=(1.5, 0, 0), left_ankle=(-0.5, 0, 0))
    poses = ARMS_DOWN + np.outer(depths, leg + mirror_pose(leg))
    path = (0.5, 0, -4) - stand(poses, 0.3)[0][:, both("ankle")].mean(axis=1) * (1, 0, 1)
    return Motion(poses, np.full(len(poses), 0.3), path)


@pytest.fixture(scope="module")
def walk():
    """At 0.9 m/s and 1.1 s a stride, on flat feet that are exactly still for 60 % of it."""
    times = np.arange(0, 5, 1 / RATE)

    def left_leg(time):
        phase = time / 1.1 % 1
        swing = max(phase - 0.6, 0) / 0.4
        ahead = 0.99 * (0.3 - phase + (1 - np.cos(np.pi * swing)) / 2)
        drop = 0.77 + 0.025 * np.cos(4 * np.pi * (phase - 0.3)) - 0.1 * np.sin(np.pi * swing)
        knee = 2 * np.arccos(np.hypot(ahead, drop) / 0.82)
        hip = -np.arctan2(ahead, drop) - knee / 2
        return pose_of(left_hip=(hip, 0, 0), left_knee=(knee, 0, 0), left_ankle=(-hip - knee, 0, 0))

    poses = np.array([ARMS_DOWN + left_leg(time) + mirror_pose(left_leg(time + 0.55)) for time in times])
    return laid_out(Motion(poses, np.zeros(len(times)), np.outer(times, (0, 0, 0.9))), 30, 5)


def test_a_leg_agrees_with_the_whole_skeleton_and_reaches_where_it_is_sent(rng):
    pose = rng.normal(0, 0.2, POSE_SIZE) + pose_of(right_hip=(-0.7, 0, 0), right_knee=(1.4, 0, 0))
    before, frames = (each[0] for each in stand(pose[None], 0.8))
    ankle, toe = both("ankle")[1], both("toe")[1]
    assert_allclose(
        foot_of(pose, 0.8, 1)[:2], (before[ankle] - before[0], before[toe] - before[ankle]), atol=1e-7
    )
    move_foot(pose, 0.8, 1, (0.04, 0.02, -0.03), 0.0)
    after, turned = (each[0] for each in stand(pose[None], 0.8))
    moved = (after[ankle] - after[0]) - (before[ankle] - before[0])
    assert_allclose(moved[::2], (0.04, -0.03), atol=1e-6)
    assert moved[1] == pytest.approx(0.02, abs=0.008)
    assert_allclose(turned[ankle], frames[ankle], atol=1e-7)


@either_way
def test_a_walk_that_wanders_is_planted(walk, rng, causal):
    scenes = scenes_of(walk)
    scenes[:, X] += wander(rng, len(walk), 0.025, 0.15)
    scenes[:, Z] += wander(rng, len(walk), 0.05, 0.15)
    assert slides(joints_of(scenes), walk.joints()).mean() > 0.03
    joints = joints_of(planted(scenes, walk, causal))
    assert slides(joints, walk.joints()).mean() < 0.015
    assert pose_error(joints, walk.joints()) < 10


@either_way
def test_in_a_squat_the_body_is_moved_rather_than_bent(causal):
    squat = crouching(0.6 - 0.6 * np.cos(np.linspace(0, 4 * np.pi, 150)))
    scenes = scenes_of(squat)
    scenes[:, [X, Z]] *= 1 + 0.02 * squat.poses[:, 3 * both("knee")[0], None]  # Taken for a step back.
    scenes[:, CLEARANCE] += 0.015
    joints = joints_of(planted(scenes, squat, causal))
    assert slides(joints, squat.joints()).max() < 0.01
    assert_allclose(joints[:, both("ankle"), 1], ANKLE_HEIGHT, atol=0.004)
    assert pose_error(joints, squat.joints()) < 5


@either_way
def test_a_jump_leaves_the_floor(causal):
    still, times = crouching(np.full(60, 0.2)), np.arange(60) / RATE
    flight = np.maximum(0.3 - 4.9 * (times - 1) ** 2, 0)
    jump = replace(still, path=still.path + np.outer(flight, (0, 1, 0)))
    assert_allclose(joints_of(planted(scenes_of(jump), jump, causal)), jump.joints(), atol=0.04)


@either_way
@pytest.mark.parametrize(
    ("pace", "velocity"), [(1, 0), (0.6, 0), (1, 0.6)], ids=["treadmill", "slow treadmill", "panning camera"]
)
def test_a_floor_that_moves_is_left_alone(walk, causal, pace, velocity):
    walk = walk.at(pace * np.arange(len(walk)) / RATE)
    scenes = scenes_of(walk)
    scenes[:, X], scenes[:, Z] = -velocity * np.arange(len(walk)) / RATE, -4
    assert_allclose(joints_of(planted(scenes, walk, causal))[45:], joints_of(scenes)[45:], atol=0.005)


@either_way
def test_legs_out_of_view_are_left_alone(walk, causal):
    assert_allclose(planted(scenes_of(walk), walk, causal, in_view=False), scenes_of(walk), atol=1e-9)


def test_a_foot_that_is_shuffled_aside_gets_there():
    standing = crouching(np.full(150, 0.1))
    scenes = scenes_of(standing)
    scenes[:, 3 * both("hip")[0] + 2] += np.clip(np.arange(150) / 100, 0, 0.2)
    assert_allclose(joints_of(planted(scenes, standing, True))[-1], joints_of(scenes)[-1], atol=0.045)


def test_a_smoother_may_go_over_frames_again(walk, rng):
    scenes = scenes_of(walk)
    scenes[:, Z] += wander(rng, len(walk), 0.05, 0.15)
    rows = list(zip(np.arange(len(walk)) / RATE, scenes, walk.frames(), [True] * len(walk), strict=True))
    footing = Footing()
    footing(rows[:90])
    assert_array_equal(footing(rows[45:]), Footing()(rows)[45:])
