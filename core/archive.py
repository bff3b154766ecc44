"""Opening our NPZ formats, which may come from a stranger."""

import math
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from core.errors import InputError
from core.files import open_regular

_LARGEST = 200_000_000  # Bytes that a file may unpack to, beyond its own size.
_MOST_HOLLOW = 10_000_000  # Entries along the other axes of an array that takes no room.
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    EOFError,
    MemoryError,
    RuntimeError,
    SyntaxError,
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
        raise InputError(
            f"{path} is damaged or is not a Shadowpose {kind} ({cause!s:.200}). {advice}"
        ) from cause


def check_version(path: Path, kind: str, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} is a {kind} of version {version}, and this Shadowpose reads up to {newest}. "
            "Upgrade Shadowpose to use it."
        )


def read_arrays(path: Path, kind: str, newest: int) -> Mapping[str, np.ndarray]:
    """Every array of a file whose `format` is shadowpose-KIND, made `plain`. Call it within `reading`."""
    with open_regular(path) as file, zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if sum(member.file_size for member in members.values()) > path.stat().st_size + _LARGEST:
            raise ValueError(f"it unpacks to more than {_LARGEST // 10**6} MB")
        if "format" not in members or _read(archive, members["format"]).item() != f"shadowpose-{kind}":
            raise ValueError("it holds something else")
        check_version(path, kind, int(_read(archive, members["version"])), newest)
        return {name: _read(archive, member) for name, member in members.items()}


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and the type that an NPY file claims."""
    if np.lib.format.read_magic(file) != (1, 0):  # The header of a later version may take gigabytes.
        raise ValueError("an array has an unusual header")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    return shape, dtype


def plain(array: np.ndarray) -> np.ndarray:
    """As kernels and writers need it: in native byte order, and text as valid Unicode."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biufU" or (kind == "f" and size > 8):
        raise ValueError(f"an array has the unusual type {array.dtype}")
    if (not size or not array.size) and math.prod(filter(None, array.shape)) > _MOST_HOLLOW:
        raise ValueError("an empty array claims to be huge")
    wanted = np.float32 if (kind, size) == ("f", 2) else array.dtype.newbyteorder("=")
    array = array.astype(wanted, copy=not array.flags.forc or not array.flags.writeable)
    if kind == "U" and array.nbytes:
        letters = array.ravel("K").view(np.uint32)
        letters[(letters > sys.maxunicode) | (letters >> 11 == 0xD800 >> 11)] = ord("?")  # Or a surrogate.
    return array


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack all at once.
        raise ValueError("it is not compressed as NumPy does it")
    with archive.open(member) as file:
        shape, dtype = read_header(file)
        if not dtype.itemsize or math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError("an array claims to be larger than it is")
        file.seek(0)
        return plain(np.lib.format.read_array(file, allow_pickle=False))
