"""Naming the activity. Many share a pose, as sitting down and a squat do, so nearby frames have a vote."""

from collections.abc import Sequence

import numpy as np

_REACH = 0.7  # Seconds, over which a vote falls to a third. A bout of 1.4 times that keeps its own name.
_MEMORY = 4 * _REACH
_ACROSS = 0.3  # What a vote counts for between standing and the rest: brief pauses and moves are real.


class Namer:
    """Give it frames in order. A call may start again at any frame of the last call, as a smoother does."""

    def __init__(self, activities: Sequence[str]) -> None:
        self._standing = np.array([name == "stand" for name in activities])
        self._times, self._votes = np.empty(0), np.empty(0, dtype=int)

    def __call__(self, times: Sequence[float], activities: Sequence[int]) -> list[int]:
        earlier = slice(*np.searchsorted(self._times, (times[0] - _MEMORY, times[0])))
        self._times = np.concatenate([self._times[earlier], times])
        self._votes = np.concatenate([self._votes[earlier], activities])
        nearness = np.exp(-np.abs(np.subtract.outer(times, self._times)) / _REACH)
        tallies = nearness @ np.eye(len(self._standing))[self._votes]
        alike = np.equal.outer(self._standing[np.array(activities)], self._standing)
        return (tallies * np.where(alike, 1, _ACROSS)).argmax(axis=1).tolist()
