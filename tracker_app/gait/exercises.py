"""Repetitions of an exercise, found in the joints' curves. Activity labels only name them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from core.body.angles import ANGLES
from core.body.skeleton import ANKLE_HEIGHT, INDEX, SIDES, both
from tracker_app.gait.bouts import RATE, Bout
from tracker_app.gait.steps import Step

FEWEST = 2  # One movement is not yet an exercise.
_SMOOTHING = 0.04  # Seconds.
_LONGEST = 30.0  # Seconds for one repetition.
_PARTIAL = 0.45  # Of the usual range: a smaller movement is a wobble.
_AT_REST = 0.1  # Of its own range: where a repetition starts and ends.
_MOST_SPEED = 0.4  # Metres a second. Any faster, and the person is going somewhere.
_NEAR_STEPS = 0.7  # Seconds.
# Angles whose ranges are reported, and the joint that must be in sight for each.
_RANGES = {
    "hip_flexion": "knee",
    "hip_adduction": "knee",
    "knee_flexion": "ankle",
    "shoulder_flexion": "elbow",
    "shoulder_abduction": "elbow",
    "elbow_flexion": "wrist",
}


class Measure(NamedTuple):
    """`least` is the smallest range that counts, and so the yardstick between measures."""

    name: str
    unit: str
    least: float


class Repetition(NamedTuple):
    """Seconds; and the measure at the peak and its range."""

    start: float
    peak: float
    end: float
    extreme: float
    range: float


@dataclass(frozen=True, eq=False)
class Exercise:
    """`values` of the measure at `times`, NaN in gaps. `ranges` are the angles' mean ranges, in degrees."""

    activity: str
    measure: Measure
    repetitions: list[Repetition]
    times: np.ndarray
    values: np.ndarray
    ranges: dict[str, dict[str, float]]

    @property
    def name(self) -> str:
        return f"{self.measure.name} ({self.activity})"

    @property
    def duration(self) -> float:
        return float(np.mean([each.end - each.start for each in self.repetitions]))

    @property
    def period(self) -> float:
        return float(np.median(np.diff([each.peak for each in self.repetitions])))

    @property
    def range(self) -> float:
        return float(np.mean([each.range for each in self.repetitions]))


class _Found(NamedTuple):
    measure: Measure
    bout: Bout
    values: np.ndarray
    repetition: Repetition

    @property
    def span(self) -> slice:
        return self.bout.during(self.repetition.start, self.repetition.end)


def exercises_of(bouts: Sequence[Bout], steps: Sequence[Step]) -> list[Exercise]:
    """In order of time. Where several joints move together, the one that moves most is counted."""
    ends = np.array([time for step in steps for time in (step.start, step.end)])
    candidates: dict[Measure, list[_Found]] = {}
    for bout in bouts:
        for measure, values, unseen in _measures(bout):
            for repetition in _repetitions(bout.times, values, measure.least):
                found = _Found(measure, bout, values, repetition)
                walking = (np.abs(ends - repetition.peak) < _NEAR_STEPS).any()
                if not walking and unseen[found.span].mean() < 0.5 and _stays(found):
                    candidates.setdefault(measure, []).append(found)

    def strength(measure: Measure) -> float:
        """By the mean, so that a knee which bends twice in each jump does not outvote the jump."""
        return float(np.mean([found.repetition.range for found in candidates[measure]])) / measure.least

    chosen: list[_Found] = []
    for measure in sorted(candidates, key=strength, reverse=True):
        taken = np.array([found.repetition[:3] for found in chosen]).reshape(-1, 3)
        free = [found for found in candidates[measure] if not _overlaps(found.repetition, taken)]
        chosen += free if len(free) >= FEWEST else []
    chosen.sort(key=lambda found: found.repetition.peak)
    sets = [list(group) for _, group in groupby(chosen, key=lambda found: found.measure)]
    kept = [found for group in sets if len(group) >= FEWEST for found in group]
    return [_exercise(list(group)) for _, group in groupby(kept, key=lambda found: found.measure)]


def _measures(bout: Bout) -> list[tuple[Measure, np.ndarray, np.ndarray]]:
    """Each with its values (T,), and when it is out of sight. Of two limbs, the more flexed counts."""
    legs, arms = (bout.guessed[:, both(part)].min(axis=1) for part in ("ankle", "elbow"))
    trunk = bout.joints[:, INDEX["neck"]] - bout.joints[:, 0]
    lean = np.degrees(np.arctan2(np.hypot(trunk[:, 0], trunk[:, 2]), trunk[:, 1]))
    elevation = np.hypot(bout.angle("shoulder_flexion"), bout.angle("shoulder_abduction"))
    lift = bout.joints[:, both("ankle") + both("toe"), 1].min(axis=1) - ANKLE_HEIGHT * bout.scale
    return [
        (Measure("Knee flexion", "°", 25), bout.angle("knee_flexion").max(axis=0), legs),
        (Measure("Arm elevation", "°", 35), elevation.max(axis=0), arms),
        (Measure("Elbow flexion", "°", 45), bout.angle("elbow_flexion").max(axis=0), arms),
        (Measure("Trunk lean", "°", 22), lean, bout.guessed[:, INDEX["neck"]]),
        (Measure("Jump height", "cm", 5), 100 * np.maximum(lift, 0), legs),
    ]


def _repetitions(times: np.ndarray, values: np.ndarray, least: float) -> list[Repetition]:
    """Excursions from rest and back. They go down if more of those are whole, as when rising from a chair."""
    smooth = gaussian_filter1d(values, _SMOOTHING * RATE, mode="nearest")

    def excursions(curve: np.ndarray) -> list[Repetition]:
        tops, found = find_peaks(curve, prominence=least, wlen=_LONGEST * RATE)
        if len(tops):
            tops = tops[found["prominences"] > _PARTIAL * np.quantile(found["prominences"], 0.75)]
        limits, repetitions = [0, *tops, len(curve) - 1], []
        for before, top, after in zip(limits, tops, limits[2:], strict=False):
            (out, rise), (back, fall) = (
                _descent(curve[before : top + 1][::-1]),
                _descent(curve[top : after + 1]),
            )
            start, peak, end = times[[top - out, top, top + back]].tolist()
            repetitions.append(Repetition(start, peak, end, float(values[top]), max(rise, fall)))
        return repetitions

    return max(excursions(smooth), excursions(-smooth), key=len)


def _descent(curve: np.ndarray) -> tuple[int, float]:
    """From a peak at its start: how many samples it takes to come to rest, and how far it drops."""
    drops = curve[0] - curve[: int(_LONGEST * RATE / 2)]
    return int(np.argmax(drops >= (1 - _AT_REST) * drops.max())), float(drops.max())


def _stays(found: _Found) -> bool:
    path = found.bout.joints[found.span, 0, ::2]
    return math.dist(path[0], path[-1]) < _MOST_SPEED * len(path) / RATE


def _overlaps(repetition: Repetition, taken: np.ndarray) -> bool:
    """With any of the starts, peaks and ends (N, 3), allowing for the crouch before a jump and after it."""
    return bool(((taken[:, 0] - 0.5 < repetition.end) & (repetition.start < taken[:, 2] + 0.5)).any())


def _angle_ranges(found: _Found) -> np.ndarray:
    """Over a little more than the repetition, which ends short of rest."""
    start, peak, end = found.repetition[:3]
    return np.ptp(
        found.bout.angles[found.bout.during(start - (peak - start) / 4, end + (end - peak) / 4)], axis=0
    )


def _exercise(group: list[_Found]) -> Exercise:
    labels = Counter(label for found in group for label in found.bout.activities[found.span].tolist())
    start, end, pieces = group[0].repetition.start - 1, group[-1].repetition.end + 1, []
    for bout, values in {found.bout: found.values for found in group}.items():
        span = bout.during(start, end)
        pieces += [(bout.times[span], values[span]), (bout.times[span][-1:], np.array([np.nan]))]
    times, values = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    ranges = np.mean([_angle_ranges(found) for found in group], axis=0).tolist()
    unseen = np.mean([found.bout.guessed[found.span].mean(axis=0) for found in group], axis=0) > 0.5
    return Exercise(
        activity=labels.most_common(1)[0][0],
        measure=group[0].measure,
        repetitions=[found.repetition for found in group],
        times=times,
        values=values,
        ranges={
            name: {side: ranges[ANGLES.index(f"{side}_{name}")] for side in SIDES}
            for name, part in _RANGES.items()
            if not unseen[both(part)].any()
        },
    )
