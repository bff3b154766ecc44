from abc import ABC, abstractmethod
from typing import BinaryIO

from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame


class Writer(ABC):
    """A format that is written as the poses come. `add` is given a picture only if `needs_frames`."""

    needs_frames = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @abstractmethod
    def add(self, pose: TrackedPose, frame: Frame | None) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Called after the last pose or after a failure. A second call does nothing."""
