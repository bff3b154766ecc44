"""From any recorded skeleton to ours.

Bones are aimed where the recorded ones point, so the recording's unit, up axis and rest pose do not matter.
Its rotations serve only for what positions cannot tell, such as the twist of a straight limb.
"""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from calibration.joint_names import LIMBS, Mapping
from calibration.landmarks import Joints, Landmarks, landmarks_of, leg_of, length, unit
from calibration.mocap.take import Take
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX, JOINTS, N_ROTATING, OFFSETS, PARENTS, SIDES, both
from core.errors import InputError

SHORTEST = 0.5  # Seconds.
_MARKER_NOISE = 0.015  # Seconds of smoothing.
_HEADING_SMOOTHING = 0.15  # Seconds: the pelvis' swing within a step stays in the pose.
_FOOT_SLOPE = -0.33  # Radians, of a usual bone from the ankle to the toes.
_UP = np.array([0.0, 1.0, 0.0])


def retarget(take: Take, mapping: Mapping | None = None) -> Motion:
    if len(take.positions) < max(SHORTEST * take.rate, 8):
        raise InputError(f"{take.path} is too short: a take needs {SHORTEST} s of motion, and 8 frames.")
    landmarks = landmarks_of(take, mapping or Mapping())
    frames = _aim_bones(landmarks)
    if not all(np.isfinite(frame).all() for frame in frames.values()):
        raise InputError(f"{take.path} has a limb of no length. Export it with the whole skeleton.")
    headings = _smooth(_headings(frames["pelvis"] + frames["thorax"]), _HEADING_SMOOTHING * take.rate)
    facing = Rotation.from_rotvec(np.outer(headings, _UP)).as_matrix()

    parents = [facing] + [frames[JOINTS[parent]] for parent in PARENTS[1:N_ROTATING]]
    local = np.stack(
        [parent.mT @ frames[name] for parent, name in zip(parents, JOINTS, strict=False)], axis=1
    )
    # Matrices are resampled, because a rotation vector wraps around in a somersault.
    local, headings, path = (_resample(each, take.rate) for each in (local, headings, landmarks.at["pelvis"]))
    poses = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(len(local), -1)
    path[:, 1] = _clearance(stand(poses)[0][:, :, 1], path[:, 1])
    return Motion(poses, headings, path)


def _headings(trunk: np.ndarray) -> np.ndarray:
    """From the trunk's sideways axis or, where a person lies on one side, from its front."""
    across = trunk[:, :, 0] + (trunk[:, 1:2, 0] / 2) ** 4 * np.cross(_UP, trunk[:, :, 2])
    return np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))


def _clearance(heights: np.ndarray, pelvis: np.ndarray) -> np.ndarray:
    """Of the lower foot above the floor, from the joints' heights (T, J) above that foot."""
    foot = pelvis - heights[:, 0]
    # Bone lengths differ from the performer's, so a foot within 3 cm of its usual lowest is on the floor,
    # unless the person rests on something else and keeps both feet up.
    rest = foot + np.delete(heights, both("ankle") + both("toe"), axis=1).min(axis=1)
    floor = min(np.percentile(foot, 15) + 0.03, np.percentile(rest, 15) - 0.06)
    return np.maximum(foot - floor, 0)


def _aim_bones(landmarks: Landmarks) -> Joints:
    """World frames (T, 3, 3) of our rotating joints."""
    at, turned = landmarks.at, landmarks.turned
    hips = unit(at["left_hip"] - at["right_hip"])
    shoulders = unit(at["left_shoulder"] - at["right_shoulder"])
    trunk = unit(at["collar"] - at["pelvis"])
    pelvis_up = _fixed_in(turned["pelvis"], trunk) if _carries(turned["pelvis"], hips) else trunk
    back = unit(at["collar"] - at["pelvis"] - OFFSETS[INDEX["spine"], 1] * pelvis_up)
    crown = at["head"]
    if "crown" in at:
        crown = at["crown"]
    elif _carries(turned["pelvis"], hips):
        crown = crown + 0.15 * _fixed_in(turned["head"], back)
    frames = {
        "pelvis": _frame(0, hips, 1, pelvis_up),
        "spine": _frame(1, back, 0, hips + shoulders),
        "thorax": _frame(0, shoulders, 1, back),
        "neck": _frame(1, crown - at["collar"], 0, shoulders),
    }
    for side, outward in zip(SIDES, (1, -1), strict=True):
        shoulder, elbow, wrist, hip, knee, ankle = (f"{side}_{part}" for limb in LIMBS for part in limb)
        arm, forearm = unit(at[elbow] - at[shoulder]), unit(at[wrist] - at[elbow])
        hinge = _hinge(turned[shoulder], arm, forearm, np.cross(arm, frames["thorax"][:, :, 2]))
        frames[shoulder] = _frame(0, outward * arm, 1, -outward * hinge)
        frames[elbow] = _frame(0, outward * forearm, 1, -outward * hinge)

        thigh, shank = leg_of(at, side)
        hinge = _hinge(turned[hip], thigh, shank, hips)
        frames[hip], frames[knee] = _frame(1, -thigh, 0, hinge), _frame(1, -shank, 0, hinge)
        frames[ankle] = _foot_frame(landmarks, side, frames[knee], hinge)
    return frames


def _hinge(turned: np.ndarray, upper: np.ndarray, lower: np.ndarray, if_straight: np.ndarray) -> np.ndarray:
    """The axis about which a limb bends: as it is seen to, or as it rides on the upper bone when straight."""
    bend = np.cross(upper, lower)
    riding = _fixed_in(turned, bend + 0.02 * if_straight) if _carries(turned, upper) else if_straight
    return unit(bend * length(bend)[:, None] ** 2 + 0.2 * riding)


def _foot_frame(landmarks: Landmarks, side: str, shank: np.ndarray, knee_hinge: np.ndarray) -> np.ndarray:
    """Skeletons slope the foot bone as they like, so call it flat where a standing foot moves least."""
    ankle, turned = landmarks.at[f"{side}_ankle"], landmarks.turned[f"{side}_ankle"]
    knee = landmarks.turned[f"{side}_knee"]
    if (toe := landmarks.at.get(f"{side}_toe")) is None:
        usual = shank @ (0, np.sin(_FOOT_SLOPE), np.cos(_FOOT_SLOPE))
        toe = ankle + 0.15 * (_fixed_in(turned, usual) if _carries(knee, shank[:, :, 1]) else usual)
    forward = unit(toe - ankle)
    at_rest = np.arcsin(np.clip(_mean_in(turned, forward) @ _mean_in(knee, shank[:, :, 1]), -1, 1))
    slope = at_rest if -1.1 < at_rest < 0 else _FOOT_SLOPE  # Not every rest pose stands.
    speed = length(np.gradient(ankle, axis=0)) + length(np.gradient(toe, axis=0))
    if (standing := (speed <= np.percentile(speed, 15)) & (shank[:, 1, 1] > 0.6)).any():
        steepest = min(slope, -0.6)  # Sprinters never put a heel down.
        slope = np.clip(np.median(np.arcsin(forward[standing, 1])), steepest, 0.0)
    return _frame(2, forward, 0, knee_hinge) @ Rotation.from_rotvec([slope, 0, 0]).as_matrix()


def _mean_in(turned: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return np.einsum("tij,ti->j", turned, directions) / len(turned)


def _carries(turned: np.ndarray, bone: np.ndarray) -> bool:
    """Whether the rotations move the bone. Some files move their joints by position channels alone."""
    return bool(length(_mean_in(turned, bone)) > 0.995)


def _fixed_in(turned: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The direction, fixed in the moving frames, that follows the given ones best."""
    return unit(turned @ _mean_in(turned, directions))


def _frame(exact_axis: int, exact: np.ndarray, rough_axis: int, rough: np.ndarray) -> np.ndarray:
    """Rotations that have one column along `exact` and another as near to `rough` as can be."""
    columns = {exact_axis: (exact := unit(exact))}
    columns[rough_axis] = unit(rough - exact * (rough * exact).sum(axis=1, keepdims=True))
    last = 3 - exact_axis - rough_axis
    columns[last] = np.cross(columns[(last + 1) % 3], columns[(last + 2) % 3])
    return np.stack([columns[axis] for axis in range(3)], axis=-1)


def _resample(values: np.ndarray, rate: float) -> np.ndarray:
    times = np.arange(len(values)) / rate
    spline = make_interp_spline(times, _smooth(values, _MARKER_NOISE * rate))
    return spline(np.arange(0, times[-1] + 1e-6, 1 / RATE))


def _smooth(values: np.ndarray, frames: float) -> np.ndarray:
    """Gaussian smoothing that keeps the slope at both ends."""
    margin = int(4 * frames) + 1
    widths = [(margin, margin)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]
