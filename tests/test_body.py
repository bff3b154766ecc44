import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from calibration.figure import Figure
from calibration.shots import Shots
from calibration.synthesis import render
from core.body.angles import ANGLES, joint_angles
from core.body.kinematics import articulate, stand
from core.body.motion import Motion
from core.body.render import FAR, distance_field
from core.body.skeleton import (
    INDEX,
    MIRRORED,
    N_JOINTS,
    N_ROTATING,
    OFFSETS,
    PARENTS,
    POSE_SIZE,
    STATURE,
    mirror_pose,
    pose_of,
)
from core.camera import Lens, project
from tests.scenes import ARMS_DOWN, made_up_walk


def test_kinematics_match_scipy(rng):
    pose = rng.normal(0, 0.7, POSE_SIZE)
    local = Rotation.from_rotvec(np.vstack([pose.reshape(-1, 3), np.zeros((N_JOINTS - N_ROTATING, 3))]))
    joints, frames = [np.zeros(3)], [Rotation.from_euler("y", 0.8) * local[0]]
    for j in range(1, N_JOINTS):
        joints.append(joints[PARENTS[j]] + frames[PARENTS[j]].apply(OFFSETS[j]))
        frames.append(frames[PARENTS[j]] * local[j])
    found, turned, _ = articulate(pose, 0.8, OFFSETS)
    assert_allclose(found, joints, atol=1e-12)
    assert_allclose(turned, [frame.as_matrix() for frame in frames], atol=1e-12)


def test_a_mirrored_pose_is_the_mirror_image(rng):
    poses = rng.normal(0, 0.5, (3, POSE_SIZE))
    assert_allclose(
        stand(mirror_pose(poses), -0.4)[0], stand(poses, 0.4)[0][:, MIRRORED] * (-1, 1, 1), atol=1e-12
    )


def test_heading_90_faces_right_with_the_left_side_far_and_the_feet_on_the_floor():
    joints = stand(ARMS_DOWN[None], np.pi / 2)[0][0]
    assert joints[INDEX["left_toe"], 0] > 0.1
    assert joints[INDEX["left_hip"], 2] < 0
    assert joints[INDEX["left_ankle"], 1] == pytest.approx(0.075)


def test_frames_integrate_back_to_the_motion():
    walk = made_up_walk(heading=0, start=(0, 0, 0))
    assert_allclose(Motion.integrate(walk.frames()).joints(), walk.joints(), atol=0.04)


@pytest.mark.parametrize(
    ("rotations", "angle", "degrees"),
    [
        ({"left_hip": (-30, 0, 0)}, "left_hip_flexion", 30),
        ({"left_hip": (0, 0, -10)}, "left_hip_adduction", 10),
        ({"left_hip": (0, -15, 0)}, "left_hip_rotation", 15),
        ({"left_knee": (120, 0, 0)}, "left_knee_flexion", 120),
        ({"left_ankle": (-12, 0, 0)}, "left_ankle_dorsiflexion", 12),
        ({"left_shoulder": (0, -90, 0)}, "left_shoulder_flexion", 90),
        ({"left_shoulder": (0, 0, -60)}, "left_shoulder_abduction", 30),
        ({"left_elbow": (0, -100, 0)}, "left_elbow_flexion", 100),
        ({"spine": (20, 0, 0)}, "trunk_flexion", 20),
    ],
)
def test_angles_have_their_documented_signs_on_both_sides(rotations, angle, degrees):
    pose = np.radians(pose_of(**rotations))
    for name, posed in ((angle, pose), (angle.replace("left", "right"), mirror_pose(pose))):
        assert joint_angles(articulate(posed, 1.0, OFFSETS)[1])[ANGLES.index(name)] == pytest.approx(degrees)


def test_the_trunk_bends_to_the_right_and_turns_to_the_left():
    joints, frames, _ = articulate(pose_of(spine=(0, 0, 0.3)), 0.0, OFFSETS)
    assert joints[INDEX["head"], 0] < 0 < joint_angles(frames)[ANGLES.index("trunk_bend")]
    joints, frames, _ = articulate(pose_of(spine=(0, 0.3, 0)), 0.0, OFFSETS)
    assert joints[INDEX["left_shoulder"], 2] < 0 < joint_angles(frames)[ANGLES.index("trunk_rotation")]


def test_a_level_camera_is_a_pinhole_and_a_tilted_one_centres_its_target():
    lens = Lens(641, 481, fov=90)
    assert_allclose(
        lens.to_pixels(project(np.array([[2.0, 0, -4]]), 1.0, 0.0, 0.0)[:, :2]), [[480.25, 320.125]]
    )
    assert_allclose(project(np.array([[0.0, 0, -3]]), 4.0, np.arctan(4 / 3), 0.2), [[0, 0, 0.2]], atol=1e-12)


def test_the_renderer_matches_a_union_of_discs():
    discs = np.array([[10.3, 8.2, 4], [30.1, 24.6, 3], [-4, 30, 3.0]])
    capsules, shares = np.array([[0, 1], [1, 2]]), np.linspace(0, 1, 400)[:, None]
    along = np.vstack([discs[a] + shares * (discs[b] - discs[a]) for a, b in capsules])
    rows, cols = np.mgrid[
        :32,
        :40,
    ][..., None]
    expected = (np.hypot(cols - along[:, 0], rows - along[:, 1]) - along[:, 2]).min(axis=-1)
    assert_allclose(distance_field(discs, capsules, 40, 32), np.minimum(expected, FAR), atol=0.05)


def test_random_bodies_are_symmetric_and_of_ordinary_height(rng):
    figures = [Figure.random(rng) for _ in range(50)]
    assert_allclose(figures[0].bones, figures[0].bones[MIRRORED] * (-1, 1, 1))
    statures = [figure.stature() for figure in figures]
    assert np.mean(statures) == pytest.approx(STATURE, abs=0.015)
    assert np.std(statures) > 0.01


def test_training_silhouettes_are_wider_from_the_front_and_life_size(rng):
    shots = Shots.random(np.zeros(30, bool), rng)
    front, side = (
        render(np.tile(ARMS_DOWN, (30, 1)), np.full(30, view), shots, np.arange(30), rng)
        for view in (0.0, np.pi / 2)
    )
    assert np.median(front.features[:, 0]) > np.median(side.features[:, 0]) + 0.25
    assert np.median(front.placings, axis=0) == pytest.approx([np.log(0.44), 0.88], abs=0.08)
