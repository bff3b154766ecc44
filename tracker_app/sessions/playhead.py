"""Where playback is, and how that moves with the clock."""

from bisect import bisect_right
from time import perf_counter

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


class Playhead:
    """Over frames whose `times` another thread is still adding to. `trim` is a first and a last frame."""

    def __init__(self, times: list[float]) -> None:
        self.times = times
        self.index, self.speed = 0, 1.0
        self.playing, self.looping = True, False
        self.trim: tuple[int, int] | None = None
        self._time, self._clock = 0.0, perf_counter()

    def frame_at(self, time: float) -> int:
        return max(bisect_right(self.times, time) - 1, 0)

    def next_time(self, time: float) -> float:
        return self.times[min(self.frame_at(time) + 1, len(self.times) - 1)]

    def seek(self, index: int) -> None:
        if self.times:
            self.index = min(max(index, 0), len(self.times) - 1)
            self._time, self._clock = self.times[self.index], perf_counter()

    def step(self, frames: int) -> None:
        self.playing = False
        self.seek(self.index + frames)

    def skip(self, seconds: float) -> None:
        self.seek(self.frame_at(self.times[self.index] + seconds))

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def toggle(self) -> None:
        first, last = self.bounds
        self.playing = not self.playing
        self.seek(first if self.playing and not first <= self.index < last else self.index)

    def trim_to(self, first: int | None = None, last: int | None = None) -> None:
        """An end that is not given stays, unless the other one has passed it."""
        start, end = self.bounds
        if first is not None:
            start, end = first, end if end > first else len(self.times) - 1
        if last is not None:
            start, end = start if start <= last else 0, last
        self.trim = start, end

    @property
    def bounds(self) -> tuple[int, int]:
        return self.trim or (0, max(len(self.times) - 1, 0))

    def advance(self, ready: int, complete: bool) -> None:
        """Follow the clock through the first `ready` frames. Unless they are `complete`, wait for more."""
        before, self._clock = self._clock, perf_counter()
        if not self.playing or not ready:
            return
        first, last = self.bounds
        self._time += self.speed * (self._clock - before)
        reach = min(last, ready - 1)
        if self.index < reach or self._time < self.times[reach]:
            self.index = min(self.frame_at(self._time), reach)
        elif not (complete or (self.trim and reach == last)):
            self._time = self.times[reach]
        elif self.looping:
            self.seek(first)
        else:
            self.playing = False
