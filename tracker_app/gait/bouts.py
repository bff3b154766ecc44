"""The stretches of a track that can be measured, as smooth curves on one fine clock."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from core.body.angles import ANGLES
from core.body.skeleton import SIDES
from tracker_app.exports.take import BRIDGED, scale_of
from tracker_app.overlay import FADED_SD
from tracker_app.results import Track

RATE = 60.0
_SMOOTHING = 0.02  # Seconds. More would move the lopsided peak of a heel strike.
_SHORTEST = 0.5  # Seconds.


@dataclass(frozen=True, eq=False)
class Bout:
    """At RATE: times, unwrapped headings in radians and activities (T,), joints (T, J, 3), angles (T, A).

    `guessed` (T, J) marks joints that were out of sight. `scale` is the person's size against our skeleton's.
    """

    times: np.ndarray
    headings: np.ndarray
    activities: np.ndarray
    joints: np.ndarray
    angles: np.ndarray
    guessed: np.ndarray
    scale: float

    def angle(self, name: str) -> np.ndarray:
        """(2, T): the left and the right."""
        return self.angles[:, [ANGLES.index(f"{side}_{name}") for side in SIDES]].T

    def at(self, times: np.ndarray | float, values: np.ndarray) -> np.ndarray:
        span = self.during(np.min(times) - 1 / RATE, np.max(times))  # An hour's values would be copied whole.
        return np.interp(times, self.times[span], values[span])

    def during(self, start: float, end: float) -> slice:
        return slice(*np.searchsorted(self.times, (start, end)) + np.array((0, 1)))


def bouts_of(track: Track, person: int, bridged: float = BRIDGED) -> list[Bout]:
    """Made of the person's `tracking` frames alone, with straight lines across gaps of up to `bridged` s."""
    rows = np.flatnonzero((track.person == person) & (track.status == "tracking"))
    runs = np.split(rows, np.flatnonzero(np.diff(track.time[rows]) > bridged) + 1)
    return [_bout(track, run) for run in runs if len(run) > 3 and np.ptp(track.time[run]) >= _SHORTEST]


def _bout(track: Track, rows: np.ndarray) -> Bout:
    own = track.time[rows]
    times = np.arange(own[0], own[-1], 1 / RATE)
    nearest = rows[np.searchsorted(own, times).clip(max=len(rows) - 1)]

    def smooth(values: np.ndarray) -> np.ndarray:
        """Column by column, and in the track's precision: an hour would otherwise fill memory."""
        out = np.empty((len(times), *values.shape[1:]), values.dtype)
        for column in np.ndindex(values.shape[1:]):
            resampled = np.interp(times, own, values[:, *column])
            out[:, *column] = gaussian_filter1d(resampled, _SMOOTHING * RATE, mode="nearest")
        return out

    return Bout(
        times=times,
        headings=smooth(np.unwrap(np.radians(track.heading[rows]))),
        activities=track.activity[nearest],
        joints=smooth(track.joints[rows]),
        angles=smooth(track.angles[rows]),
        guessed=track.sd[nearest] > FADED_SD,
        scale=scale_of(track.joints[rows]),
    )
