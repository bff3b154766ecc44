"""Known motion, written on the skeletons of other programs, comes back on ours."""

import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from calibration.joint_names import LIMBS, Mapping, match_joints
from calibration.mocap import Take, read_take
from calibration.recipe import recipe_for
from calibration.retarget import retarget
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import N_JOINTS, both, pose_of
from core.errors import InputError
from tests.mocap_files import bvh_text
from tests.scenes import ARMS_DOWN, made_up_walk, pose_error

WALK = made_up_walk(seconds=1.5)
X_UP = Rotation.from_euler("z", -90, degrees=True).as_matrix()

# The trunk, the left arm and the left leg, each a chain. Stars mark the joints that are ours.
RIGS = {
    "Mixamo": "mixamorig:Hips mixamorig:Spine mixamorig:Head* mixamorig:HeadTop_End"
    " | mixamorig:LeftShoulder mixamorig:LeftArm* mixamorig:LeftForeArm* mixamorig:LeftHand*"
    " | mixamorig:LeftUpLeg* mixamorig:LeftLeg* mixamorig:LeftFoot*",
    "HumanIK": "Anna_Hips Anna_Head* | Anna_LeftShoulder Anna_LeftArm* Anna_LeftArmRoll Anna_LeftForeArm*"
    " Anna_LeftHand* | Anna_LeftUpLeg* Anna_LeftUpLegRoll Anna_LeftLeg* Anna_LeftFoot*",
    "Rigify": "spine spine.001 spine.002 spine.003 spine.004 spine.005 spine.006*"
    " | shoulder.L upper_arm.L* forearm.L* hand.L* palm.01.L | thigh.L* shin.L* foot.L* heel.02.L",
    "Rigify, generated": "root head* | DEF-upper_arm.L* DEF-upper_arm.L.001 DEF-forearm.L* DEF-hand.L*"
    " | DEF-thigh.L* DEF-thigh.L.001 DEF-shin.L* DEF-shin.L.001 DEF-foot.L*",
    "Unreal": "root pelvis head* | clavicle_l upperarm_l* lowerarm_l* hand_l* | thigh_l* calf_l* foot_l*",
    "Genesis 8": "hip head* | lCollar lShldrBend* lShldrTwist lForearmBend* lForearmTwist lHand*"
    " | lThighBend* lThighTwist lShin* lFoot*",
    "Biped": "Bip01 Bip01~Head* | Bip01~L~Clavicle Bip01~L~UpperArm* Bip01~L~Forearm* Bip01~L~Hand*"
    " | Bip01~L~Thigh* Bip01~L~Calf* Bip01~L~Foot*",
    "Xsens": "Hips Chest4 Head* | LeftCollar LeftShoulder* LeftElbow* LeftWrist*"
    " | LeftHip* LeftKnee* LeftAnkle*",
    "Motive": "Bob_Hip Bob_Head* | Bob_LShoulder Bob_LUArm* Bob_LFArm* Bob_LHand*"
    " | Bob_LThigh* Bob_LShin* Bob_LFoot*",
    "Rokoko": "Root Hips Head* | LeftShoulder LeftArm* LeftForeArm* LeftHand*"
    " | LeftThigh* LeftShin* LeftFoot*",
    "SOMA": "Hips Head* | LeftShoulder LeftArm* LeftForeArm* LeftHand* | LeftLeg* LeftShin* LeftFoot*",
    "SMPL": "m_avg_Pelvis m_avg_Head* | m_avg_L_Collar m_avg_L_Shoulder* m_avg_L_Elbow* m_avg_L_Wrist*"
    " m_avg_L_Hand | m_avg_L_Hip* m_avg_L_Knee* m_avg_L_Ankle* m_avg_L_Foot",
    "Kinect": "SpineBase Head* | ShoulderLeft* ElbowLeft* WristLeft* HandLeft"
    " | HipLeft* KneeLeft* AnkleLeft* FootLeft",
    "mocopi": "root head* | l_shoulder l_up_arm* l_low_arm* l_hand* | l_up_leg* l_low_leg* l_foot*",
    "MakeHuman": "root head* | shoulder01.L upperarm01.L* upperarm02.L lowerarm01.L* lowerarm02.L wrist.L*"
    " | pelvis.L upperleg01.L* upperleg02.L lowerleg01.L* lowerleg02.L foot.L*",
    "CMU": "Hips Head* | LeftShoulder LeftArm* LeftForeArm* LeftHand*"
    " | LHipJoint LeftHip* LeftKnee* LeftAnkle*",
}


def on_the_right(name):
    marks = r"(?<![A-Za-z])l(?![a-z])|(?<![A-Z])L(?![a-z])"
    return re.sub(marks, lambda mark: {"l": "r", "L": "R"}[mark[0]], name.replace("Left", "Right"))


@pytest.mark.parametrize("rig", RIGS)
def test_the_joints_of_common_rigs_are_recognised(rig):
    trunk, *limbs = (chain.split() for chain in RIGS[rig].split("|"))
    names, parents = [], []
    controls = [["ik_foot_l"], ["ik_hand_r"]]
    for chain in (trunk, *controls, *limbs, *([*map(on_the_right, limb)] for limb in limbs)):
        parents += [0 if names else -1, *range(len(names), len(names) + len(chain) - 1)]
        names += [name.replace("~", " ") for name in chain]
    found = match_joints(
        Take(rig, [name.rstrip("*") for name in names], parents, None, None, RATE), Mapping()
    )
    ours = ["head", *(f"{side}_{part}" for side in ("left", "right") for limb in LIMBS for part in limb)]
    assert [found[joint] for joint in ours] == [i for i, name in enumerate(names) if name.endswith("*")]


def take_of(folder, text):
    (folder / "take.bvh").write_text(text)
    return read_take(folder / "take.bvh")


def assert_is(motion, truth, millimetres=2):
    """But for where it starts, and which way it faces there."""
    assert len(motion) == len(truth)
    joints = stand(motion.poses, motion.headings - motion.headings[0] + truth.headings[0])[0]
    assert pose_error(joints, truth.joints()) < millimetres
    assert_allclose(motion.joints()[:, both("toe"), 1], truth.joints()[:, both("toe"), 1], atol=0.05)
    travel = [np.linalg.norm((each.path[-1] - each.path[0])[::2]) for each in (motion, truth)]
    assert travel[0] == pytest.approx(travel[1], abs=0.02)


DIALECTS = {
    "plain": {},
    "inches": {"scale": 39.37},
    "Z up": {"z_up": True},
    "X up": {"world": X_UP},
    "left-handed": {"world": np.diag([1.0, 1.0, -1.0])},
    "T-pose": {"t_pose": True},
    "no toes": {"without": ("left_toe", "right_toe")},
    "odd rest pose": {"rest": Rotation.random(N_JOINTS, 3).as_matrix()},
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_dialect_does_not_matter(tmp_path, dialect):
    assert_is(retarget(take_of(tmp_path, bvh_text(WALK, **DIALECTS[dialect]))), WALK)


def test_a_t_pose_that_is_held_and_blended_into_the_motion_is_dropped(tmp_path):
    rows = np.r_[[0] * 4, : len(WALK), -1]
    weights = np.r_[0, 0, 0, 0.5, np.ones(len(WALK)), 0][:, None]
    padded = Motion(weights * WALK.poses[rows], WALK.headings[rows], WALK.path[rows])
    assert_is(retarget(take_of(tmp_path, bvh_text(padded))), WALK)


def test_ends_of_bones_stand_in_for_the_head_and_the_hands(tmp_path):
    take = take_of(tmp_path, bvh_text(WALK))
    names = [re.sub("Hand$", "ForeArm:end", name).replace("Head", "Neck:end") for name in take.names]
    assert_is(retarget(replace(take, names=names)), WALK)


def test_joints_that_move_by_position_alone(tmp_path):
    turning = replace(WALK, headings=np.linspace(0, 4, len(WALK)))
    take = take_of(tmp_path, bvh_text(turning))
    motion = retarget(replace(take, rotations=np.broadcast_to(np.eye(3), take.rotations.shape)))
    assert_is(motion, turning)
    assert np.abs(np.diff(motion.poses, axis=0)).max() < 0.4


def test_a_toe_joint_under_the_ankle_gives_way_to_its_end(tmp_path):
    text = re.sub(
        r"(ToeBase\n{\n)OFFSET .*\n(.*\n)",
        r"\1OFFSET 0 -4 0\n\2End Site { OFFSET 0 -1 14.5 }\n",
        bvh_text(WALK),
    )
    assert_allclose(
        retarget(take_of(tmp_path, text)).poses, retarget(take_of(tmp_path, bvh_text(WALK))).poses, atol=1e-4
    )


@pytest.mark.parametrize("z_up", [False, True])
@pytest.mark.parametrize(
    ("pelvis", "hip", "height"),
    [((-1.57, 0, 0), 0, 0.11), ((0, 0, 1.57), 0, 0.2), ((0, 0, 0), -1.57, 0.1), ((-1.57, 0, 0), -0.8, 0.11)],
    ids=["on the back", "on one side", "sitting", "legs raised"],
)
def test_a_person_on_the_floor_stays_there(tmp_path, z_up, pelvis, hip, height):
    pose = ARMS_DOWN + pose_of(pelvis=pelvis, left_hip=(hip, 0, 0), right_hip=(hip, 0, 0))
    poses = pose + np.outer(np.linspace(0.1, 1, 30), pose_of(left_elbow=(0, -1, 0)))
    lying = Motion(poses, np.zeros(30), np.outer(height - stand(poses)[0][:, 0, 1], (0, 1, 0)))
    motion = retarget(take_of(tmp_path, bvh_text(lying, z_up=z_up)))
    heights, truth = (each.joints()[:, : both("toe")[0], 1] for each in (motion, lying))
    assert_allclose(heights - heights[:, :1], truth - truth[:, :1], atol=0.02)
    assert 0 < heights[:, 0].min() < heights[:, 0].max() < 0.3
    assert np.ptp(motion.headings) < 0.05


def test_turning_right_round_wraps_neither_pose_nor_heading(tmp_path):
    spinning = replace(WALK, headings=np.linspace(0, 8, len(WALK)))
    motion = retarget(take_of(tmp_path, bvh_text(spinning)))
    assert np.abs(np.diff(motion.poses, axis=0)).max() < 0.4
    assert_allclose(motion.headings, spinning.headings, atol=0.02)


@pytest.fixture
def foreign(tmp_path):
    text = bvh_text(WALK).replace("LeftForeArm", "Unterarm links").replace("JOINT Head", "JOINT Kopf")
    (tmp_path / "a.bvh").write_text(text)
    (tmp_path / "names.toml").write_text(
        'version =\xa01\nleft_elbow = "unterarm links"\nhead = "Kopf"', "utf-8"
    )
    return tmp_path / "a.bvh"


def test_a_mapping_file_settles_the_joints_that_the_message_lists(tmp_path, foreign):
    with pytest.raises(InputError, match=r"recognised as head, left_elbow\. .*--mapping.*Unterarm links"):
        recipe_for([foreign]).excerpts[0].load()
    assert_is(recipe_for([foreign], mapping=tmp_path / "names.toml").excerpts[0].load(), WALK)
    entry = '{ activity = "go", files = ["a.bvh"], mapping = "names.toml" }'
    (tmp_path / "r.toml").write_text(f"version = 1\ntakes = [{entry}]")
    assert_is(recipe_for([tmp_path / "r.toml"]).excerpts[0].load(), WALK)


def test_a_mapping_file_may_say_which_way_is_up(tmp_path):
    take = take_of(tmp_path, bvh_text(WALK))
    joints = retarget(take, Mapping(up="-y")).joints()
    assert (joints[:, both("shoulder"), 1] < joints[:, both("knee"), 1]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("head = Kopf", "line 1.*in quotes"),
        ("version = 2", "newer Shadowpose"),
        ('elbow = "Kopf"', "`elbow` is unknown.*left_elbow"),
        ('head = "Kpof"', "no joint 'Kpof'.*Kopf"),
        ('head = "Kopf"\nleft_elbow = "Kopf"', "twice"),
        ('up = "north"', "one of x, y, z"),
    ],
)
def test_a_bad_mapping_file_is_explained(tmp_path, foreign, text, message):
    (tmp_path / "names.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        recipe_for([foreign], mapping=tmp_path / "names.toml").excerpts[0].load()
