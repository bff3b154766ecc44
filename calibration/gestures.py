"""What arms do that the takes are short of. A gesture is the left arm's six entries of a pose."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from core.body.motion import RATE
from core.body.skeleton import INDEX, POSE_SIZE, SIDES, mirror_pose

LEFT_ARM, RIGHT_ARM = (
    (3 * np.array([[INDEX[f"{side}_shoulder"]], [INDEX[f"{side}_elbow"]]]) + np.arange(3)).ravel()
    for side in SIDES
)

# The directions of the upper arm and the forearm: outward, up and forward.
_AIMS = {
    "hanging": ((0.14, -1, 0), (0.02, -1, 0.35)),
    "sideways": ((1, 0, 0.1), (1, 0.05, 0.25)),
    "slanting up": ((0.75, 0.7, 0.15), (0.6, 0.8, 0.2)),
    "overhead": ((0.25, 1, 0.2), (0, 1, 0.1)),
    "forward": ((0.08, 0, 1), (-0.05, 0.15, 1)),
    "forward and up": ((0.2, 0.6, 0.8), (0, 0.8, 0.6)),
    "low wave, in": ((0.6, -0.6, 0.5), (-0.2, 1, 0.3)),
    "low wave, out": ((0.7, -0.55, 0.4), (0.6, 0.8, 0.2)),
    "high wave, in": ((0.75, 0.25, 0.6), (-0.45, 0.9, 0.15)),
    "high wave, out": ((0.85, 0.15, 0.45), (0.45, 0.9, 0.1)),
    "guard": ((0.15, -0.8, 0.55), (-0.3, 0.8, 0.5)),
    "folded": ((0.1, -0.85, 0.5), (-0.85, 0.3, 0.4)),
    "clasped": ((0.1, -0.7, 0.7), (-0.5, 0.3, 0.8)),
    "carrying": ((0.15, -1, 0.05), (-0.15, 0, 1)),
    "on the lap": ((0.15, -0.9, 0.35), (-0.15, -0.5, 0.85)),
    "on the hips": ((0.6, -0.75, -0.3), (-0.55, -0.7, 0.45)),
    "behind the head": ((0.8, 0.5, 0.25), (-0.9, 0.25, -0.3)),
}
_DIRECTIONS = np.array(list(_AIMS.values()), dtype=float)


def _aimed(directions: np.ndarray) -> np.ndarray:
    """Gestures (T, 6) from directions (T, 2, 3)."""
    upper, lower = np.moveaxis(directions / np.linalg.norm(directions, axis=-1, keepdims=True), 1, 0)
    hinge = np.cross(lower, upper)
    # A straight arm takes the twist that it would have if it had swung there from the T-pose.
    unbent = np.array([0, 1, 0]) - upper[:, 1:2] / (1.001 + upper[:, :1]) * (upper + np.array([1, 0, 0]))
    up = hinge + 0.6 * np.maximum((upper * lower).sum(axis=1, keepdims=True), 0) ** 4 * unbent
    up -= upper * (up * upper).sum(axis=1, keepdims=True)
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    gestures = np.zeros((len(directions), 6))
    gestures[:, :3] = Rotation.from_matrix(np.stack([upper, up, np.cross(upper, up)], axis=-1)).as_rotvec()
    gestures[:, 4] = -np.arccos(np.clip((upper * lower).sum(axis=1), -0.8, 1))
    return gestures


def random_gestures(count: int, rng: np.random.Generator) -> np.ndarray:
    """Near the usual ones, or on the way from one to another."""
    first, second = (
        _aimed(_DIRECTIONS[rng.integers(len(_AIMS), size=count)] + rng.normal(0, 0.17, (count, 2, 3)))
        for _ in range(2)
    )
    second[rng.random(count) < 0.5] = _aimed(_DIRECTIONS[:1])
    return first + (rng.random((count, 1)) < 0.5) * rng.random((count, 1)) * (second - first)


def on_the_right(gestures: np.ndarray) -> np.ndarray:
    """The mirror image, as the right arm's entries."""
    poses = np.zeros((len(gestures), POSE_SIZE))
    poses[:, LEFT_ARM] = gestures
    return mirror_pose(poses)[:, RIGHT_ARM]


def gesture_path(names: Sequence[str], seconds: float) -> np.ndarray:
    """At RATE, from hanging through the named gestures and back, taking so long from each to the next."""
    keys = _aimed(np.array([_AIMS[name] for name in ("hanging", "hanging", *names, "hanging", "hanging")]))
    places = np.arange(0.5, len(keys) - 1.5, 1 / (seconds * RATE))
    before, share = places.astype(int), (1 - np.cos(np.pi * (places % 1)))[:, None] / 2
    return keys[before] + share * (keys[before + 1] - keys[before])
