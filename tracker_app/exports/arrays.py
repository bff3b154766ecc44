"""The NPZ: a Track's arrays under their own names."""

from dataclasses import fields
from typing import Any, BinaryIO

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import JOINTS, PARENTS
from tracker_app.exports.writer import Writer
from tracker_app.results import Track, TrackedPose
from tracker_app.sources.frame import Frame

FORMAT = "shadowpose-track"
VERSION = 1
_CHUNK = 256  # Poses are packed into arrays as they come: a long take would fill memory with small ones.


class NpzWriter(Writer):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._poses: list[TrackedPose] = []
        self._chunks: dict[str, list[np.ndarray]] = {field.name: [] for field in fields(Track)}

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        if len(self._poses) == _CHUNK:
            self._pack()
        self._poses.append(pose)

    def finish(self) -> None:
        self._pack()
        arrays: dict[str, Any] = {name: np.concatenate(self._chunks.pop(name)) for name in list(self._chunks)}
        np.savez(
            self._file,
            format=FORMAT,
            version=VERSION,
            joint_names=JOINTS,
            parents=PARENTS,
            angle_names=ANGLES,
            **arrays,
        )

    def _pack(self) -> None:
        track, self._poses = Track.of(self._poses), []
        for name, chunks in self._chunks.items():
            values = getattr(track, name)
            chunks.append(values.astype(np.float32) if values.ndim > 1 else values)
