"""Sets of repetitions, among the joints' movements. Activity labels only name them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import SIDES, both
from tracker_app.gait.bouts import Bout
from tracker_app.gait.movements import Measure, Movement, Repetition, movements_of
from tracker_app.gait.steps import Step

FEWEST = 2  # One movement is not yet an exercise.
_PARTIAL = 0.5  # Of the set's largest: a smaller movement is a wobble.
_INCIDENTAL = 0.7  # Of another joint's at the same time: a smaller movement belongs to that one's exercise.
_REST = 3.0  # Seconds, plus twice a repetition's own: a longer pause ends a set.
_MARGIN = 0.5  # Seconds that belong to a movement or a step on either side, such as the crouch before a jump.
# Angles whose ranges are reported, and the joint that must be in sight for each.
_RANGES = {
    "hip_flexion": "knee",
    "hip_adduction": "knee",
    "knee_flexion": "ankle",
    "shoulder_flexion": "elbow",
    "shoulder_abduction": "elbow",
    "elbow_flexion": "wrist",
}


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


def exercises_of(bouts: Sequence[Bout], steps: Sequence[Step]) -> list[Exercise]:
    """In order of time. Each set grows from the largest movement that is not yet accounted for."""
    found = sorted(
        (each for bout in bouts for each in movements_of(bout)), key=lambda each: each.repetition.peak
    )
    starts, peaks, ends = np.reshape([each.repetition[:3] for each in found], (-1, 3)).T
    sizes, free = np.array([each.size for each in found]), np.ones(len(found), bool)

    def during(start: float, end: float) -> np.ndarray:
        return np.arange(*np.searchsorted(peaks, (start - _MARGIN, end + _MARGIN)))

    rivals = np.zeros(len(found))  # The largest movement of another kind that each one's peak falls in.
    for each in found:
        for i in during(each.repetition.start, each.repetition.end):
            held = each.repetition.end - each.repetition.start > 3 * (ends[i] - starts[i]) + 2 * _MARGIN
            if found[i].measure != each.measure and not held:
                rivals[i] = np.maximum(rivals[i], each.size)
    for step in steps:
        free[during(step.start, step.end + _MARGIN)] = False

    def grow(seed: int, onward: range) -> list[int]:
        members, rest = [seed], _REST + 2 * (ends[seed] - starts[seed])
        for i in onward:
            if max(starts[i] - ends[members[-1]], starts[members[-1]] - ends[i]) > rest:
                break
            if found[i].measure == found[seed].measure and sizes[i] > _PARTIAL * sizes[seed]:
                if not free[i] or sizes[i] < _INCIDENTAL * rivals[i]:
                    break
                members.append(i)
        return members

    sets = []
    for seed in np.argsort(-sizes).tolist():
        if free[seed]:
            members = sorted({*grow(seed, range(seed - 1, -1, -1)), *grow(seed, range(seed + 1, len(found)))})
            if len(members) >= FEWEST:
                free[during(starts[members[0]], ends[members[-1]])] = False
                sets.append(members)
    return [_exercise([found[i] for i in members]) for members in sorted(sets)]


def _angle_ranges(each: Movement) -> np.ndarray:
    """Over a little more than the repetition, which ends short of rest."""
    start, peak, end = each.repetition[:3]
    return np.ptp(
        each.bout.angles[each.bout.during(start - (peak - start) / 4, end + (end - peak) / 4)], axis=0
    )


def _exercise(group: list[Movement]) -> Exercise:
    labels = Counter(label for each in group for label in each.bout.activities[each.span].tolist())
    start, end, pieces = group[0].repetition.start - 1, group[-1].repetition.end + 1, []
    for bout, values in {each.bout: each.values for each in group}.items():
        span = bout.during(start, end)
        pieces += [(bout.times[span], values[span]), (bout.times[span][-1:], np.array([np.nan]))]
    times, values = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    ranges = np.mean([_angle_ranges(each) for each in group], axis=0).tolist()
    unseen = np.mean([each.bout.guessed[each.span].mean(axis=0) for each in group], axis=0) > 0.5
    return Exercise(
        activity=labels.most_common(1)[0][0],
        measure=group[0].measure,
        repetitions=[each.repetition for each in group],
        times=times,
        values=values,
        ranges={
            name: {side: ranges[ANGLES.index(f"{side}_{name}")] for side in SIDES}
            for name, part in _RANGES.items()
            if not unseen[both(part)].any()
        },
    )
