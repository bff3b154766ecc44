"""Recipes: which stretches of which takes a model learns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from calibration.joint_names import Mapping, read_mapping
from calibration.mocap import read_take
from calibration.retarget import retarget
from calibration.tables import check_keys, read_table
from core.body.motion import Motion
from core.errors import InputError
from core.tracking.model_file import LONGEST_NAME, MOST_SPACES

VERSION = 1
_MOST = {"network_steps": 100_000, "knee_sag": 30}
_MOST_TAKES = 2000  # So many of the shortest are more than a model holds.
_RATES = (10, 2000)


@dataclass(frozen=True)
class Excerpt:
    """Part of a take: `seconds` is its start and end, and `rate` overrides the file's frame rate."""

    path: Path
    activity: str
    seconds: tuple[float, float] | None = None
    rate: float | None = None
    mapping: Mapping = field(default_factory=Mapping, hash=False)

    def load(self) -> Motion:
        take = read_take(self.path)
        rate = take.rate if self.rate is None else self.rate
        if not _RATES[0] <= rate <= _RATES[1]:
            raise InputError(
                f"{self.path} claims {rate:.3g} frames a second. Give its true `rate` in a recipe."
            )
        duration = len(take.positions) / rate
        start, end = self.seconds or (0, duration)
        if start >= duration:
            raise InputError(f"{self.path} ends at {duration:.1f} s. Give `seconds` that start before that.")
        frames = slice(round(start * rate), round(end * rate))
        take = replace(take, positions=take.positions[frames], rotations=take.rotations[frames], rate=rate)
        return retarget(take, self.mapping)


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains the fields."""

    excerpts: Sequence[Excerpt]
    credit: str = ""
    held_out: Sequence[Excerpt] = ()
    spaces: dict[str, list[str]] = field(default_factory=dict)
    rare: Sequence[str] = ()
    network_steps: int = 0
    knee_sag: float = 0


def recipe_for(inputs: Sequence[Path], folder: Path | None = None, mapping: Path | None = None) -> Recipe:
    """One recipe file, whose takes are in `folder` or beside it; or takes, each an activity of its own.

    The `mapping` file serves every take that names none of its own.
    """
    names = read_mapping(mapping) if mapping else Mapping()
    if not any(path.suffix.lower() == ".toml" for path in inputs):
        # A shell pattern such as 16* also matches the skeleton, which its AMC files find by themselves.
        takes = [path for path in inputs if path.suffix.lower() != ".asf"] or inputs
        return Recipe([Excerpt(path, path.stem, mapping=names) for path in takes])
    if len(inputs) > 1:
        raise InputError(
            "A recipe must be the only input. List other takes in it; a mapping file goes after --mapping."
        )
    path = inputs[0]
    table = read_table(path, "recipe", VERSION)
    kinds = {"version": int, "credit": str, "takes": list, "held_out": list, "spaces": dict, "rare": list}
    check_keys(
        path, table, kinds | {"network_steps": int, "knee_sag": int | float}, required=("version", "takes")
    )
    mapping_in = cache(lambda file: names if file is None else read_mapping(path.parent / file))
    excerpts, held_out = (
        [
            excerpt
            for entry in table.get(key, ())
            for excerpt in _excerpts(path, entry, folder or path.parent, mapping_in)
        ]
        for key in ("takes", "held_out")
    )
    if not excerpts:
        raise InputError(f"{path} lists no takes. Add one to `takes`, with `files` and `activity`.")
    spaces, rare = table.get("spaces", {}), table.get("rare", [])
    if max(len(excerpts), len(held_out)) > _MOST_TAKES or len(spaces) > MOST_SPACES:
        raise InputError(f"{path} lists more than {_MOST_TAKES} takes or {MOST_SPACES} spaces. Split it.")
    activities = {excerpt.activity for excerpt in excerpts}
    for key, listed in [("rare", rare), *spaces.items()]:
        if not isinstance(listed, list) or not all(
            isinstance(each, str) and each in activities for each in listed
        ):
            raise InputError(f"In {path}, `{key:.40}` must be a list of activities that `takes` has.")
    for key, most in _MOST.items():
        if not 0 <= table.get(key, 0) <= most:
            raise InputError(f"In {path}, `{key}` must be from 0 to {most}.")
    return Recipe(
        excerpts, table.get("credit", ""), held_out, spaces, rare, **{key: table.get(key, 0) for key in _MOST}
    )


def _excerpts(
    path: Path, entry: Any, folder: Path, mapping_in: Callable[[str | None], Mapping]
) -> list[Excerpt]:
    kinds = {"files": list, "activity": str, "seconds": list, "rate": int | float, "mapping": str}
    check_keys(path, entry, kinds, required=("files", "activity"))
    match entry.get("seconds"):
        case None:
            seconds = None
        case [int() | float() as start, int() | float() as end] if 0 <= start < end < 1e6:
            seconds = (start, end)
        case _:
            raise InputError(f"In {path}, `seconds` must be a start and a later end, such as [0, 2.5].")
    if not all(isinstance(name, str) and name.isprintable() for name in entry["files"]):
        raise InputError(f"In {path}, `files` must be a list of names in quotes, with / between folders.")
    if not 0 < len(activity := entry["activity"].strip()) <= LONGEST_NAME:
        raise InputError(f"In {path}, an `activity` is empty or too long. Give it a short name.")
    names = mapping_in(entry.get("mapping"))
    return [Excerpt(folder / name, activity, seconds, entry.get("rate"), names) for name in entry["files"]]
