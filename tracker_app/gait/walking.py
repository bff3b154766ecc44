"""The figures of a walk or a run, from its steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import SIDES
from tracker_app.gait.steps import Step

CYCLE = np.arange(0, 101, 2)  # Per cent of a stride, from a heel strike to the same heel's next.
CURVES = ("hip_flexion", "knee_flexion", "ankle_dorsiflexion")
_STEADY = 0.2  # Of the usual speed.

Sided = dict[str, float]  # "left", "right", and their "mean".
Stride = tuple[Step, Step]  # It belongs to the side of its second step.


class Curve(NamedTuple):
    """Degrees over CYCLE: the mean of the strides, and the standard deviation between them."""

    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True, eq=False)
class Walk:
    """Seconds, metres and steps a minute. docs/gait.md defines each figure."""

    heel_strikes: dict[str, list[float]]
    toe_offs: dict[str, list[float]]
    steps: int
    cadence: float
    speed: float
    stride_length: float
    stride_time: float
    sided: dict[str, Sided]
    curves: dict[str, dict[str, Curve]]
    running: bool
    turning: bool
    on_treadmill: bool
    view: float


def walk_of(found: Sequence[Step]) -> Walk | None:
    """None unless each leg makes a whole stride. Of walking and running, the commoner counts."""
    strides = [(first, second) for first, second in pairwise(found) if first.end == second.start]
    running = 2 * sum(first.running and second.running for first, second in strides) > len(strides)
    events = _steps_in(strides)
    strides = [stride for stride in strides if running in (stride[0].running, stride[1].running)]
    if not _has_both_legs(strides):
        return None
    strides = _preferring(strides, lambda step: not step.turning)
    steps = _steps_in(strides)
    stride_time, stride_length, travel = (
        2 * _by_side([(step.side, getattr(step, name)) for step in steps])["mean"]
        for name in ("time", "length", "travel")
    )
    # A first or a last step is short, and would pass for a limp.
    usual = np.median([step.travel / step.time for step in steps])
    steady = _preferring(strides, lambda step: abs(step.travel / step.time / usual - 1) < _STEADY)
    strikes = {(step.side, step.end) for step in events} | {(1 - step.side, step.start) for step in events}
    return Walk(
        heel_strikes=_times(strikes),
        toe_offs=_times({(step.side, step.toe_off) for step in events if step.toe_off}),
        steps=len(steps),
        cadence=120 / stride_time,
        speed=travel / stride_time,
        stride_length=stride_length,
        stride_time=stride_time,
        sided=_sided(steady),
        curves={name: {side: _curve(steady, name, i) for i, side in enumerate(SIDES)} for name in CURVES},
        running=running,
        turning=any(step.turning for step in steps),
        on_treadmill=2 * sum(step.on_treadmill for step in steps) > len(steps),
        view=float(np.median([step.view for step in steps])),
    )


def asymmetry(sided: Sided) -> float | None:
    """Left minus right, in per cent of their mean."""
    return 100 * (sided["left"] - sided["right"]) / sided["mean"] if "left" in sided else None


def _sided(strides: Sequence[Stride]) -> dict[str, Sided]:
    steps = _steps_in(strides)
    samples = {
        "step_time": [(step.side, step.time) for step in steps],
        "step_length": [(step.side, step.length) for step in steps],
        "stance_time": [(step.side, step.toe_off - before.start) for before, step in strides if step.toe_off],
        "swing_time": [(step.side, step.end - step.toe_off) for step in steps if step.toe_off],
    }
    return {name: sided for name, values in samples.items() if (sided := _by_side(values))}


def _steps_in(strides: Sequence[Stride]) -> list[Step]:
    return list(dict.fromkeys(step for stride in strides for step in stride))


def _preferring(strides: list[Stride], is_good: Callable[[Step], bool]) -> list[Stride]:
    """Those of good steps, unless that would leave a leg with none."""
    good = [stride for stride in strides if all(map(is_good, stride))]
    return good if _has_both_legs(good) else strides


def _has_both_legs(strides: Sequence[Stride]) -> bool:
    return {second.side for _, second in strides} == {0, 1}


def _by_side(values: Sequence[tuple[int, float]]) -> Sided:
    groups = {name: [value for side, value in values if side == i] for i, name in enumerate(SIDES)}
    means = {name: float(np.mean(group)) for name, group in groups.items() if group}
    return means | {"mean": sum(means.values()) / 2} if len(means) == 2 else {}


def _times(events: set[tuple[int, float]]) -> dict[str, list[float]]:
    return {name: sorted(float(time) for side, time in events if side == i) for i, name in enumerate(SIDES)}


def _curve(strides: Sequence[Stride], name: str, side: int) -> Curve:
    column = ANGLES.index(f"{SIDES[side]}_{name}")
    cycles = [
        first.bout.at(first.start + CYCLE / 100 * (second.end - first.start), first.bout.angles[:, column])
        for first, second in strides
        if second.side == side
    ]
    return Curve(np.mean(cycles, axis=0), np.std(cycles, axis=0))
