"""A person's motion at a constant rate, as animation and simulation programs want it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.spatial.transform import Rotation

from core.errors import InputError
from tracker_app.exports.take import BRIDGED, scale_of
from tracker_app.results import Track

_ON_TIME = 1.1e-3  # Seconds. Some containers keep whole milliseconds.
_MOST_FRAMES = 2_000_000  # In a take that is mostly gaps.
_MOST_SPARSE = 50  # Frames, over all people, for each row of a larger take.


@dataclass(frozen=True, eq=False)
class Animation:
    """times, seen (T,) and the pelvis' positions (T, 3). Where the person is not seen, the last pose is held.

    Each frame lies a `share` (T, 1) of the way between two rows of the track, `before` and `after` (T,).
    """

    person: int
    scale: float
    rate: float
    times: np.ndarray
    seen: np.ndarray
    pelvis: np.ndarray
    track: Track
    before: np.ndarray
    after: np.ndarray
    share: np.ndarray

    def turn(self, joint: int, frames: np.ndarray | slice = slice(None)) -> Rotation:
        """In the parent's frame; the pelvis' includes the heading. All joints at once would fill memory."""

        def quaternions(rows: np.ndarray) -> np.ndarray:
            turn = Rotation.from_rotvec(self.track.rotations[rows, joint].astype(float))
            return (facing(self.track.heading[rows]) * turn if joint == 0 else turn).as_quat()

        start, end, share = (
            quaternions(self.before[frames]),
            quaternions(self.after[frames]),
            self.share[frames],
        )
        return Rotation.from_quat(
            (1 - share) * start + np.copysign(share, np.vecdot(start, end)[:, None]) * end
        )


def animations(track: Track) -> Iterator[Animation]:
    """One for each person who is ever in view, all on one clock that spans the track."""
    rate, times = _clock(np.unique(track.time))
    posed = track.status != "absent"
    if not posed.any():
        raise InputError("Nobody is in view in these frames. Export a stretch that shows a person.")
    people = np.unique(track.person[posed]).tolist()
    if len(people) * len(times) > max(_MOST_FRAMES, _MOST_SPARSE * len(track)):
        raise InputError(
            f"This take has {len(people)} people, who are mostly out of view. Trim it, or write .csv or .npz."
        )
    for person in people:
        rows = np.flatnonzero(posed & (track.person == person))
        before, after, share, seen = _neighbours(track.time[rows], times, max(BRIDGED, 1.5 / rate))
        before, after, scale = rows[before], rows[after], scale_of(track.joints[rows[0]])
        pelvis = (1 - share) * track.joints[before, 0] + share * track.joints[after, 0]
        yield Animation(person, scale, rate, times, seen, pelvis, track, before, after, share)


def facing(heading: np.ndarray | float) -> Rotation:
    return Rotation.from_rotvec(np.multiply.outer(heading, (0, 1, 0)), degrees=True)


def unflipped(quaternions: np.ndarray) -> np.ndarray:
    """The same turns (T, 4), each with the sign that lies nearer to the one before."""
    flips = np.einsum("ti,ti->t", quaternions[1:], quaternions[:-1]) < 0
    return quaternions * np.r_[1, 1 - 2 * (np.cumsum(flips) % 2)][:, None]


def euler_curves(turns: Rotation, order: str) -> np.ndarray:
    """Degrees (T, 3) with no jumps: of the many angles for each turn, those nearest to the ones before."""
    angles = turns.as_euler(order, degrees=True, suppress_warnings=True)
    others = angles * (1, -1, 1) + 180

    def step(to: np.ndarray) -> np.ndarray:
        return np.abs((to[1:] - angles[:-1] + 180) % 360 - 180).sum(axis=1)

    swapped = np.r_[0, np.cumsum(step(others) < step(angles)) % 2]
    return np.unwrap(np.where(swapped[:, None], others, angles), period=360, axis=0)


def safest_order(turns: Rotation) -> str:
    """The order of Euler angles that keeps these turns furthest from gimbal lock."""
    nearness = (turns.as_matrix() ** 16).mean(axis=0)  # Element (first, last) is the middle angle's sine.
    return "".join("XYZ"[axis] for axis in min(permutations(range(3)), key=lambda o: nearness[o[0], o[2]]))


def _clock(stamps: np.ndarray) -> tuple[float, np.ndarray]:
    """The rate and the times of regular frames: the input's own, if those are regular."""
    if len(stamps) == 1:
        return 30.0, stamps
    span, steps = stamps[-1] - stamps[0], np.diff(stamps)
    usual = np.quantile(steps, 0.5, method="lower")
    whole = max(round(1 / steps[np.abs(steps - usual) < usual / 2].mean()), 1)
    for rate in (whole, whole / 1.001, len(steps) / span):
        if np.abs(stamps - (times := stamps[0] + np.arange(len(stamps)) / rate)).max() < _ON_TIME:
            return float(rate), times
    if span * whole > max(_MOST_FRAMES, 2 * len(stamps)):
        raise InputError(f"This take lasts {span:.0f} s and is mostly gaps. Trim it, or write .csv or .npz.")
    return float(whole), stamps[0] + np.arange(int((span + _ON_TIME) * whole) + 1) / whole


def _neighbours(own: np.ndarray, times: np.ndarray, bridged: float) -> tuple[np.ndarray, ...]:
    """For each time: the samples on either side, the later one's share (T, 1), and whether it was seen."""
    before = np.maximum(np.searchsorted(own, times + _ON_TIME) - 1, 0)
    after = np.minimum(before + 1, len(own) - 1)
    since, gap = times - own[before], own[after] - own[before]
    between = (since > _ON_TIME) & (gap > 0) & (gap <= bridged)
    share = np.divide(since, gap, out=np.zeros(len(times)), where=between)
    seen = between | (np.abs(since) <= _ON_TIME)
    seen[np.abs(since).argmin()] = True  # Somebody glimpsed once, between two ticks, still has a frame.
    return before, after, share[:, None], seen
