"""Which joint of a foreign skeleton is which of ours: by its usual names, or by a mapping file."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path

from calibration.mocap.take import END, Take
from calibration.tables import check_keys, read_table
from core.body.skeleton import SIDES
from core.errors import InputError

VERSION = 1
AXES = ("x", "y", "z", "-x", "-y", "-z")
LIMBS = (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))

# Earlier names win: "shoulder" is the collar bone in a skeleton that also has an "arm".
_NAMES = {
    "shoulder": ("upperarm", "uparm", "uarm", "armupper", "arm", "shldr", "humerus", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "farm", "armlower", "elbow", "radius", "ulna"),
    "wrist": ("wrist", "hand", "palm"),
    "hip": ("upleg", "upperleg", "legupper", "thigh", "femur", "hip", "leg"),
    "knee": ("lowerleg", "lowleg", "leglower", "knee", "shin", "calf", "tibia", "shank", "leg"),
    "ankle": ("ankle", "talus", "foot"),
    "toe": ("toebase", "toe", "toes", "ball", "bigtoe", "footindex"),
}
_SIDED = {
    form: (side, name)
    for side, marks in zip(SIDES, (("left", "l", "lft", "lf"), ("right", "r", "rgt", "rt")), strict=True)
    for names in _NAMES.values()
    for mark, name in product(marks, names)
    for form in (mark + name, name + mark)
}
_FILLER = {"bend", "bind", "bone", "jnt", "joint", "stretch"}
_NEEDED = ("head", *(f"{side}_{part}" for side in SIDES for limb in LIMBS for part in limb))
_MAPPED = (*_NEEDED, *(f"{side}_toe" for side in SIDES))


@dataclass(frozen=True)
class Mapping:
    """The take's own names for some of our joints, and its up axis."""

    joints: dict[str, str] = field(default_factory=dict)
    up: str | None = None


def read_mapping(path: Path) -> Mapping:
    table = read_table(path, "mapping file", VERSION)
    check_keys(path, table, {"version": int, "up": str} | dict.fromkeys(_MAPPED, str))
    if (up := table.get("up")) is not None and (up := up.strip(" +").lower()) not in AXES:
        raise InputError(f"In {path}, `up` must be one of {', '.join(AXES)}.")
    return Mapping({joint: table[joint] for joint in _MAPPED if joint in table}, up)


def match_joints(take: Take, mapping: Mapping) -> dict[str, int]:
    """The take's index for the head, each limb joint, and the toes where it names them."""
    endings = [_endings(name) for name in take.names]
    sided = [next((_SIDED[ending] for ending in each if ending in _SIDED), None) for each in endings]
    given = {joint: _index_of(take, name) for joint, name in mapping.joints.items()}
    if len(set(given.values())) < len(given):
        raise InputError(f"The mapping file gives one joint of {take.path} twice. Name each joint once.")

    def candidates(side: str, part: str) -> list[int]:
        if f"{side}_{part}" in given:
            return [given[f"{side}_{part}"]]
        named = [index for name in _NAMES[part] for index, own in enumerate(sided) if own == (side, name)]
        named.sort(key=lambda index: "hipjoint" in take.names[index].lower())  # CMU's lies at the pelvis.
        return [index for index in named if index not in given.values()][:12]

    found: dict[str, int | None] = {"head": given.get("head", _head(take, endings))}
    for side in SIDES:
        for limb in LIMBS:
            upper, lower, tip = _best_chain(take, [candidates(side, part) for part in limb])
            chain = upper, lower, _end_of(take, lower) if tip is None else tip
            found |= {f"{side}_{part}": index for part, index in zip(limb, chain, strict=True)}
        found[f"{side}_toe"] = next(iter(candidates(side, "toe")), None)
    if missing := [joint for joint in _NEEDED if found[joint] is None]:
        raise InputError(
            f"{take.path} has no joint that can be recognised as {', '.join(missing)}. Give --mapping a file "
            f'with a line for each, such as {missing[0]} = "its name in the take". {_listed(take)}'
        )
    return {joint: index for joint, index in found.items() if index is not None}


def _best_chain(take: Take, candidates: list[list[int]]) -> tuple[int | None, ...]:
    """Distinct joints for a limb. A rig's controls share their names, but do not hang from one another."""

    def faults(chain: tuple[int | None, ...]) -> tuple[int, int]:
        joints = [joint for joint in chain if joint is not None]
        if len(set(joints)) < len(joints):
            return len(chain) + 1, 0
        return chain.count(None), sum(upper not in take.lineage(lower) for upper, lower in pairwise(joints))

    return min(product(*([*each, None] for each in candidates)), key=faults)


def _end_of(take: Take, joint: int | None) -> int | None:
    """Plain skeletons have no joint for the hand or the foot, only the end of the bone before it."""
    ends = (
        index for index, name in enumerate(take.names) if take.parents[index] == joint and name.endswith(END)
    )
    return next(ends, None)


def _head(take: Take, endings: list[list[str]]) -> int | None:
    """The joint of that name or, as in Rigify, the last of a spine whose seven bones are only numbered."""
    heads = [index for name in ("head", "neckend") for index, each in enumerate(endings) if name in each]
    spine = [index for index, each in enumerate(endings) if "spine" in each]
    last = max(spine, key=lambda index: len(set(take.lineage(index)) & set(spine)), default=None)
    return heads[0] if heads else last if len(spine) >= 7 else None


def _endings(name: str) -> list[str]:
    """A name's words from each one on, joined: a prefix such as "mixamorig:" or "Bip01 " may be anything."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    words = [word for word in words if word not in _FILLER]
    return ["".join(words[first:]) for first in range(max(len(words) - 8, 0), len(words))]


def _index_of(take: Take, name: str) -> int:
    for spelling in (str, lambda text: unicodedata.normalize("NFKC", text).strip().casefold()):
        if spelling(name) in (names := [spelling(own) for own in take.names]):
            return names.index(spelling(name))
    raise InputError(f"{take.path} has no joint {name!r:.60}. Correct the mapping file. {_listed(take)}")


def _listed(take: Take) -> str:
    names = [name[:40] for name in take.names if not name.endswith(END)]
    return f"Its joints are {', '.join(names[:80])}{' and more' if len(names) > 80 else ''}."
