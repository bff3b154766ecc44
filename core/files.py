"""Opening files so that nothing hangs, and writing them so that a failure loses nothing."""

import errno
import io
import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

from core.errors import InputError


def open_regular(path: Path) -> BinaryIO:
    """For reading. A pipe would keep us waiting, and a device or a file in /proc may never end."""
    status = path.stat()
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        return io.BytesIO()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise PermissionError(errno.EPERM, "It is a device or a pipe")
    return path.open("rb")


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110 (Path's own may raise.)
    for output in outputs:
        with writing(output):
            if output.exists() and any(output.samefile(path) for path in existing):
                raise InputError(f"The output {output} is also an input. Give it another name.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of the disk in terms of the file that the user asked for."""
    try:
        yield
    except OSError as cause:
        advice = "Check that its folder exists, is writable and has room, and that no program has it open."
        raise InputError(f"Cannot write {path}: {cause.strerror}. {advice}") from cause


class Replacement:
    """A scratch `file` that takes the place of `path` on `commit`, and is otherwise removed."""

    def __init__(self, path: Path) -> None:
        self.path, self._target = path, Path(os.path.realpath(path))  # Write through a link, not over it.
        self._scratch = self._target.with_name(f".shadowpose-{secrets.token_hex(6)}.partial")
        with writing(path):
            exists = self._target.exists()
            if exists and not (self._target.is_file() and os.access(self._target, os.W_OK)):
                raise InputError(
                    f"Cannot write {path}: it is a folder, a device or read-only. Give another name."
                )
            self._scratch.touch(self._target.stat().st_mode & 0o777 if exists else 0o666, exist_ok=False)
            self.file = self._scratch.open("wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self.file.close()
        self._scratch.unlink(missing_ok=True)

    def commit(self, keep_existing: bool = False) -> Path:
        """Returns where the file went: under a numbered name, if an existing one must be kept."""
        path, target = self.path, self._target
        if keep_existing and target.exists():
            names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
            path = target = next(name for name in names if not name.exists())
        self.close()
        with writing(path):
            self._scratch.replace(target)
        return path

    def close(self) -> None:
        """Once all is on the disk."""
        if not self.file.closed:
            with writing(self.path):
                self.file.flush()
                os.fsync(self.file.fileno())
                self.file.close()


def commit_together(files: Sequence[Replacement], keep_existing: bool = False) -> list[Path]:
    for file in files:  # A disk that is full must say so before the first file is replaced.
        file.close()
    return [file.commit(keep_existing) for file in files]
