"""Recipes: which stretches of which takes a model learns."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from calibration.mocap import read_take
from calibration.retarget import retarget
from core.body.motion import Motion
from core.errors import InputError

VERSION = 1
_RATES = (10, 2000)


@dataclass(frozen=True)
class Excerpt:
    """Part of a take: `seconds` is its start and end, and `rate` overrides the file's frame rate."""

    path: Path
    activity: str
    seconds: tuple[float, float] | None = None
    rate: float | None = None

    def load(self) -> Motion:
        take = read_take(self.path)
        rate = self.rate or take.rate
        if not _RATES[0] <= rate <= _RATES[1]:
            raise InputError(
                f"{self.path} claims {rate:.3g} frames a second. Give its true `rate` in a recipe."
            )
        start, end = self.seconds or (0, len(take.positions) / rate)
        frames = slice(round(start * rate), round(end * rate))
        return retarget(
            replace(take, positions=take.positions[frames], rotations=take.rotations[frames], rate=rate)
        )


@dataclass(frozen=True)
class Recipe:
    excerpts: Sequence[Excerpt]
    credit: str = ""


def recipe_for(inputs: Sequence[Path], folder: Path | None = None) -> Recipe:
    """One recipe file, whose takes are in `folder` or beside it; or takes, each an activity of its own."""
    if not any(path.suffix.lower() == ".toml" for path in inputs):
        # A shell pattern such as 16* also matches the skeleton, which its AMC files find by themselves.
        takes = [path for path in inputs if path.suffix.lower() != ".asf"] or inputs
        return Recipe([Excerpt(path, path.stem) for path in takes])
    if len(inputs) > 1:
        raise InputError("A recipe must be the only input. List the other takes in it.")
    path = inputs[0]
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as cause:
        raise InputError(
            f"Cannot read the recipe {path}: {cause}. It must be a TOML file in UTF-8."
        ) from cause
    if isinstance(version := table.get("version"), int) and version > VERSION:
        raise InputError(f"{path} is a recipe for a newer Shadowpose. Upgrade Shadowpose to use it.")
    _check(path, table, {"version": int, "credit": str, "takes": list}, required=("version", "takes"))
    excerpts = [
        excerpt for entry in table["takes"] for excerpt in _excerpts(path, entry, folder or path.parent)
    ]
    if not excerpts:
        raise InputError(f"{path} lists no takes. Add one to `takes`, with `files` and `activity`.")
    return Recipe(excerpts, table.get("credit", ""))


def _excerpts(path: Path, entry: Any, folder: Path) -> list[Excerpt]:
    kinds = {"files": list, "activity": str, "seconds": list, "rate": int | float}
    _check(path, entry, kinds, required=("files", "activity"))
    match entry.get("seconds"):
        case None:
            seconds = None
        case [int() | float() as start, int() | float() as end] if 0 <= start < end < 1e6:
            seconds = (start, end)
        case _:
            raise InputError(f"In {path}, `seconds` must be a start and a later end, such as [0, 2.5].")
    if not all(isinstance(name, str) for name in entry["files"]):
        raise InputError(f"In {path}, `files` must be a list of names in quotes.")
    return [Excerpt(folder / name, entry["activity"], seconds, entry.get("rate")) for name in entry["files"]]


def _check(path: Path, table: Any, kinds: dict[str, Any], required: Sequence[str]) -> None:
    if not isinstance(table, dict) or not set(required) <= set(table):
        raise InputError(f"In {path}, a table lacks `{'` or `'.join(required)}`. Add what is missing.")
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"In {path}, `{key}` is unknown. The keys there are {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise InputError(
                f"In {path}, `{key}` cannot be {value!r}. See the recipe's format in the manual."
            )
