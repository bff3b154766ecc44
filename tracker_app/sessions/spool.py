"""Records that are kept on disk while something is open, and vanish with the process."""

import tempfile
import threading
from array import array
from contextlib import suppress

import platformdirs

from core.errors import InputError
from core.files import writing


class Spool:
    """One thread may add records while others read them."""

    def __init__(self) -> None:
        # The temporary folder may be in memory.
        self._folder = platformdirs.user_cache_path("shadowpose", appauthor=False)
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._lock = threading.Lock()
        self._ends = array("q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, record: bytes) -> None:
        with self._lock, writing(self._folder):
            if not self._file.closed:
                self._file.seek(self._ends[-1])
                written = self._file.write(record)
                self._file.flush()  # Or a full disk would be met by a reader.
                self._ends.append(self._ends[-1] + written)

    def __getitem__(self, index: int) -> bytes:
        with self._lock:
            if self._file.closed:
                raise InputError("The clip has been closed.")
            self._file.seek(self._ends[index])
            return self._file.read(self._ends[index + 1] - self._ends[index])

    def close(self) -> None:
        with self._lock, suppress(OSError):  # What a full disk refused is no longer wanted.
            self._file.close()
