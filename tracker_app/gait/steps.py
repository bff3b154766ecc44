"""Heel strikes, toe-offs, and the steps between them.

A heel strikes when its ankle is furthest ahead of the pelvis, and a toe leaves when it is furthest behind.
"""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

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
_TREADMILL_STEPS = 4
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
    feet = _Feet(bout)
    strikes = sorted((time, side) for side in (0, 1) for time in _peaks(bout, feet.ankles[side]))
    found = [
        feet.step(side, start, end) if side != other else None
        for (start, other), (end, side) in pairwise(strikes)
    ]
    chains = [list(filter(None, chain)) for _, chain in groupby(found, bool)]
    # A shuffle on the spot can look like a few steps on a treadmill, unless the bout is too short to tell.
    fewest = min(_TREADMILL_STEPS, len(found))
    return [step for chain in chains for step in chain if len(chain) >= fewest or not step.on_treadmill]


class _Feet:
    """How far each ankle (2, T) is ahead of the pelvis, and when each toe leaves the floor."""

    def __init__(self, bout: Bout) -> None:
        self._bout = bout
        self._headings = gaussian_filter1d(bout.headings, 0.25 * RATE, mode="nearest")
        self._forward = np.column_stack([np.sin(self._headings), np.cos(self._headings)])
        self.ankles, toes = (
            np.einsum("tsi,ti->st", bout.joints[:, both(part), ::2] - bout.joints[:, :1, ::2], self._forward)
            for part in ("ankle", "toe")
        )
        self._toe_offs = [_peaks(bout, -toe) for toe in toes]

    def step(self, side: int, start: float, end: float) -> Step | None:
        bout, span, seconds = self._bout, self._bout.during(start, end), end - start
        if not _STEP_TIMES[0] < seconds < _STEP_TIMES[1] or bout.guessed[span][:, both("ankle")].mean() > 0.5:
            return None
        own, other, least = self.ankles[side], self.ankles[1 - side], _LEAST_SWING * bout.scale
        facing, turning = self._forward[span].mean(axis=0), bool(np.ptp(self._headings[span]) > _MOST_TURN)
        before, after = np.transpose(
            [bout.at(np.array((start, end)), axis) for axis in bout.joints[:, 0, ::2].T]
        )
        # Once it is flat and until its heel rises, the standing foot goes back at the speed of the ground.
        by_foot = 2 * float(bout.at(start + 0.3 * seconds, other) - bout.at(start + 0.8 * seconds, other))
        travel = math.dist(before, after)
        if on_treadmill := travel < 0.4 * by_foot:
            travel, forward = (
                by_foot,
                not turning and bout.at(end, own) > least / 2 and bout.at(end, other) < -least,
            )
        else:
            forward = (after - before) @ facing > 0
        if not forward or by_foot < least or travel < _LEAST_SPEED * seconds:
            return None
        # A runner's toe leaves before the other heel lands.
        lifts = self._toe_offs[side][
            (self._toe_offs[side] > start - seconds / 2) & (self._toe_offs[side] < end)
        ]
        settle, sight = min(_SETTLING, bout.times[-1] - end), before + after
        fast = travel / seconds > _RUNNING_SPEED * bout.scale**0.5
        return Step(
            bout=bout,
            side=side,
            start=start,
            end=end,
            toe_off=float(lifts[-1]) if len(lifts) else None,
            length=travel + float(bout.at(end + settle, own) - bout.at(start + settle, other)),
            travel=travel,
            view=math.degrees(
                math.atan2(abs(facing[0] * sight[1] - facing[1] * sight[0]), abs(facing @ sight))
            ),
            on_treadmill=on_treadmill,
            running=bool(fast or np.mean(bout.activities[span] == "run") > 0.5),
            turning=turning,
        )


def _peaks(bout: Bout, ahead: np.ndarray) -> np.ndarray:
    """Their times, finer than RATE."""
    padded = np.pad(ahead, 1, constant_values=ahead.min())  # So that a peak near an end stands out too.
    tops = find_peaks(padded, prominence=_LEAST_SWING * bout.scale)[0]
    before, top, after = padded[tops - 1], padded[tops], padded[tops + 1]
    times = bout.times[tops - 1] + (after - before) / (2 * (2 * top - before - after) + 1e-12) / RATE
    return times[(times > bout.times[0] + _EDGE) & (times < bout.times[-1] - _EDGE)]
