"""A recording's poses, on disk as they come, so that a killed process loses none."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from core.files import writing
from tracker_app.exports.arrays import VERSION
from tracker_app.exports.take import COLUMNS, STATUSES
from tracker_app.results import TrackedPose


class Journal:
    """An .npy file of one record for each pose, named after `output`. `load_track` reads it.

    It is removed when its block ends well or nobody was seen, and is otherwise left for the user.
    """

    def __init__(self, output: Path, activities: Sequence[str]) -> None:
        names = (output.with_name(f"{output.stem}-rescue{n if n > 1 else ''}.npy") for n in count(1))
        self._count, self._anybody = 0, False
        self._longest = {"status": max(STATUSES, key=len), "activity": max(activities, key=len)}
        self._record: np.dtype | None = None
        with writing(output):
            self.path = next(name for name in names if not os.path.lexists(name))
            self._file = self.path.open("xb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close()
        if failure is None or not self._anybody:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        """The file stays."""
        with suppress(OSError):
            self._file.close()

    def add(self, pose: TrackedPose) -> None:
        values = {"version": VERSION} | {name: getattr(pose, name) for name in COLUMNS}
        with writing(self.path):
            if self._record is None:
                self._record = np.dtype([_field(*item) for item in (values | self._longest).items()])
                self._write_header(self._record)
            self._file.write(np.array(tuple(values.values()), self._record).tobytes())
            self._count += 1
            self._anybody |= pose.status != "absent"
            self._write_header(self._record)

    def _write_header(self, record: np.dtype) -> None:
        """NumPy pads it, so that the count can grow in place."""
        self._file.seek(0)  # Seeking flushes, so the count never runs ahead of the records.
        header = {"descr": record.descr, "fortran_order": False, "shape": (self._count,)}
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, os.SEEK_END)


def _field(name: str, example: object) -> tuple:
    value = np.asarray(example)
    return name, np.float32 if value.ndim else value.dtype, value.shape
