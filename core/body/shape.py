"""The flesh on the skeleton: spheres fixed to joints, and tapered capsules between pairs of them."""

import numpy as np

from core.body.skeleton import INDEX, SIDES, other_side
from core.jit import inline, kernel

PARTS = ("trunk", "head", "arm", "thigh", "shank", "foot")

# Name: joint, offset in that joint's frame, radius, part. Metres. Left ones are mirrored to the right.
_SPHERES = {
    "left_buttock": ("pelvis", (0.062, 0.015, -0.012), 0.108, "trunk"),
    "left_waist": ("spine", (0.042, 0.07, 0.015), 0.100, "trunk"),
    "left_chest": ("thorax", (0.050, 0.06, 0.015), 0.112, "trunk"),
    "left_collar": ("thorax", (0.030, 0.195, -0.012), 0.068, "trunk"),
    "nape": ("neck", (0, 0, -0.005), 0.055, "head"),
    "jaw": ("head", (0, -0.045, 0.02), 0.068, "head"),
    "skull": ("head", (0, 0.03, 0), 0.088, "head"),
    "left_shoulder": ("left_shoulder", (0.015, 0, 0), 0.054, "arm"),
    "left_elbow": ("left_elbow", (0, 0, 0), 0.041, "arm"),
    "left_wrist": ("left_wrist", (0, 0, 0), 0.028, "arm"),
    "left_hand": ("left_wrist", (0.115, 0, 0), 0.029, "arm"),
    "left_hip": ("left_hip", (-0.008, -0.05, 0.008), 0.090, "thigh"),
    "left_knee": ("left_knee", (0, 0, 0), 0.055, "thigh"),
    "left_calf": ("left_knee", (0, -0.13, -0.014), 0.057, "shank"),
    "left_ankle": ("left_ankle", (0, 0.03, 0), 0.036, "shank"),
    "left_heel": ("left_ankle", (0, -0.033, -0.018), 0.042, "foot"),
    "left_toe": ("left_toe", (0, 0.003, 0.02), 0.028, "foot"),
}
_CAPSULES = (
    ("left_buttock", "left_waist"),
    ("left_waist", "left_chest"),
    ("left_chest", "left_collar"),
    ("left_collar", "left_shoulder"),
    ("nape", "jaw"),
    ("jaw", "skull"),
    ("left_shoulder", "left_elbow"),
    ("left_elbow", "left_wrist"),
    ("left_wrist", "left_hand"),
    ("left_hip", "left_knee"),
    ("left_knee", "left_calf"),
    ("left_calf", "left_ankle"),
    ("left_heel", "left_toe"),
)

_SPHERES |= {
    other_side(name): (other_side(joint), (-x, y, z), radius, part)
    for name, (joint, (x, y, z), radius, part) in _SPHERES.items()
    if name.startswith(SIDES[0])
}
SPHERES = tuple(_SPHERES)
N_SPHERES = len(SPHERES)
SPHERE_JOINTS = np.array([INDEX[joint] for joint, _, _, _ in _SPHERES.values()])
SPHERE_OFFSETS = np.array([offset for _, offset, _, _ in _SPHERES.values()], dtype=np.float64)
RADII = np.array([radius for _, _, radius, _ in _SPHERES.values()])
SPHERE_PARTS = np.array([PARTS.index(part) for _, _, _, part in _SPHERES.values()])
_PAIRS = dict.fromkeys(_CAPSULES + tuple((other_side(a), other_side(b)) for a, b in _CAPSULES))
CAPSULES = np.array([[SPHERES.index(end) for end in pair] for pair in _PAIRS])


@kernel
def sphere_centres(joints: np.ndarray, frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Centres (S, 3), for joints (J, 3), their frames (J, 3, 3) and offsets (S, 3) like SPHERE_OFFSETS."""
    centres = np.empty((N_SPHERES, 3))
    for s in range(N_SPHERES):
        j = SPHERE_JOINTS[s]
        for i in range(3):
            centres[s, i] = joints[j, i]
            for k in range(3):
                centres[s, i] += frames[j, i, k] * offsets[s, k]
    return centres


@inline
def capsule_offset(x: float, y: float, discs: np.ndarray, a: int, b: int) -> tuple:
    """Locate a point against the flat capsule from disc a to disc b, where a disc is (x, y, radius).

    Returns its offset (dx, dy) from the axis, and there the radius and the fraction of the way to b.
    """
    ax, ay = discs[b, 0] - discs[a, 0], discs[b, 1] - discs[a, 1]
    dx, dy = x - discs[a, 0], y - discs[a, 1]
    along = min(max((dx * ax + dy * ay) / (ax * ax + ay * ay + 1e-18), 0.0), 1.0)
    return dx - along * ax, dy - along * ay, discs[a, 2] + along * (discs[b, 2] - discs[a, 2]), along
