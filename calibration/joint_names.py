"""Which joint of a foreign skeleton is which of ours."""

import re

from calibration.mocap.take import END, Take
from core.body.skeleton import SIDES
from core.errors import InputError

# Earlier names win: "shoulder" is the collar bone in a skeleton that also has an "arm".
_LIMB_NAMES = {
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "humerus", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "elbow", "radius"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "knee", "shin", "calf", "tibia", "leg"),
    "ankle": ("ankle", "foot"),
    "toe": ("toebase", "toe", "toes", "toejoint", "ball", "forefoot", "footend", "ankleend"),
}
_CENTRE_NAMES = {
    "pelvis": ("hips", "hip", "pelvis", "root", "rootjoint"),
    "head": ("headend", "headtopend", "torsoheadend", "head"),
}


def match_joints(take: Take) -> dict[str, int]:
    """The take's index for the pelvis, the head and each limb joint."""
    plain = {_plain(name): index for index, name in reversed(list(enumerate(take.names)))}
    candidates: dict[str, tuple[str, ...]] = dict(_CENTRE_NAMES)
    for side in SIDES:
        for part, names in _LIMB_NAMES.items():
            candidates[f"{side}_{part}"] = tuple(
                form for name in names for mark in (side, side[0]) for form in _sided(name, mark)
            )
    found = {
        joint: index
        for joint, names in candidates.items()
        if (index := next((plain[name] for name in names if name in plain), None)) is not None
    }
    if missing := [joint for joint in candidates if joint not in found]:
        raise InputError(
            f"{take.path} has no joint that can be recognised as {', '.join(missing)}. "
            "Rename its joints in the usual way: Hips, Head, LeftArm, LeftForeArm, LeftUpLeg and so on."
        )
    return found


def _sided(name: str, mark: str) -> tuple[str, str]:
    stem = name.removesuffix("end")
    return mark + name, stem + mark + name[len(stem) :]


def _plain(name: str) -> str:
    """Lower-case letters and digits, without a namespace such as "mixamorig:"."""
    stem = name.removesuffix(END)
    return re.sub(r"[^a-z0-9]", "", (stem.rpartition(":")[2] + name[len(stem) :]).lower())
