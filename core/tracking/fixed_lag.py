"""Smoothing in bounded memory."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 2  # Lags' worth that leave at once, so that each item is smoothed only one and a half times.


class FixedLag(Generic[Item, Result]):
    """Holds items until `lag` seconds of later ones are known. With no lag, each leaves at once."""

    def __init__(self, lag: float, smooth: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._lag, self._smooth = lag, smooth
        self._times: list[float] = []
        self._items: list[Item] = []

    def push(self, time: float, item: Item) -> list[tuple[Item, Result]]:
        self._times.append(time)
        self._items.append(item)
        if time - self._times[0] < (1 + _BATCH) * self._lag:
            return []
        return self._release(sum(time - earlier >= self._lag for earlier in self._times))

    def flush(self) -> list[tuple[Item, Result]]:
        return self._release(len(self._items)) if self._items else []

    def _release(self, count: int) -> list[tuple[Item, Result]]:
        released = list(zip(self._items[:count], self._smooth(self._items), strict=False))
        del self._times[:count], self._items[:count]
        return released
