"""The joints of a take that retargeting needs: found, stood upright, and brought to our size."""

import re
from dataclasses import dataclass

import numpy as np

from calibration.joint_names import AXES, Mapping, match_joints
from calibration.mocap.take import Take
from core.body.skeleton import INDEX, OFFSETS, SIDES
from core.errors import InputError

_LEG = -OFFSETS[[INDEX["left_knee"], INDEX["left_ankle"]], 1].sum()
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])  # In the order of AXES.
_LEAD_IN = 8  # Frames within which an added T-pose must have given way to the motion.

Joints = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Positions (T, 3) in metres with Y up, and the rotations (T, 3, 3) of the bones that start there.

    `at` has "crown" and the toes only if the take does.
    """

    at: Joints
    turned: Joints


def landmarks_of(take: Take, mapping: Mapping) -> Landmarks:
    matched = match_joints(take, mapping)
    hip, knee, ankle = (take.positions[:, matched[f"left_{part}"]] for part in ("hip", "knee", "ankle"))
    leg = np.median(length(hip - knee) + length(knee - ankle))
    if leg < 1e-9:
        raise InputError(f"{take.path} has a limb of no length. Export it with the whole skeleton.")
    positions = take.positions * _LEG / leg
    kept = _without_added_poses(positions[:, list(matched.values())] - positions[:, [matched["left_hip"]]])
    positions = positions[kept]

    at = {name: positions[:, index] for name, index in matched.items() if not name.endswith("toe")}
    at["pelvis"] = (at["left_hip"] + at["right_hip"]) / 2
    at["collar"] = (at["left_shoulder"] + at["right_shoulder"]) / 2
    turned = {name: take.rotations[kept, index] for name, index in _bones(take, matched).items()}

    up = _DIRECTIONS[AXES.index(mapping.up) if mapping.up else _up_axis(at, turned["pelvis"])]
    upright = np.stack([across := np.roll(np.abs(up), -1), up, np.cross(across, up)])
    if _is_mirrored(at):
        upright[0] *= -1
    positions = positions @ upright.T
    at = {name: values @ upright.T for name, values in at.items()}
    at |= _tips(take, matched, positions, at)
    return Landmarks(at, {name: upright @ rotations for name, rotations in turned.items()})


def _bones(take: Take, matched: dict[str, int]) -> dict[str, int]:
    """Whose rotation each bone has. Rigs keep a limb's twist in a further joint, just above the next."""
    bones = dict(matched)
    for side in SIDES:
        for upper, lower in (("shoulder", "elbow"), ("hip", "knee")):
            if matched[f"{side}_{upper}"] in take.lineage(matched[f"{side}_{lower}"]):
                bones[f"{side}_{upper}"] = take.parents[matched[f"{side}_{lower}"]]
    left, right = (take.lineage(matched[f"{side}_hip"]) for side in SIDES)
    return bones | {"pelvis": next((joint for joint in left if joint in right), left[-1])}


def _without_added_poses(joints: np.ndarray) -> slice:
    """Converters put a T-pose before the motion or after it. Some hold it, or blend from it."""
    steps = length(np.diff(joints, axis=0)).mean(axis=1)

    def added(steps: np.ndarray) -> int:
        lead_in = min(_LEAD_IN, len(steps) // 3)
        jumps = steps[:lead_in] > max(3 * steps[lead_in : 2 * lead_in].max(), 0.02)
        return int(np.flatnonzero(jumps).max(initial=-1)) + 1

    return slice(added(steps), len(joints) - added(steps[::-1]))


def _up_axis(at: Joints, pelvis: np.ndarray) -> int:
    """Three signs vote, since each can mislead: a person may lie, and a file may have any origin or rest."""
    body = unit(at["head"] - (at["left_ankle"] + at["right_ankle"]) / 2) @ _DIRECTIONS.T
    standing = np.mean(np.maximum(body, 0) ** 8, axis=0)
    at_rest = _DIRECTIONS @ unit(np.einsum("tij,ti->j", pelvis, at["collar"] - at["pelvis"]))
    lowest = np.percentile((np.stack([*at.values()]) @ _DIRECTIONS.T).min(axis=0), 15, axis=0)
    on_floor = (np.abs(lowest - 0.08) < 0.15) & (np.median(at["pelvis"] @ _DIRECTIONS.T, axis=0) > 0.06)
    usual = np.isin(AXES, ("y", "z"))
    return int(np.argmax(1.5 * standing + np.maximum(at_rest, 0) + on_floor * (1 + usual) + 0.1 * usual))


def _is_mirrored(at: Joints) -> bool:
    """In left-handed axes, knees bend the wrong way."""
    bend = sum(np.cross(*leg_of(at, side)) for side in SIDES)
    return bool((bend * unit(at["left_hip"] - at["right_hip"])).sum(axis=1).mean() < -0.3)


def _tips(take: Take, matched: dict[str, int], positions: np.ndarray, at: Joints) -> Joints:
    """The top of the head and the toes. Joints of those names may have no length, or lie under the ankle."""
    tips = {}
    for joint in take.below(head := matched["head"]):
        is_top = take.parents[joint] == head and re.search("end|top|nub|site|tip", take.names[joint].lower())
        if is_top and length(positions[:, joint] - at["head"]).mean() > 0.03:
            tips["crown"] = positions[:, joint]
    for side in SIDES:
        ahead = unit(np.cross(leg_of(at, side)[1], at["left_hip"] - at["right_hip"]))
        named = [matched[f"{side}_toe"]] if f"{side}_toe" in matched else []
        for joint in named + take.below(matched[f"{side}_ankle"]):
            if np.percentile(((positions[:, joint] - at[f"{side}_ankle"]) * ahead).sum(axis=1), 90) > 0.05:
                tips[f"{side}_toe"] = positions[:, joint]
                break
    return tips


def leg_of(at: Joints, side: str) -> tuple[np.ndarray, np.ndarray]:
    """The directions of the thigh and the shank."""
    hip, knee, ankle = (at[f"{side}_{part}"] for part in ("hip", "knee", "ankle"))
    return unit(knee - hip), unit(ankle - knee)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return vectors / length(vectors)[..., None]
