"""Our skeleton as the humanoid rig that retargeting tools and avatars expect."""

from typing import NamedTuple

import numpy as np

from core.body.kinematics import stand
from core.body.skeleton import INDEX, N_ROTATING, POSE_SIZE, other_side

# Mixamo's name, Unity's name, the parent, and our joint. Depth first; right limbs mirror the left ones.
_TRUNK = (
    ("Hips", "Hips", "", "pelvis"),
    ("Spine", "Spine", "Hips", "spine"),
    ("Spine1", "Chest", "Spine", "thorax"),
    ("Spine2", "UpperChest", "Spine1", ""),
    ("Neck", "Neck", "Spine2", "neck"),
    ("Head", "Head", "Neck", "head"),
)
_ARM = (
    ("LeftShoulder", "LeftShoulder", "Spine2", ""),
    ("LeftArm", "LeftUpperArm", "LeftShoulder", "left_shoulder"),
    ("LeftForeArm", "LeftLowerArm", "LeftArm", "left_elbow"),
    ("LeftHand", "LeftHand", "LeftForeArm", "left_wrist"),
)
_LEG = (
    ("LeftUpLeg", "LeftUpperLeg", "Hips", "left_hip"),
    ("LeftLeg", "LeftLowerLeg", "LeftUpLeg", "left_knee"),
    ("LeftFoot", "LeftFoot", "LeftLeg", "left_ankle"),
    ("LeftToeBase", "LeftToes", "LeftFoot", "left_toe"),
)
_FIXED = {"Spine2": (0, 0.1, 0), "LeftShoulder": (0.04, 0.08, 0)}  # Bones that we lack, from their parents.
_TIPS = {"Head": (0, 0.12, 0), "LeftHand": (0.14, 0, 0), "LeftToeBase": (0, 0, 0.05)}

T_POSE = stand(np.zeros((1, POSE_SIZE)))[0][0]


class Bone(NamedTuple):
    """`rest` is its place in the T-pose, `offset` that from its parent's, and `tip` the end of a leaf."""

    name: str
    unity_name: str
    parent: int
    joint: int | None
    rest: np.ndarray
    offset: np.ndarray
    tip: np.ndarray | None

    @property
    def turn(self) -> int | None:
        """Which of a pose's rotations is this bone's, if any."""
        return self.joint if self.joint is not None and self.joint < N_ROTATING else None


def _rig() -> tuple[Bone, ...]:
    bones: list[Bone] = []
    for rows, side in ((_TRUNK, "Left"), (_ARM, "Left"), (_ARM, "Right"), (_LEG, "Left"), (_LEG, "Right")):
        mirror = np.array((1 if side == "Left" else -1, 1, 1))
        for *names, joint_name in rows:
            name, unity_name, parent_name = (word.replace("Left", side) for word in names)
            parent = [bone.name for bone in bones].index(parent_name) if bones else -1
            joint = INDEX.get(joint_name if side == "Left" else other_side(joint_name))
            origin = bones[parent].rest if bones else T_POSE[0]
            rest = origin + mirror * _FIXED[names[0]] if joint is None else T_POSE[joint]
            tip = mirror * _TIPS[names[0]] if names[0] in _TIPS else None
            bones.append(Bone(name, unity_name, parent, joint, rest, rest - origin, tip))
    return tuple(bones)


RIG = _rig()
