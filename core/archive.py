"""Opening our NPZ formats, which may come from a stranger."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from core.errors import InputError

_LARGEST = 200_000_000  # Bytes that a file may unpack to, beyond its own size.
_DAMAGE = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    MemoryError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def reading(path: Path, kind: str, advice: str) -> Iterator[None]:
    """Report what NumPy or a check raises in the block as damage to a file of that kind."""
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError) as cause:
        raise InputError(f"Cannot open the {kind} {path}: {cause.strerror}. Check the path.") from cause
    except _DAMAGE as cause:
        raise InputError(f"{path} is damaged or is not a Shadowpose {kind} ({cause}). {advice}") from cause


def check_version(path: Path, kind: str, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} is a {kind} of version {version}, and this Shadowpose reads up to {newest}. "
            "Upgrade Shadowpose to use it."
        )


def read_arrays(path: Path, kind: str, newest: int) -> Mapping[str, np.ndarray]:
    """Every array of a file whose `format` is shadowpose-KIND. Call it within `reading`."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > path.stat().st_size + _LARGEST:
            raise ValueError(f"it unpacks to more than {_LARGEST // 10**6} MB")
    with np.load(path, allow_pickle=False) as stored:
        if str(stored.get("format")) != f"shadowpose-{kind}":
            raise ValueError("it holds something else")
        check_version(path, kind, int(stored["version"]), newest)
        return {name: np.asarray(array) for name, array in stored.items()}
