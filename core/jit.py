"""The one way in which kernels are compiled.

Kernels are serial and release the GIL, so that the capture thread runs beside them. Their arithmetic is
strict: where a compiler may reorder it, freshly compiled code and cached code give different digits.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Wrappers that nothing calls would add to the first run's time and memory.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(caching.FunctionCache):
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


def reordered(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise.

    Only Python may call it. A kernel that did would carry a second, differently optimised copy, and which
    one the process then runs would depend on the order of loading.
    """
    return _cached(njit(fastmath={"reassoc", "contract"}, **_OPTIONS)(function))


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


@inline
def add_scaled(total: np.ndarray, scale: float | np.floating, values: np.ndarray) -> None:
    """total += scale * values. A loop of unknown length vectorises, where a fixed one is only unrolled."""
    for i in range(len(total)):
        total[i] += scale * values[i]
