"""What an output folder remembers: which input each name stands for, and what is finished."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path

from core.archive import check_version, reading
from core.files import Replacement, open_regular, writing
from tracker_app.batch.job import Outcome
from tracker_app.options import Options

VERSION = 1
SUMMARY = "summary.csv"
_LARGEST = 1_000_000  # Bytes in a record.
_RESERVED = re.compile(r"summary|.*-person\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """`claimed` are the files that this input may replace. `outcome` holds while `fingerprint` does."""

    name: str
    source: str
    claimed: list[str]
    fingerprint: str = ""
    outcome: Outcome | None = None


class Ledger:
    """A small file for each input, so that a batch which is killed forgets nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / ".shadowpose"
        self._entries = {path.stem.casefold(): _read(path) for path in self.home.glob("[!.]*.json")}
        self._names = {entry.source: entry.name for entry in self._entries.values()}

    def claim(self, source: Path, suffixes: Sequence[str], ambiguous: bool) -> Entry:
        """Under the name that it had before, or else one that no other input and no other file has."""
        for name in self._names_for(source, ambiguous):
            entry, files = (
                self._entries.get(name.casefold(), Entry(name, str(source), [])),
                files_of(name, suffixes),
            )
            foreign = [file for file in files if file not in entry.claimed and (self.folder / file).exists()]
            if entry.source == str(source) and not foreign and not _RESERVED.fullmatch(name):
                break
        claimed = sorted({*entry.claimed, *files})
        return entry if claimed == entry.claimed else self.keep(replace(entry, claimed=claimed))

    def is_finished(self, entry: Entry, suffixes: Sequence[str], fingerprint: str) -> bool:
        made = entry.outcome.files if entry.outcome and entry.fingerprint == fingerprint else []
        return set(files_of(entry.name, suffixes)) <= set(made) and all(
            (self.folder / f).exists() for f in made
        )

    def keep(self, entry: Entry) -> Entry:
        with Replacement(self.home / f"{entry.name}.json") as output, writing(self.folder):
            output.file.write(json.dumps({"version": VERSION, **asdict(entry)}).encode())
            output.commit()
        self._entries[entry.name.casefold()] = entry
        return entry

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """For files in the making. A folder from `tempfile` would shut out the workers of another user."""
        path = self.home.resolve() / f"staging-{secrets.token_hex(4)}"
        with writing(self.folder):
            path.mkdir()
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def _names_for(self, source: Path, ambiguous: bool) -> Iterator[str]:
        if str(source) in self._names:
            yield self._names[str(source)]
        if not ambiguous:
            yield _plain(source.stem)
        yield (longer := _plain(f"{source.parent.name}-{source.stem}"))
        yield from (f"{longer}-{number}" for number in count(2))


def files_of(name: str, suffixes: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{name}-overlay.mp4" if suffix == ".mp4" else name + suffix for suffix in suffixes)


def fingerprint_of(source: Path, options: Options) -> str:
    """It changes with the input, the options, the files that they name, and the release."""
    facts: list[object] = [version("shadowpose"), options]
    with suppress(OSError):  # The worker will say what is wrong.
        for path in (*options.files(), *(sorted(source.iterdir()) if source.is_dir() else [source])):
            facts.append((path.name, path.stat().st_size, path.stat().st_mtime_ns))
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _plain(name: str) -> str:
    """Not hidden, and with room for a suffix."""
    return os.fsencode(name)[:200].decode(errors="ignore").lstrip("-.") or "clip"


def _read(path: Path) -> Entry:
    with reading(path, "batch record", "Delete it."), open_regular(path) as file:
        stored = json.loads(file.read(_LARGEST))
        check_version(path, "batch record", stored["version"], VERSION)
        outcome = None if stored["outcome"] is None else Outcome(**stored["outcome"])
        texts = [stored["source"], stored["fingerprint"], *stored["claimed"]]
        texts += [outcome.message, *outcome.files] if outcome else []
        counts = list(dict.values(outcome.statuses)) if outcome else []
        if not all(type(text) is str for text in texts) or not all(type(n) is int for n in counts):
            raise ValueError("a value has the wrong type")
        return Entry(path.stem, stored["source"], stored["claimed"], stored["fingerprint"], outcome)
