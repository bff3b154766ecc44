from abc import ABC, abstractmethod
from typing import BinaryIO

from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame


class Writer(ABC):
    """One output format. `add` is given each frame's picture only if `needs_frames`."""

    needs_frames = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @abstractmethod
    def add(self, pose: TrackedPose, frame: Frame | None) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Called once, after the last pose or after a failure."""
