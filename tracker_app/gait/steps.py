"""Heel strikes, toe-offs, and the steps between them.

A heel strikes when its ankle is furthest ahead of the pelvis, and a toe leaves when it is furthest behind.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from core.body.skeleton import both
from tracker_app.gait.bouts import RATE, Bout

_LEAST_SWING = 0.12  # Metres that a foot must travel against the pelvis.
_EDGE = 0.06  # Seconds. Nearer to the end of a bout, a peak may be only where the curve was cut.
_SETTLING = 0.15  # Seconds after a strike, by when the foot is on its footprint.
_STEP_TIMES = (0.2, 1.6)
_MOST_TURN = np.radians(30)  # In a step that counts as straight.
_LEAST_SPEED = 0.2  # Metres a second, forward.
_RUNNING_SPEED = 2.1  # Metres a second: a Froude number of about a half.


@dataclass(frozen=True, eq=False)
class Step:
    """From the other heel's strike at `start` to the strike of this `side`, 0 or 1, at `end`.

    In between, this foot leaves the floor at `toe_off`, if that was seen. `travel` is the pelvis' in metres,
    and `view` the degrees between the direction of walking and the line of sight, from 0 to 90.
    """

    bout: Bout
    side: int
    start: float
    end: float
    toe_off: float | None
    length: float
    travel: float
    view: float
    on_treadmill: bool
    running: bool
    turning: bool

    @property
    def time(self) -> float:
        return self.end - self.start


def steps_of(bout: Bout) -> list[Step]:
    """Steps that go forward, with both feet in sight."""
    headings = gaussian_filter1d(bout.headings, 0.25 * RATE, mode="nearest")
    forward = np.column_stack([np.sin(headings), np.zeros(len(headings)), np.cos(headings)])
    ankles, toes = (
        np.einsum("tsi,ti->st", bout.joints[:, both(part)] - bout.joints[:, :1], forward)
        for part in ("ankle", "toe")
    )
    strikes = sorted((time, side) for side in (0, 1) for time in _peaks(bout, ankles[side]))
    toe_offs = [_peaks(bout, -toe) for toe in toes]

    steps = []
    for (start, other), (end, side) in pairwise(strikes):
        span, ends = bout.during(start, end), np.array((start, end))
        if side == other or not _STEP_TIMES[0] < end - start < _STEP_TIMES[1]:
            continue
        if bout.guessed[span][:, both("ankle")].mean() > 0.5:
            continue
        moved = np.array([np.diff(bout.at(ends, axis))[0] for axis in bout.joints[:, 0].T])
        facing, place = forward[span].mean(axis=0), bout.joints[span, 0].mean(axis=0)
        # Once it is flat and until its heel rises, the standing foot goes back at the speed of the ground.
        standing = bout.at(start + (end - start) * np.array((0.3, 0.8)), ankles[other])
        by_foot = 2 * (standing[0] - standing[1])
        on_treadmill = bool(np.hypot(*moved[::2]) < 0.4 * by_foot)
        travel = by_foot if on_treadmill else np.hypot(*moved[::2]) * (moved @ facing > 0)
        if (speed := travel / (end - start)) < _LEAST_SPEED or by_foot < _LEAST_SWING * bout.scale:
            continue
        # A runner's toe leaves before the other heel lands.
        lifts = toe_offs[side][(toe_offs[side] > start - (end - start) / 2) & (toe_offs[side] < end)]
        settle = min(_SETTLING, bout.times[-1] - end)
        along = abs(facing[::2] @ place[::2]) / np.hypot(*place[::2])
        steps.append(
            Step(
                bout=bout,
                side=side,
                start=start,
                end=end,
                toe_off=float(lifts[-1]) if len(lifts) else None,
                length=float(
                    travel + bout.at(end + settle, ankles[side]) - bout.at(start + settle, ankles[other])
                ),
                travel=float(travel),
                view=float(np.degrees(np.arccos(min(along, 1)))),
                on_treadmill=on_treadmill,
                turning=bool(np.ptp(headings[span]) > _MOST_TURN),
                running=bool(
                    speed > _RUNNING_SPEED * bout.scale**0.5 or np.mean(bout.activities[span] == "run") > 0.5
                ),
            )
        )
    return steps


def _peaks(bout: Bout, ahead: np.ndarray) -> np.ndarray:
    """Their times, finer than RATE."""
    padded = np.pad(ahead, 1, constant_values=ahead.min())  # So that a peak near an end stands out too.
    tops = find_peaks(padded, prominence=_LEAST_SWING * bout.scale)[0]
    before, top, after = padded[tops - 1], padded[tops], padded[tops + 1]
    times = bout.times[tops - 1] + (after - before) / (2 * (2 * top - before - after) + 1e-12) / RATE
    return times[(times > bout.times[0] + _EDGE) & (times < bout.times[-1] - _EDGE)]
