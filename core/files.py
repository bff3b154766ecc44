"""Writing files so that a failure loses nothing."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import InputError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in existing):
            raise InputError(f"The output {output} is also an input. Give it another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` if, and only if, the block ends well."""
    target = path.resolve()  # Write through a link, not over it.
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is a folder, a device or read-only. Give another name.")
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with writing(path):
            scratch.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        yield scratch
        with writing(path):
            scratch.replace(target)
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of the disk in terms of the file that the user asked for."""
    try:
        yield
    except OSError as cause:
        advice = "Check that its folder exists, may be written to, and has room."
        raise InputError(f"Cannot write {path}: {cause.strerror}. {advice}") from cause
