"""A take's frames. The latest stay in memory and the rest go to disk, or an hour would need 700 MB."""

import io
import pickle
from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple, overload

from tracker_app.sessions.session import People
from tracker_app.sessions.spool import Spool

_LATEST = 1024  # Frames.
_READ = 4096  # Enough for the plots of a clip at 240 frames a second.


class Entry(NamedTuple):
    """What the timeline shows of the main person; and everybody's poses, or the number to `read` them by."""

    status: str
    activity: str
    people: People | int
    read: Callable[[int], People]

    def fetch(self) -> People:
        return self.read(self.people) if isinstance(self.people, int) else self.people


class Shelf(Sequence[People]):
    """One thread puts frames while others read them. `entries` may be set back to an earlier copy."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._latest: deque[int] = deque()
        self._archive = _Archive()
        self._read, self._kept = self._archive.read, lru_cache(_READ)(Entry.fetch)
        self.close = self._archive.spool.close

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, index: int) -> People: ...

    @overload
    def __getitem__(self, index: slice) -> list[People]: ...

    def __getitem__(self, index: int | slice) -> People | list[People]:
        if isinstance(index, slice):
            return list(map(self._fetch, self.entries[index]))
        return self._fetch(self.entries[index])

    def put(self, index: int, people: People) -> None:
        if len(self._latest) >= _LATEST:
            entry = self.entries[oldest := self._latest.popleft()]
            if not isinstance(entry.people, int):
                self.entries[oldest] = entry._replace(people=self._archive.write(entry.people))
        self.entries[index : index + 1] = [Entry(people[0].status, people[0].activity, people, self._read)]
        self._latest.append(index)

    def _fetch(self, entry: Entry) -> People:
        return self._kept(entry) if isinstance(entry.people, int) else entry.people


class _Archive:
    """Functions stay in memory: those of an insight hold the model, and all frames share them."""

    def __init__(self) -> None:
        self.spool = Spool()
        self._functions: dict[int, FunctionType] = {}

    def write(self, people: People) -> int:
        _Packer(record := io.BytesIO(), self._functions).dump(people)
        self.spool.add(record.getvalue())
        return len(self.spool) - 1

    def read(self, number: int) -> People:
        return _Unpacker(io.BytesIO(self.spool[number]), self._functions).load()


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, functions: dict[int, FunctionType]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._functions = functions

    def persistent_id(self, value: Any) -> int | None:
        return id(self._functions.setdefault(id(value), value)) if type(value) is FunctionType else None


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, functions: dict[int, FunctionType]) -> None:
        super().__init__(file)
        self._functions = functions

    def persistent_load(self, key: int) -> FunctionType:
        return self._functions[key]
