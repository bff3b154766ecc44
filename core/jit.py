"""The one way in which kernels are compiled.

Kernels are serial and release the GIL, so that the capture thread runs beside them. Their arithmetic is
strict: where a compiler may reorder it, freshly compiled code and cached code give different digits.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Wrappers that nothing calls would add to the first run's time and memory.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own imports the whole compiler first, which takes longer than tracking a short clip."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs only the next run's time.
            super().save_overload(signature, compiled)


def _cached(dispatcher: Any) -> Any:
    with suppress(RuntimeError):  # With no folder to write to, every run compiles.
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


def kernel(function: Function) -> Function:
    return _cached(njit(fastmath=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small helper of kernels, merged into each caller."""
    return cast(Function, njit(forceinline=True, fastmath=False, **_OPTIONS)(function))


def internal(function: Function) -> Function:
    """A larger helper, which only kernels can call. It is cached as a part of each of them."""
    return cast(Function, njit(no_cpython_wrapper=True, fastmath=False, **_OPTIONS)(function))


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
