"""The progress of the first run's compilation."""

import math
from time import perf_counter

from numba.core import event

from tracker_app.sessions.session import Notice

_LULL = 0.5  # Seconds between two kernels, through which it is still one wait.


class Compiling(event.Listener):
    """Hears of every thread's compiling until it is closed."""

    def __init__(self) -> None:
        self._started = self._finished = 0
        self._last = -math.inf
        event.register("numba:compile", self)

    def on_start(self, _: event.Event) -> None:
        self._started += 1

    def on_end(self, _: event.Event) -> None:
        self._finished += 1
        self._last = perf_counter()

    def notice(self) -> Notice | None:
        if self._started <= self._finished and perf_counter() - self._last > _LULL:
            return None
        return Notice(
            f"Compiling for this computer: {self._finished} routines done. Only the first run waits.",
            "busy",
        )

    def close(self) -> None:
        event.unregister("numba:compile", self)
