"""Telling a crouch from a step away. Both shrink the silhouette, but only the step moves the feet."""

import math

from core.tracking.sighting import Sighting

# How fast the range follows what the silhouette's size says, in e-folds a second...
_RECEDING, _APPROACHING = 0.05, 2.0  # ...with the feet still: nobody is much taller than they look...
_STEPPING = 60.0  # ...and for each metre a second at which the feet move up or down the picture.
_FOOT_NOISE = 0.04  # Metres a second.
_FOOT_MEMORY = 0.25  # Seconds.


class Stature:
    """Keeps the range while the feet stay put, so that the silhouette's size tells how low the person is."""

    def __init__(self, first: Sighting) -> None:
        self._time, self._range, self._feet = first.time, first.range, first.feet

    def update(self, now: Sighting) -> tuple[float, float]:
        """The range, and the height of the silhouette's centroid."""
        seconds, self._time = now.time - self._time, now.time
        moved = now.feet - self._feet
        self._feet += moved * (1 - math.exp(-seconds / _FOOT_MEMORY))
        speed = max(abs(moved) * now.range / _FOOT_MEMORY - _FOOT_NOISE, 0)
        rate = (_RECEDING if now.range > self._range else _APPROACHING) + _STEPPING * speed
        standing = now.whole and not now.camera_moves
        self._range = now.range + standing * math.exp(-rate * seconds) * (self._range - now.range)
        return self._range, now.centre * self._range / now.range
