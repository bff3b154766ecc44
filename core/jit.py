"""The one way in which kernels are compiled.

Kernels are serial and release the GIL, so that the capture thread runs beside them. They may reorder
arithmetic, which lets sums vectorise, but they still honour NaN and infinity.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small helper of kernels, merged into each caller."""
    return cast(Function, njit(forceinline=True, **_OPTIONS)(function))
