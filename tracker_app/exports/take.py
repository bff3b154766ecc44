"""Between poses, which come one at a time, and a Track, which holds them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields

import numpy as np

from core.body.skeleton import INDEX, OFFSETS, PARENTS
from tracker_app.results import Track, TrackedPose

COLUMNS = tuple(field.name for field in fields(Track))
STATUSES = ("tracking", "unsure", "absent")
BRIDGED = 0.25  # Seconds. A longer gap is not filled with motion that nobody saw.
_CHUNK = 256  # Poses are packed into arrays as they come: a long take would fill memory with small ones.


class Collector:
    """The large arrays grow in place, in some `precision`: joining pieces would hold an hour twice."""

    def __init__(self, precision: type = np.float32) -> None:
        self._precision = precision
        self._poses: list[TrackedPose] = []
        self._small: dict[str, list[np.ndarray]] = defaultdict(list)
        self._large: dict[str, bytearray] = defaultdict(bytearray)

    def add(self, pose: TrackedPose) -> None:
        if len(self._poses) == _CHUNK:
            self._pack()
        self._poses.append(pose)

    def finish(self) -> Track:
        last = self._pack()
        large: dict[str, np.ndarray] = {
            name: np.frombuffer(data, self._precision).reshape(-1, *getattr(last, name).shape[1:])
            for name, data in self._large.items()
        }
        return Track(**large, **{name: np.concatenate(pieces) for name, pieces in self._small.items()})

    def _pack(self) -> Track:
        track, self._poses = Track.of(self._poses), []
        for name, values in vars(track).items():
            if values.ndim > 1:
                self._large[name] += values.astype(self._precision).tobytes()
            else:
                self._small[name].append(values)
        return track


def collected(poses: Iterable[TrackedPose], precision: type = np.float32) -> Track:
    collector = Collector(precision)
    for pose in poses:
        collector.add(pose)
    return collector.finish()


def poses_of(track: Track, rows: Iterable[int] | None = None) -> Iterator[TrackedPose]:
    columns = [(name, getattr(track, name)) for name in COLUMNS]
    for row in range(len(track)) if rows is None else rows:
        yield TrackedPose(**{name: each.item(row) if each.ndim == 1 else each[row] for name, each in columns})


def scale_of(joints: np.ndarray) -> float:
    """The size of the person with joints (..., J, 3), against our skeleton's."""
    knee = INDEX["left_knee"]
    thighs = np.linalg.norm(joints[..., knee, :] - joints[..., PARENTS[knee], :], axis=-1)
    return float(np.median(thighs) / np.linalg.norm(OFFSETS[knee]))
