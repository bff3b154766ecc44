"""Single movements away from rest and back, in the curves of a few joints."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from core.body.skeleton import ANKLE_HEIGHT, INDEX, TOE_HEIGHT, both
from tracker_app.gait.bouts import RATE, Bout

_SMOOTHING = 0.03  # Seconds.
_AT_REST = 0.1  # Of its own range: where a movement starts and ends.
_WELL_DOWN = 0.7
_MOST_SPEED = 0.4  # Metres a second. Any faster, and the person is going somewhere.


class Measure(NamedTuple):
    """`least` is the smallest range that counts, and so the yardstick between measures."""

    name: str
    unit: str
    least: float
    longest: float = 30.0  # Seconds.


class Repetition(NamedTuple):
    """Seconds; and the measure at the peak, and its range."""

    start: float
    peak: float
    end: float
    extreme: float
    range: float


class Movement(NamedTuple):
    """`values` are the measure's over the whole bout. `size` is in multiples of its least range."""

    measure: Measure
    bout: Bout
    values: np.ndarray
    repetition: Repetition
    size: float

    @property
    def span(self) -> slice:
        return self.bout.during(self.repetition.start, self.repetition.end)


def movements_of(bout: Bout) -> Iterator[Movement]:
    """Those that are in sight and on the spot."""
    for measure, values, unseen in _measures(bout):
        for repetition, size in _excursions(bout.times, values, measure):
            movement = Movement(measure, bout, values, repetition, size)
            path, seconds = bout.joints[movement.span, 0, ::2], repetition.end - repetition.start
            stays = math.dist(path[0], path[-1]) < _MOST_SPEED * max(seconds, 0.5)
            if stays and seconds <= measure.longest and unseen[movement.span].mean() < 0.5:
                yield movement


def _measures(bout: Bout) -> list[tuple[Measure, np.ndarray, np.ndarray]]:
    """Each with its values (T,), and when it is out of sight. A knee is raised against the other."""
    legs, arms = (bout.guessed[:, both(part)].min(axis=1) for part in ("ankle", "elbow"))
    trunk = bout.joints[:, INDEX["neck"]] - bout.joints[:, 0]
    lean = np.degrees(np.arctan2(np.hypot(trunk[:, 0], trunk[:, 2]), trunk[:, 1]))
    elevation = np.hypot(bout.angle("shoulder_flexion"), bout.angle("shoulder_abduction"))
    soles = bout.joints[:, both("ankle") + both("toe"), 1] - bout.scale * np.repeat(
        (ANKLE_HEIGHT, TOE_HEIGHT), 2
    )
    return [
        (Measure("Knee flexion", "°", 25), bout.angle("knee_flexion").min(axis=0), legs),
        (Measure("Knee raise", "°", 25), np.ptp(bout.angle("knee_flexion"), axis=0), legs),
        (Measure("Arm elevation", "°", 30), elevation.max(axis=0), arms),
        (Measure("Elbow flexion", "°", 45), bout.angle("elbow_flexion").max(axis=0), arms),
        (Measure("Trunk lean", "°", 22), lean, bout.guessed[:, INDEX["neck"]]),
        (Measure("Jump height", "cm", 6, longest=1.5), 100 * np.maximum(soles.min(axis=1), 0), legs),
    ]


def _excursions(
    times: np.ndarray, values: np.ndarray, measure: Measure
) -> Iterator[tuple[Repetition, float]]:
    """They go down if the curve starts and ends high, as when a person rises from a chair."""
    curve = gaussian_filter1d(values, _SMOOTHING * RATE, mode="nearest")
    if min(curve[0], curve[-1]) > curve.min() + 0.7 * np.ptp(curve):
        curve = -curve
    reach = int(measure.longest * RATE)
    found = find_peaks(curve, prominence=measure.least, wlen=2 * reach)[0]
    # Two tops of just the same height are both prominent, with or without a trough between them.
    tops = [*found[:1], *(b for a, b in pairwise(found) if curve[b] - curve[a:b].min() >= measure.least)]
    limits = [0, *tops, len(curve) - 1]
    for before, top, after in zip(limits, tops, limits[2:], strict=False):
        out, rise = _descent(curve[before : top + 1][::-1][:reach])
        back, fall = _descent(curve[top : after + 1][:reach])
        start, peak, end = times[[top - out, top, top + back]].tolist()
        yield (
            Repetition(start, peak, end, float(values[top]), max(rise, fall)),
            (rise + fall) / 2 / measure.least,
        )


def _descent(curve: np.ndarray) -> tuple[int, float]:
    """From a peak at its start: how many samples it takes to come to rest, and how far it drops."""
    drops = curve[0] - curve
    # The first trough that is well down ends it. What follows is the next thing that the person does.
    troughs = np.flatnonzero((drops[:-1] > _WELL_DOWN * drops.max()) & (np.diff(drops) < 0))
    drops = drops[: troughs[0] + 1] if len(troughs) else drops
    return int(np.argmax(drops >= (1 - _AT_REST) * drops.max())), float(drops.max())
