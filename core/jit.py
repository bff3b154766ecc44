"""The one way in which kernels are compiled.

Kernels are serial and release the GIL, so that the capture thread runs beside them. Their arithmetic is
strict: where a compiler may reorder it, freshly compiled code and cached code give different digits.
Those that tracking uses avoid `@`, `np.linalg` and reductions such as `sum`, for which Numba imports SciPy.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, config, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Wrappers that nothing calls would add to the first run's time and memory.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Numba goes by the text of a kernel's own file, so after an upgrade it would keep the old helpers.
_INSTALLED = int(Path(__file__).stat().st_mtime)


class _SealedFiles(caching.IndexDataCacheFile):
    """Machine code is run only if it is whole, and is what the index says.

    Numba writes the index first, so a full disk or another process can leave it naming other code.
    """

    def _seal(self, key: Any, code: bytes) -> int:
        origin = key, self._source_stamp, self._version, _INSTALLED, vars(config)["BOUNDSCHECK"]
        return zlib.crc32(code, zlib.crc32(repr(origin).encode()))

    def _load_index(self) -> dict:
        with suppress(Exception):  # A damaged pickle may raise anything.
            return super()._load_index()
        return {}

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (self._seal(key, code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            seal, code = super().load(key)
            return pickle.loads(code) if seal == self._seal(key, code) else None
        return None


class _Cache(caching.NullCache):
    """Numba's cache, but opened only when the kernel is first called, and never a cause of failure."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _files(self) -> caching.FunctionCache | None:
        with suppress(RuntimeError, OSError):  # With no folder to write to, every run compiles.
            files = caching.FunctionCache(self._function)
            files._cache_file.__class__ = _SealedFiles
            return files
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own imports the whole compiler first, which takes longer than tracking a short clip.
        rtsys.initialize(context)
        return self._files and self._files._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next run's time.
            if self._files:
                self._files.save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    dispatcher: Any = njit(**_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def inline(function: Function) -> Function:
    """A small helper of kernels, merged into each caller."""
    return cast(Function, njit(forceinline=True, **_OPTIONS)(function))


def internal(function: Function) -> Function:
    """A larger helper, which only kernels can call. It is cached as a part of each of them."""
    options: dict[str, Any] = {"no_cpython_wrapper": True}
    return cast(Function, njit(**options, **_OPTIONS)(function))


def on_compiling(say: Callable[[str], None]) -> AbstractContextManager[object]:
    """Within the block, tell the user once why a run with a cold cache is slow to start."""

    class Listener(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                say("Compiling for this computer. Only the first run waits for this, for up to a minute.")

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
