"""Our small TOML formats: recipes, mapping files and camera files."""

import io
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.files import open_regular

LARGEST = 1_000_000  # Bytes.
# tomllib's memory grows with the square of a dotted key's length, and no float holds a number this long.
_ENDLESS = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}|\b\w{256}""")


def read_text(path: Path, what: str) -> str:
    try:
        if path.stat().st_size > LARGEST:
            raise InputError(f"{path} is larger than 1 MB, so it is no {what}. Check the path.")
        with io.TextIOWrapper(open_regular(path), encoding="utf-8-sig") as file:
            return file.read().replace("\N{NO-BREAK SPACE}", " ")
    except OSError as cause:
        raise InputError(f"Cannot read the {what} {path}: {cause.strerror}. Check the path.") from cause
    except ValueError as cause:
        raise InputError(f"Cannot read the {what} {path}: {cause}. It must be text in UTF-8.") from cause


def read_table(path: Path, what: str, version: int) -> dict[str, Any]:
    """The file's top table. `what` names the format, and `version` is the newest that we know."""
    text = read_text(path, what)
    if _ENDLESS.search(text):
        raise InputError(f"{path} has a key or a number that is too long for a {what}. Check the file.")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as cause:
        raise InputError(
            f"Cannot read the {what} {path}: {cause!s:.200}. It must be a TOML file, with text in quotes."
        ) from cause
    if isinstance(found := table.get("version"), int) and found > version:
        raise InputError(f"{path} is a {what} for a newer Shadowpose. Upgrade Shadowpose to use it.")
    return table


def check_keys(path: Path, table: Any, kinds: dict[str, Any], required: Sequence[str] = ()) -> None:
    if not isinstance(table, dict):
        raise InputError(f"In {path}, {table!r:.40} should be a table with {', '.join(kinds)}.")
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"In {path}, `{key:.40}` is unknown. The keys there are {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]) or isinstance(value, bool):
            raise InputError(f"In {path}, `{key}` cannot be {value!r:.40}. See its format in the manual.")
    if missing := [key for key in required if key not in table]:
        raise InputError(f"In {path}, a table lacks `{'` and `'.join(missing)}`. Add what is missing.")
