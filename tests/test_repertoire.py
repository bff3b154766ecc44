"""The shipped model on exact silhouettes of made-up exercises, gestures and gaits."""

import numpy as np
import pytest

from calibration.gestures import LEFT_ARM
from core.body.angles import ANGLES
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX, MIRRORED, both, mirror_pose, pose_of
from core.camera import Lens
from core.tracking.flips import Flip
from tests.scenes import ARMS_DOWN, LENS, follow, made_up_walk, masks_of, pose_error
from tests.walks import Gait

ARMS = [*both("elbow"), *both("wrist")]
RESTING = ARMS_DOWN + pose_of(left_elbow=(0, -0.3, 0), right_elbow=(0, 0.3, 0))


def both_sides(**rotations):
    return pose_of(**rotations) + mirror_pose(pose_of(**rotations))


SQUAT = RESTING + both_sides(
    pelvis=(0.25, 0, 0), left_hip=(-1.65, 0.2, 0.1), left_knee=(1.6, 0, 0), left_ankle=(-0.45, 0, 0)
)
FORWARD = both_sides(left_shoulder=(0, -1.45, 0.35)) - ARMS_DOWN
STAR = both_sides(left_shoulder=(0, 0, 1.1), left_elbow=(0, -0.2, 0), left_hip=(0, 0, 0.28))
RAISED = pose_of(left_shoulder=(-1.3, -0.5, 1.15), left_elbow=(0, -1.0, 0))


def to_and_fro(pose, seconds, repeats, heading=0.4, distance=4.0):
    """From rest to the pose and back, with half a second of rest before and after."""
    times = np.arange(-0.5, seconds * repeats + 0.5, 1 / RATE)
    depth = np.sin(np.pi * np.clip(times / seconds, 0, repeats)) ** 2
    poses = RESTING + np.outer(depth, pose - RESTING)
    feet = stand(poses, heading)[0][:, both("ankle")].mean(axis=1) * (1, 0, 1)
    return Motion(poses, np.full(len(times), heading), (0, 0, -distance) - feet), depth


def error_of(joints, track, motion):
    misses = track.joints - motion.joints()
    return 1000 * np.linalg.norm((misses - misses[:, :1])[:, joints], axis=-1).mean(axis=1)


@pytest.mark.parametrize("causal", [False, True])
def test_it_switches_between_activities_by_itself(model, causal):
    (squats, low), (jacks, wide) = to_and_fro(SQUAT, 2.4, 2), to_and_fro(STAR, 1.0, 3)
    jacks.path[:, 1] = 0.2 * wide * (1 - wide)
    motion = Motion(
        *(
            np.concatenate([getattr(m, name) for m in (squats, jacks)])
            for name in ("poses", "headings", "path")
        )
    )
    track = follow(model, masks_of(motion), causal=causal)
    squatting, jumping = np.split(track.activity, [len(squats)])
    assert np.mean(squatting[low > 0.4] == "squat") > 0.6
    assert np.mean(jumping[wide > 0.4] == "jumping jack") > (0.6 if causal else 0.8)
    assert track.activity[-1] == "stand" or causal
    assert pose_error(track.joints, motion.joints()) < 60
    assert np.mean(track.status == "tracking") > 0.85


def hop(height):
    """A dip, the flight with straight legs, and a dip on landing."""
    dips, _ = to_and_fro(RESTING + 0.6 * (SQUAT - RESTING), 0.6, 2, heading=0.0)
    share = np.linspace(0, 1, round(2 * np.sqrt(2 * height / 9.8) * RATE) + 1)
    middle = len(dips) // 2
    rows = np.concatenate([np.arange(middle), np.full(len(share), middle), np.arange(middle, len(dips))])
    motion = Motion(dips.poses[rows], dips.headings[rows], dips.path[rows])
    motion.path[middle : middle + len(share), 1] = 4 * height * share * (1 - share)
    return motion


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("height", [0.15, 0.4])
def test_a_jump_from_the_front_has_its_height(model, height, causal):
    motion = hop(height)
    track, top = follow(model, masks_of(motion), causal=causal), motion.path[:, 1].argmax()
    assert track.joints[top, 0, 1] == pytest.approx(motion.joints()[top, 0, 1], abs=0.06)
    assert np.abs((track.heading + 180) % 360 - 180).max() < 25
    assert np.ptp(track.joints[:, 0, 2]) < 0.3
    assert track.activity[top + 3 * causal] == "jump"


def test_feet_that_the_mask_loses_are_no_jump(model):
    masks = list(masks_of(to_and_fro(RESTING, 1.0, 1, heading=0.0)[0]))
    rows = np.flatnonzero(masks[0].any(axis=1))
    for mask in masks[25:35]:
        mask[rows[-len(rows) // 6] :] = 0
    track = follow(model, masks)
    assert np.ptp(track.joints[:, 0, 1]) < 0.06
    assert "jump" not in track.activity


def test_a_squat_from_the_front_is_no_step_away(model):
    motion, depth = to_and_fro(SQUAT, 2.4, 2, heading=0.0)
    track = follow(model, masks_of(motion))
    assert np.abs((track.heading + 180) % 360 - 180).max() < 25
    assert np.ptp(track.joints[:, both("ankle"), 2]) < 0.25
    assert track.angles[depth > 0.95, ANGLES.index("left_knee_flexion")].mean() == pytest.approx(90, abs=18)


def test_a_squat_with_the_arms_forward(model):
    motion, depth = to_and_fro(SQUAT + FORWARD, 2.4, 2, heading=0.8)
    track = follow(model, masks_of(motion))
    assert error_of(ARMS, track, motion)[depth > 0.8].mean() < 110


def test_a_wave_while_walking(model):
    walk = Gait().motion(1.0, seconds=3, distance=6)
    waving = RESTING + RAISED + np.outer(np.sin(np.arange(len(walk)) / 3), pose_of(left_elbow=(0, 0.4, 0)))
    walk.poses[:, LEFT_ARM] = waving[:, LEFT_ARM]
    track = follow(model, masks_of(walk))
    assert np.mean(track.activity == "walk") > 0.6
    assert error_of([INDEX["left_wrist"]], track, walk).mean() < 120
    assert error_of(both("ankle"), track, walk).mean() < 70


@pytest.mark.parametrize("heading", [0.7, np.pi / 2])
def test_a_treadmill(model, heading):
    walk = Gait().motion(heading, treadmill=True)
    track = follow(model, masks_of(walk))
    assert np.mean(track.activity == "walk") > 0.9
    assert np.ptp(track.joints[15:, 0], axis=0).max() < 0.3
    swapped = track.joints[:, MIRRORED]  # From the side, either naming fits.
    assert min(pose_error(joints[..., :2], walk.joints()[..., :2]) for joints in (track.joints, swapped)) < 45


def test_walking_backward(model):
    walk = Gait(cadence=100, steps=(0.5, 0.5)).motion(1.2)[::-1]
    track = follow(model, masks_of(walk))
    assert np.mean(track.activity == "walk backward") > 0.8
    assert np.median(np.abs(track.heading - np.degrees(1.2))) < 20


def test_a_stiff_knee_shows(model):
    walk = made_up_walk(4, heading=1.3, start=(-2.2, 0, -6))
    walk.poses[:, 3 * INDEX["left_knee"]] *= 0.35
    track = follow(model, masks_of(walk))
    stiff, sound = (
        np.percentile(track.angles[:, ANGLES.index(f"{side}_knee_flexion")], 95) for side in ("left", "right")
    )
    assert stiff < 40 < 55 < sound  # In truth, 23 and 65 degrees.


def test_unequal_steps_show(model):
    walk = Gait(steps=(0.7, 0.45)).motion(1.3)
    found, true = (
        np.percentile(np.diff(joints[:, both("ankle"), 0], axis=1), [2, 98])
        for joints in (follow(model, masks_of(walk)).joints, walk.joints())
    )
    assert found == pytest.approx(true, abs=0.06)
    assert abs(true.sum()) > 0.2


@pytest.mark.parametrize("causal", [False, True])
def test_from_the_waist_up(model, causal):
    motion, depth = to_and_fro(RESTING + RAISED, 2, 2, heading=0.0, distance=1.9)
    track = follow(model, masks_of(motion, Lens(640, 480, LENS.fov), (1.45, -0.08, 0.0)), causal=causal)
    assert np.mean(track.status == "tracking") > 0.85
    assert error_of(ARMS, track, motion)[depth > 0.7].mean() < 130
    assert track.sd[:, both("ankle")].min() > 0.3 > 0.2 > np.median(track.sd[:, ARMS])


def test_arms_hidden_before_the_trunk_have_a_larger_error_bar(model):
    folded = pose_of(left_shoulder=(-0.3, -0.9, -1.3), left_elbow=(0, -1.9, 0))
    bars = []
    for pose in (folded + mirror_pose(folded), RESTING):
        motion, depth = to_and_fro(pose, 3, 1, heading=0.0)
        bars.append(follow(model, masks_of(motion)).sd[depth > 0.8][:, both("wrist")].mean())
    assert bars[0] > 1.5 * bars[1]


def test_a_flip_turns_front_into_back_for_its_stretch_only(model):
    motion, _ = to_and_fro(SQUAT, 2.4, 2, heading=np.pi - 0.4)
    plain, flipped = (
        follow(model, masks_of(motion), flips=flips) for flips in ((), [Flip(3, 9, "front-back")])
    )
    assert pose_error(plain.joints, motion.joints()) > 200  # Nothing in the outline tells.
    assert pose_error(flipped.joints[100:], motion.joints()[100:]) < 60
    assert pose_error(flipped.joints[:70], plain.joints[:70]) < 30
