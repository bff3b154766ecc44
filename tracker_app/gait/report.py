"""What is said about a take: the figures that follow the person, and what they rest on."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from core.body.skeleton import SIDES, STATURE
from core.errors import InputError
from tracker_app.gait.bouts import bouts_of
from tracker_app.gait.exercises import FEWEST, Exercise, exercises_of
from tracker_app.gait.steps import steps_of
from tracker_app.gait.walking import CYCLE, Walk, asymmetry, walk_of
from tracker_app.options import Options
from tracker_app.results import Track

VERSION = 1
DISCLAIMER = (
    "Shadowpose is not a medical device. Do not use this report to diagnose or to decide on treatment."
)
# Degrees from the line of sight, beyond which benchmarks/gait.py finds that more figures follow the person.
_OBLIQUE, _SIDE_ON = 45, 65
# Seconds. The bottom of a squat is often `unsure`, and its way down and up show it all the same.
_BRIDGED_IN_EXERCISE = 1.0

_SIDED = {"step_time": "s", "step_length": "m", "stance_time": "s", "swing_time": "s"}
_HEIGHT, _BOTH = "height", "height and camera"


class Row(NamedTuple):
    """`depends` names what the figure rests on, of the person's height and a known camera."""

    label: str
    text: str
    depends: str = ""


@dataclass(frozen=True, eq=False)
class Report:
    name: str
    walk: Walk | None
    exercises: list[Exercise]
    stature: float
    notes: list[str]

    def rows(self) -> list[Row]:
        rows = walk_rows(self.walk) if self.walk else []
        for exercise in self.exercises:
            rows += [row._replace(label=f"{exercise.name}: {row.label}") for row in exercise_rows(exercise)]
        return rows

    def figures(self) -> dict[str, Any]:
        """As the JSON holds them."""
        walk, sided = self.walk, self.walk.sided if self.walk else {}
        scalars = (
            "steps",
            "cadence",
            "speed",
            "stride_length",
            "stride_time",
            "running",
            "on_treadmill",
            "view",
        )
        return {
            "format": "shadowpose-gait",
            "version": VERSION,
            "source": self.name,
            "stature": self.stature,
            **{name: getattr(walk, name, None) for name in scalars},
            **{name: {key: sided.get(name, {}).get(key) for key in ("mean", *SIDES)} for name in _SIDED},
            "asymmetry": {name: asymmetry(sided.get(name, {})) for name in _SIDED},
            **{
                name: getattr(walk, name, {side: [] for side in SIDES})
                for name in ("heel_strikes", "toe_offs")
            },
            "cycle": CYCLE.tolist(),
            "curves": {
                name: {
                    side: {"mean": mean.tolist(), "sd": sd.tolist()} for side, (mean, sd) in curves.items()
                }
                for name, curves in (walk.curves if walk else {}).items()
            },
            "exercises": [
                {
                    "activity": exercise.activity,
                    "measure": exercise.measure.name,
                    "unit": exercise.measure.unit,
                    "count": len(exercise.repetitions),
                    **{name: getattr(exercise, name) for name in ("duration", "period", "range", "ranges")},
                    "repetitions": [repetition._asdict() for repetition in exercise.repetitions],
                }
                for exercise in self.exercises
            ],
            "repetitions": sum(len(exercise.repetitions) for exercise in self.exercises),
            "notes": self.notes,
        }


def analyse_gait(take: Track, name: str = "", options: Options | None = None, person: int = 0) -> Report:
    """The gait and the exercises of one person. `options` are those that it was tracked with, if known."""
    statuses = take.status[take.person == person]
    if not len(statuses):
        people = ", ".join(map(str, np.unique(take.person)))
        raise InputError(f"{name or 'This take'} has no person {person}. Choose one of {people}.")
    used = f"{np.sum(statuses == 'tracking')} of {len(statuses)}"
    steps = [step for bout in bouts_of(take, person) for step in steps_of(bout)]
    bouts = bouts_of(take, person, _BRIDGED_IN_EXERCISE)
    walk, exercises = walk_of(steps), exercises_of(bouts, steps)
    if walk is None and not exercises:
        raise InputError(
            f"Too few steps in {name or 'this take'}: found {len(steps)}. {used} frames are `tracking`. "
            f"A report needs a whole stride of each leg, or {FEWEST} repetitions of an exercise. "
            "Film for longer, with the whole body in view."
        )
    stature = STATURE * float(np.median([bout.scale for bout in bouts]))
    notes = [f"Only frames whose status is “tracking” were used: {used}.", _basis(stature, options)]
    if walk:
        walk, reasons = _trusted(walk)
        notes += reasons
    return Report(name, walk, exercises, stature, [*notes, DISCLAIMER])


def walk_rows(walk: Walk) -> list[Row]:
    rests = _HEIGHT if walk.on_treadmill else _BOTH
    rows = [
        Row("Steps", str(walk.steps)),
        Row("Cadence", f"{walk.cadence:.1f} steps/min"),
        Row("Speed", f"{walk.speed:.2f} m/s", rests),
        Row("Stride length", f"{walk.stride_length:.2f} m", rests),
        Row("Stride time", f"{walk.stride_time:.2f} s"),
    ]
    for name, values in walk.sided.items():
        unit, label = _SIDED[name], title(name)
        sides = ", ".join(f"{side} {values[side]:.2f} {unit}" for side in SIDES if side in values)
        rows.append(Row(label, sides or f"{values['mean']:.2f} {unit}", rests * (unit == "m")))
        if (percent := asymmetry(values)) is not None:
            longer = f", {SIDES[percent < 0]} longer" * (round(percent) != 0)
            rows.append(Row(f"{label} asymmetry", f"{abs(percent):.0f} %{longer}"))
    return rows


def exercise_rows(exercise: Exercise) -> list[Row]:
    unit = exercise.measure.unit
    return [
        Row("Repetitions", str(len(exercise.repetitions))),
        Row("Mean duration", f"{exercise.duration:.2f} s"),
        Row("From one to the next", f"{exercise.period:.2f} s"),
        Row(
            "Mean range",
            f"{exercise.range:.0f}{unit if unit == '°' else f' {unit}'}",
            _HEIGHT * (unit != "°"),
        ),
    ]


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _basis(stature: float, options: Options | None) -> str:
    height = camera = "as when it was tracked"
    if options:
        height = "given" if options.height else "assumed: give --height"
        camera = "given" if options.fov or options.camera else "assumed: give --fov or --camera"
    return (
        f"Lengths and speed are in proportion to a stature of {stature:.2f} m ({height}). Travel toward or "
        f"away from the camera also needs its field of view ({camera}). Times and counts need neither."
    )


def _trusted(walk: Walk) -> tuple[Walk, list[str]]:
    """Without the figures that would be the model's and not the person's; and why."""
    view = 0 if walk.turning else walk.view
    cause = "the walk turns" if walk.turning else "the walk is not seen from the side"
    sided, notes = dict(walk.sided), []
    for name, least in (("step_time", _OBLIQUE), ("step_length", _SIDE_ON)):
        if view < least:
            sided[name] = {"mean": sided[name]["mean"]}
    if view < _SIDE_ON:
        compared = "left against right" if view < _OBLIQUE else "left against right in step length"
        notes.append(
            f"Left out, because {cause}: toe-offs, stance, swing, the joints' curves, and {compared}."
        )
        walk = replace(walk, curves={})
    else:
        notes.append("Curves and stance lean toward an average walk. The ankle's curve is the least certain.")
        notes += ["Left out, because this is a run: toe-offs, stance and swing."] * walk.running
    if walk.running or view < _SIDE_ON:
        sided = {name: values for name, values in sided.items() if name.startswith("step")}
        walk = replace(walk, toe_offs={side: [] for side in SIDES})
    if view >= _OBLIQUE:
        notes.append("An asymmetry of up to a tenth or so may be the tracker's error, and not the person's.")
    notes.append("Step figures and curves omit the slow steps of a start or a stop. Stride figures do not.")
    if walk.on_treadmill:
        notes.append("The person stays in one place, so speed and lengths come from the standing foot.")
    return replace(walk, sided=sided), notes
