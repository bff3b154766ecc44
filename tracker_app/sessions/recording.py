"""Recording a live take. It goes to disk as it comes, so that it survives a crash."""

import queue
import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import platformdirs

from core.errors import InputError
from core.files import Replacement, writing
from tracker_app.exports import save
from tracker_app.exports.journal import Journal
from tracker_app.exports.video import Encoder
from tracker_app.results import TrackedPose
from tracker_app.sessions.job import Job

_BACKLOG = 60  # Frames that may wait for the disk.


def video_beside(take: Path) -> Path:
    """Not the take's own name with .mp4, which is usually an overlay."""
    return take.with_suffix(".video.mp4")


@dataclass(frozen=True)
class Recording:
    """A take that has not been saved: a folder with a journal of poses, and perhaps a video."""

    folder: Path

    @staticmethod
    def home() -> Path:
        return platformdirs.user_data_path("shadowpose", appauthor=False) / "unsaved"

    @classmethod
    def left_behind(cls) -> "list[Recording]":
        return [take for take in map(cls, sorted(cls.home().glob("take-*"))) if take.poses]

    @property
    def name(self) -> str:
        return self.folder.name.partition("+")[0]

    @property
    def video(self) -> Path:
        return self.folder / "video.mp4"

    @property
    def poses(self) -> Path | None:
        return next((path for path in self.folder.glob("*.npy") if path.stat().st_size), None)

    def save(self, poses: Iterable[TrackedPose], path: Path) -> None:
        if video_beside(path).exists() and not (path.exists() and self.video.exists()):
            raise InputError(
                f"{video_beside(path)} is another take's video. Choose another name, or move it."
            )
        with ExitStack() as stack:
            copy = stack.enter_context(Replacement(video_beside(path))) if self.video.exists() else None
            if copy:
                with writing(copy.path), self.video.open("rb") as video:
                    shutil.copyfileobj(video, copy.file)
            save(poses, [path])
            if copy:
                copy.commit()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Recorder:
    """The tracking thread adds to it, and a thread of its own writes."""

    def __init__(self, with_video: bool, activities: Sequence[str]) -> None:
        with writing(Recording.home()):
            Recording.home().mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=time.strftime("take-%Y-%m-%d-%H%M%S+"), dir=Recording.home())
        self.recording, self.seconds = Recording(Path(folder)), 0.0
        self._with_video, self._activities = with_video, activities
        self._first: TrackedPose | None = None
        self._queue: queue.Queue[tuple[list[TrackedPose], np.ndarray]] = queue.Queue(_BACKLOG)
        self._job = Job(self._write, "Recording")

    @property
    def error(self) -> str:
        return (
            self._job.error and f"The recording has stopped, and what came before is safe. {self._job.error}"
        )

    def add(self, people: Sequence[TrackedPose], pixels: np.ndarray) -> None:
        first = self._first = self._first or people[0]
        self.seconds = people[0].time - first.time
        item = [replace(pose, frame=pose.frame - first.frame, time=self.seconds) for pose in people], pixels
        while self._job.running:
            with suppress(queue.Full):
                self._queue.put(item, timeout=0.1)
                return

    def finish(self) -> Recording:
        self._job.cancelled.set()
        self._job.wait()
        return self.recording

    def _write(self, job: Job) -> None:
        encoder = None
        with writing(self.recording.folder), ExitStack() as stack:
            journal = stack.enter_context(closing(Journal(self.recording.folder / "poses", self._activities)))
            while not (job.cancelled.is_set() and self._queue.empty()):
                try:
                    people, pixels = self._queue.get(timeout=0.05)
                except queue.Empty:
                    continue
                for pose in people:
                    journal.add(pose)
                if self._with_video:
                    if encoder is None:
                        file = stack.enter_context(self.recording.video.open("wb"))
                        encoder = Encoder(file, (pixels.shape[1] & ~1, pixels.shape[0] & ~1), live=True)
                        stack.callback(encoder.close)
                    fits = pixels.shape[1::-1] == encoder.size
                    encoder.add(people[0].time, pixels if fits else cv2.resize(pixels, encoder.size))
