"""The one skeleton: fixed, symmetric bones.

At rest it stands in a T-pose and faces +Z, with Y up and its left toward +X. A pose is a flat vector that
holds one rotation vector for each of the first N_ROTATING joints, relative to the parent, with the heading
taken out of the pelvis. No human joint turns half a revolution from a T-pose, so poses never wrap around.
"""

import numpy as np

STATURE = 1.70  # Metres. Other people are this skeleton, scaled.

# Name, parent, offset from the parent in metres.
_TABLE = (
    ("pelvis", None, (0, 0, 0)),
    ("spine", "pelvis", (0, 0.10, 0)),
    ("thorax", "spine", (0, 0.20, 0)),
    ("neck", "thorax", (0, 0.235, 0)),
    ("left_shoulder", "thorax", (0.172, 0.18, 0)),
    ("right_shoulder", "thorax", (-0.172, 0.18, 0)),
    ("left_elbow", "left_shoulder", (0.275, 0, 0)),
    ("right_elbow", "right_shoulder", (-0.275, 0, 0)),
    ("left_hip", "pelvis", (0.095, 0, 0)),
    ("right_hip", "pelvis", (-0.095, 0, 0)),
    ("left_knee", "left_hip", (0, -0.41, 0)),
    ("right_knee", "right_hip", (0, -0.41, 0)),
    ("left_ankle", "left_knee", (0, -0.41, 0)),
    ("right_ankle", "right_knee", (0, -0.41, 0)),
    ("head", "neck", (0, 0.15, 0.015)),
    ("left_wrist", "left_elbow", (0.245, 0, 0)),
    ("right_wrist", "right_elbow", (-0.245, 0, 0)),
    ("left_toe", "left_ankle", (0, -0.05, 0.145)),
    ("right_toe", "right_ankle", (0, -0.05, 0.145)),
)

JOINTS = tuple(name for name, _, _ in _TABLE)
INDEX = {name: index for index, name in enumerate(JOINTS)}
PARENTS = np.array([-1 if parent is None else INDEX[parent] for _, parent, _ in _TABLE])
OFFSETS = np.array([offset for _, _, offset in _TABLE], dtype=np.float64)
N_JOINTS = len(JOINTS)
N_ROTATING = INDEX["head"]
POSE_SIZE = 3 * N_ROTATING
BONES = tuple((int(parent), child) for child, parent in enumerate(PARENTS) if parent >= 0)
SIDES = ("left", "right")

ANKLE_HEIGHT = 0.075  # Of a foot that is flat on the floor.
TOE_HEIGHT = 0.025


def other_side(name: str) -> str:
    side, _, part = name.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, name)


def both(part: str) -> list[int]:
    """The indices of the left and the right joint."""
    return [INDEX[f"{side}_{part}"] for side in SIDES]


def by_part(**values: float) -> np.ndarray:
    """(J,): each joint's value, given for both sides at once. Joints that are not named get zero."""
    return np.array([values.get(name.split("_")[-1], 0) for name in JOINTS])


MIRRORED = np.array([INDEX[other_side(name)] for name in JOINTS])


def mirror_pose(poses: np.ndarray) -> np.ndarray:
    """Swap left and right in poses (..., POSE_SIZE)."""
    rotations = poses.reshape(*poses.shape[:-1], N_ROTATING, 3)
    return (rotations[..., MIRRORED[:N_ROTATING], :] * (1, -1, -1)).reshape(poses.shape)


def pose_of(**rotations: tuple[float, float, float]) -> np.ndarray:
    """A pose that is zero but for the named joints."""
    pose = np.zeros((N_ROTATING, 3))
    for name, rotation in rotations.items():
        pose[INDEX[name]] = rotation
    return pose.ravel()
