"""Telling a jump from standing. From the front they cast the same outline, but a jump lifts all of it."""

import math
from collections import deque

from core.tracking.sighting import Sighting

_GLANCE = 0.09  # Seconds over which a take-off is timed.
_TAKE_OFF = 0.5  # Metres a second.
_LONGEST = 0.9  # Seconds in the air.


class Flight:
    """It goes by the least that the feet, the centroid and the head have risen.

    A hole in the mask, a lifted foot or a raised arm each leave one of those where it was.
    """

    def __init__(self) -> None:
        self._recent: deque[Sighting] = deque()
        self._ground: Sighting | None = None

    def update(self, now: Sighting, distance: float, apparent_rise: float) -> float:
        """Metres above the floor. `apparent_rise` is the metres a second that travel accounts for."""
        recent = self._recent
        if not now.whole or now.camera_moves:
            recent.clear()
            self._ground = None
            return 0.0
        recent.append(now)
        while len(recent) > 1 and now.time - recent[1].time > _GLANCE:
            recent.popleft()
        since = self._ground or recent[0]
        head = now.head - since.head if now.head < 0.99 * now.bounds[1] else math.inf
        seconds = now.time - since.time
        height = distance * min(now.feet - since.feet, now.elevation - since.elevation, head)
        height -= max(apparent_rise, 0) * seconds
        if self._ground:
            aloft = height > 0 and seconds < _LONGEST
        else:
            aloft = seconds > _GLANCE and height > _TAKE_OFF * seconds
        self._ground = since if aloft else None
        return height * aloft
