"""From any recorded skeleton to ours.

Bones are aimed where the recorded ones point, so the recording's unit, up axis and rest pose do not matter.
Its rotations serve only for what positions cannot tell, such as the twist of a straight limb.
"""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from calibration.joint_names import match_joints
from calibration.mocap.take import Take
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.skeleton import INDEX, JOINTS, N_ROTATING, OFFSETS, PARENTS, SIDES
from core.errors import InputError

SHORTEST = 0.5  # Seconds.
_MARKER_NOISE = 0.015  # Seconds of smoothing.
_HEADING_SMOOTHING = 0.15  # Seconds: the pelvis' swing within a step stays in the pose.
_UP = np.array([0.0, 1.0, 0.0])

Joints = dict[str, np.ndarray]


def retarget(take: Take) -> Motion:
    if len(take.positions) < max(SHORTEST * take.rate, 6):
        raise InputError(f"{take.path} is too short: a take needs {SHORTEST} s of motion.")
    at, turned = _upright_joints(take)
    frames = _aim_bones(at, turned)
    across = frames["pelvis"][:, :, 0] + frames["thorax"][:, :, 0]
    headings = np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))
    headings = _smooth(headings, _HEADING_SMOOTHING * take.rate)
    facing = Rotation.from_rotvec(np.outer(headings, _UP)).as_matrix()

    parents = [facing] + [frames[JOINTS[parent]] for parent in PARENTS[1:N_ROTATING]]
    local = np.stack(
        [parent.mT @ frames[name] for parent, name in zip(parents, JOINTS, strict=False)], axis=1
    )
    if not np.isfinite(local).all():
        raise InputError(f"{take.path} has a limb of no length. Export it with the whole skeleton.")
    poses = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(len(local), -1)
    poses, headings, path = (_resample(values, take.rate) for values in (poses, headings, at["pelvis"]))

    clearance = path[:, 1] - stand(poses)[0][:, 0, 1]
    # Bone lengths differ from the performer's, so a foot within 3 cm of its usual lowest is on the floor.
    path[:, 1] = np.maximum(clearance - np.percentile(clearance, 15) - 0.03, 0)
    return Motion(poses, headings, path)


def _upright_joints(take: Take) -> tuple[Joints, Joints]:
    """Positions, with Y up and our leg length, and rotations of the matched joints."""
    matched = match_joints(take)
    moves = np.linalg.norm(np.diff(take.positions[:6], axis=0), axis=-1).mean(axis=1)
    first = int(moves[0] > 5 * moves[1:].max())  # Many converters put a T-pose before the motion.
    at = {name: take.positions[first:, index] for name, index in matched.items()}

    leg = sum(
        _length(at[f"left_{a}"] - at[f"left_{b}"]).mean() for a, b in (("hip", "knee"), ("knee", "ankle"))
    )
    scale = -OFFSETS[[INDEX["left_knee"], INDEX["left_ankle"]], 1].sum() / max(leg, 1e-12)
    body = (at["head"] - (at["left_ankle"] + at["right_ankle"]) / 2).mean(axis=0)
    up = np.where(np.arange(3) == np.abs(body).argmax(), np.sign(body), 0)
    upright = np.stack([side := np.roll(np.abs(up), -1), up, np.cross(side, up)])

    at = {name: scale * positions @ upright.T for name, positions in at.items()}
    at["pelvis"] = (at["left_hip"] + at["right_hip"]) / 2
    return at, {name: upright @ take.rotations[first:, index] for name, index in matched.items()}


def _aim_bones(at: Joints, turned: Joints) -> Joints:
    """World frames (T, 3, 3) of our rotating joints."""
    hips = _unit(at["left_hip"] - at["right_hip"])
    shoulders = _unit(at["left_shoulder"] - at["right_shoulder"])
    collar = (at["left_shoulder"] + at["right_shoulder"]) / 2
    trunk = _unit(collar - at["pelvis"])
    pelvis_up = _fixed_in(turned["pelvis"], trunk)
    back = _unit(collar - at["pelvis"] - OFFSETS[INDEX["spine"], 1] * pelvis_up)
    frames = {
        "pelvis": _frame(0, hips, 1, pelvis_up),
        "spine": _frame(1, back, 0, hips + shoulders),
        "thorax": _frame(0, shoulders, 1, back),
        "neck": _frame(1, at["head"] - collar, 0, shoulders),
    }
    for side, outward in zip(SIDES, (1, -1), strict=True):
        shoulder, elbow, wrist, hip, knee, ankle, toe = (
            f"{side}_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
        )
        arm, forearm = _unit(at[elbow] - at[shoulder]), _unit(at[wrist] - at[elbow])
        hinge = _hinge(turned[shoulder], arm, forearm, np.cross(arm, frames["thorax"][:, :, 2]))
        frames[shoulder] = _frame(0, outward * arm, 1, -outward * hinge)
        frames[elbow] = _frame(0, outward * forearm, 1, -outward * hinge)

        thigh, shank = _unit(at[knee] - at[hip]), _unit(at[ankle] - at[knee])
        hinge = _hinge(turned[hip], thigh, shank, hips)
        frames[hip], frames[knee] = _frame(1, -thigh, 0, hinge), _frame(1, -shank, 0, hinge)
        frames[ankle] = _foot_frame(at[ankle], at[toe], hinge)
    return frames


def _hinge(turned: np.ndarray, upper: np.ndarray, lower: np.ndarray, if_straight: np.ndarray) -> np.ndarray:
    """The axis about which a limb bends, as it rides on the upper bone."""
    return _fixed_in(turned, np.cross(upper, lower) + 0.02 * if_straight)


def _foot_frame(ankle: np.ndarray, toe: np.ndarray, knee_hinge: np.ndarray) -> np.ndarray:
    """Skeletons slope the foot bone as they like, so call it flat where the foot moves least."""
    forward = _unit(toe - ankle)
    speed = _length(np.gradient(ankle, axis=0)) + _length(np.gradient(toe, axis=0))
    slope = np.median(np.arcsin(forward[speed <= np.percentile(speed, 15), 1]))
    slope = np.clip(slope, -0.6, 0.0)  # Sprinters never put a heel down.
    return _frame(2, forward, 0, knee_hinge) @ Rotation.from_rotvec([slope, 0, 0]).as_matrix()


def _fixed_in(turned: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The direction, fixed in the moving frames, that follows the given ones best."""
    return _unit(turned @ np.einsum("tij,ti->j", turned, directions))


def _frame(exact_axis: int, exact: np.ndarray, rough_axis: int, rough: np.ndarray) -> np.ndarray:
    """Rotations that have one column along `exact` and another as near to `rough` as can be."""
    columns = {exact_axis: (exact := _unit(exact))}
    columns[rough_axis] = _unit(rough - exact * (rough * exact).sum(axis=1, keepdims=True))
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


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return vectors / _length(vectors)[..., None]
