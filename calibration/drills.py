"""Plain versions of exercises of which the takes have too few, built joint by joint on a standing pose."""

import numpy as np

from calibration.gestures import LEFT_ARM, RIGHT_ARM, gesture_path, on_the_right
from calibration.labelling import Labelled
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import both, mirror_pose, pose_of

ARM_ACTIVITIES = ("stand", "wave", "raise arms", "box")
_SITTING_DOWN = 1.2  # Seconds.

_HALF_A_LEAN = pose_of(pelvis=(0.35, 0, 0), spine=(0.15, 0, 0), neck=(-0.25, 0, 0), left_hip=(-0.7, 0, 0))

# Seconds from one gesture to the next, and the gestures between two with the arms hanging.
_ROUTINES = (
    ("raise arms", 0.6, ("sideways", "slanting up", "overhead", "overhead", "slanting up", "sideways")),
    ("raise arms", 0.6, ("forward", "forward and up", "overhead", "forward", "forward")),
    ("wave", 0.35, ("guard", *("low wave, in", "low wave, out") * 2, "guard")),
    ("wave", 0.4, ("low wave, in", *("high wave, in", "high wave, out") * 2, "low wave, in")),
    ("stand", 0.6, ("carrying", "folded", "folded", "clasped", "on the lap", "on the hips", "on the hips")),
)
_PUNCHES = ("guard", "guard", "forward", "guard", "guard", "guard", "forward", "guard", "guard", "guard")
# Radians at the bottom: the knee, the trunk's lean, and how far the thighs open; then seconds, and the arms.
_SQUATS = (
    ("squat", 1.2, 0.45, 0.08, 2.2, "forward"),
    ("squat", 1.7, 0.7, 0.2, 2.4, "clasped"),
    ("squat", 2.0, 0.55, 0.3, 3.0, "on the lap"),
    ("squat", 2.2, 0.75, 0.15, 2.2, "forward"),
    ("squat", 1.6, 0.35, 0.4, 2.0, "on the hips"),
    ("squat", 1.4, 0.8, 0.12, 1.8, "hanging"),
    ("squat", 1.5, 0.9, 0.3, 2.6, "folded"),
    ("sit", 1.55, 0.05, 0.1, 4.5, "on the lap"),
    ("sit", 1.7, 0.2, 0.3, 4.5, "on the lap"),
)
# Radians to which the thigh rises, seconds for two steps, metres of flight, and the arms.
_STEPS = (
    ("knee raise", 0.3, 1.3, 0.0, "hanging"),
    ("knee raise", 0.6, 1.25, 0.0, "hanging"),
    ("knee raise", 1.3, 1.5, 0.0, "hanging"),
    ("jog in place", 0.2, 0.85, 0.015, "carrying"),
    ("jog in place", 0.45, 0.75, 0.03, "carrying"),
    ("jog in place", 0.8, 0.7, 0.05, "carrying"),
)
_SIDE_STEPS = ((0.2, 1.0), (0.3, 1.3))  # Radians to which each leg opens, and seconds for a step.


def drills(standing: np.ndarray) -> list[tuple[str, Labelled]]:
    """Each with the activity whose latent space suits it."""
    made = [("box", _punches(standing, seconds)) for seconds in (0.2, 0.33)]
    made += [("walk sideways", _side_steps(standing, *steps)) for steps in _SIDE_STEPS]
    for activity, seconds, names in _ROUTINES:
        left = gesture_path(names, seconds)
        idle = np.tile(left[0], (len(left), 1))
        made += [("wave", _with_arms(standing, left, right, activity)) for right in (left, idle)]
    made += [(squat[0], _squat(standing, *squat)) for squat in _SQUATS]
    return made + [(steps[0], _steps(standing, *steps)) for steps in _STEPS]


def _with_arms(standing: np.ndarray, left: np.ndarray, right: np.ndarray, activity: str) -> Labelled:
    poses = np.tile(standing, (len(left), 1))
    poses[:, LEFT_ARM], poses[:, RIGHT_ARM] = left, on_the_right(right)
    return Labelled(
        _planted(poses), np.where(np.linalg.norm(left - left[0], axis=1) > 0.6, activity, "stand")
    )


def _punches(standing: np.ndarray, seconds: float) -> Labelled:
    left, right = (gesture_path(names, seconds) for names in (_PUNCHES, _PUNCHES[-2:] + _PUNCHES[:-2]))
    motion, activities = _with_arms(standing, left, right, "box")
    reach = np.linalg.norm(right[:, 3:], axis=1) - np.linalg.norm(left[:, 3:], axis=1)
    twist = np.outer(reach, pose_of(spine=(0, -0.08, 0), thorax=(0, -0.08, 0)))
    return Labelled(_planted(motion.poses + twist), activities)


def _squat(
    standing: np.ndarray, activity: str, knee: float, lean: float, opening: float, seconds: float, arms: str
) -> Labelled:
    """Sitting is a squat that rests at the bottom with the shins upright, and leans on the way."""
    sitting = activity == "sit"
    times = np.arange(-0.3, seconds + 0.3, 1 / RATE)
    descent = _SITTING_DOWN if sitting else 0.45 * seconds
    depth = np.sin(np.pi / 2 * np.clip(np.minimum(times, seconds - times) / descent, 0, 1)) ** 1.6
    leans = lean * depth + sitting * 0.6 * np.sin(np.pi * depth)
    shin = (0.1 if sitting else 0.3) * knee
    bend = pose_of(
        left_hip=(shin - knee, 1.1 * opening, 0.7 * opening), left_knee=(knee, 0, 0), left_ankle=(-shin, 0, 0)
    )
    left = (
        pose_of(left_hip=(0, 0.5 * opening, 0.3 * opening))
        + np.outer(depth, bend)
        + np.outer(leans, _HALF_A_LEAN)
    )
    poses = standing + left + mirror_pose(left)
    hanging, held = _held("hanging"), _held(arms)
    left_arm = hanging + np.minimum(1.5 * depth, 1)[:, None] * (held - hanging)
    poses[:, LEFT_ARM], poses[:, RIGHT_ARM] = left_arm, on_the_right(left_arm)
    return Labelled(_planted(poses), np.where(depth > 0.1, activity, "stand"))


def _steps(
    standing: np.ndarray, activity: str, thigh: float, seconds: float, flight: float, arms: str
) -> Labelled:
    phases = np.arange(0, 2.5, 1 / (seconds * RATE)) * 2 * np.pi

    def left_side(phase: np.ndarray) -> np.ndarray:
        lift = np.maximum(np.sin(phase) + 0.15, 0) ** 1.5 / 1.15**1.5 + 3 * flight
        knee = min(2 * thigh + 10 * flight, 1.7)
        side = np.outer(
            lift, pose_of(left_hip=(-thigh, 0, 0), left_knee=(knee, 0, 0), left_ankle=(0.15, 0, 0))
        )
        # The arm swings against its leg, and the weight goes over the other foot.
        swing = pose_of(
            left_shoulder=(0.25, 0.25, 0), left_elbow=(0, 0.2, 0), left_hip=(0, 0, 0.04), spine=(0, 0, 0.01)
        )
        return side + np.outer(np.sin(phase), swing)

    poses = np.tile(standing, (len(phases), 1))
    poses[:, LEFT_ARM], poses[:, RIGHT_ARM] = _held(arms), on_the_right(_held(arms)[None])
    poses += left_side(phases) + mirror_pose(left_side(phases + np.pi))
    path = np.column_stack([-0.025 * np.sin(phases), flight * np.sin(phases) ** 4, 0 * phases])
    return Labelled(Motion(poses, np.zeros(len(poses)), path), np.full(len(poses), activity))


def _side_steps(standing: np.ndarray, opening: float, seconds: float) -> Labelled:
    """The left foot steps out, and the right one follows."""
    phases = np.arange(0, 3, 1 / (seconds * RATE)) * 2 * np.pi
    apart = np.outer(
        1 - np.cos(phases), pose_of(left_hip=(0, 0, opening / 2), left_ankle=(0, 0, -opening / 2))
    )
    lift = pose_of(left_hip=(-0.25, 0, 0), left_knee=(0.5, 0, 0), left_ankle=(-0.1, 0, 0))
    left, right = (apart + np.outer(np.maximum(sign * np.sin(phases), 0), lift) for sign in (1, -1))
    poses = standing + left + mirror_pose(right)
    ankle = stand(poses)[0][:, both("ankle")[0], 0]
    path = np.outer(np.cumsum(np.abs(np.gradient(ankle))), (1, 0, 0))
    return Labelled(Motion(poses, np.zeros(len(poses)), path), np.full(len(poses), "walk sideways"))


def _held(name: str) -> np.ndarray:
    path = gesture_path((name, name), 0.2)
    return path[len(path) // 2]


def _planted(poses: np.ndarray) -> Motion:
    """With the pelvis going wherever keeps the feet in their place."""
    feet = stand(poses)[0][:, both("ankle")].mean(axis=1)
    return Motion(poses, np.zeros(len(poses)), -feet * (1, 0, 1))
