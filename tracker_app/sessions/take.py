"""A clip's poses, and the tracking that makes them or makes them again."""

import sys
import threading
from contextlib import closing
from functools import partial
from itertools import count, repeat

import numpy as np

from core.errors import InputError
from tracker_app.exports.take import poses_of
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline
from tracker_app.results import Track
from tracker_app.sessions.job import Job
from tracker_app.sessions.session import People
from tracker_app.sessions.shelf import Entry, Shelf
from tracker_app.sources.source import Source


class Take:
    """Old poses stay until new ones replace them. A run that stops halfway through them is undone."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.frames = Shelf()
        self.times: list[float] = []
        self.revision = 0  # Rises with every change to the frames.
        self.pipeline: Pipeline | None = None
        self.job: Job[None] | None = None
        self._reached = 0  # The frames before this one are the latest run's.
        self._before: tuple[Options, list[Entry]] = options, []
        self._putting = threading.Lock()  # So that no frame lands after its run has been undone.

    @property
    def tracking(self) -> bool:
        return bool(self.job and self.job.active)

    def put(self, index: int, people: People) -> None:
        self.frames.put(index, people)
        self.times[index : index + 1] = [people[0].time]
        self._reached = index + 1
        self.revision += 1

    def fill(self, track: Track) -> None:
        """With a stored take, whose rows become poses as they are asked for."""
        starts = np.flatnonzero(np.diff(track.time, prepend=np.nan, append=np.nan) != 0)

        def read(index: int) -> People:
            return list(poses_of(track, range(starts[index], starts[index + 1])))

        status, activity = (
            map(sys.intern, column[starts[:-1]].tolist()) for column in (track.status, track.activity)
        )
        self.frames.entries += list(map(Entry, status, activity, count(), repeat(read)))
        self.times += track.time[starts[:-1]].tolist()
        self.revision += 1

    def track(self, source: Source, options: Options) -> None:
        self.cancel()
        self._before = self.options, list(self.frames.entries)
        self.options, self._reached = options, 0
        self.job = Job(partial(self._run, source, options), "Tracking")

    def cancel(self) -> None:
        if self.job and self.job.active:
            with self._putting:
                self.job.cancelled.set()
            if self.pipeline:
                self.pipeline.stop()
            self.job.close()
            self._undo()

    def stay(self, index: int) -> tuple[int, int]:
        """The first and last of the frames round this one through which the person stays in view."""
        first = last = index
        entries = self.frames.entries
        while first > 0 and entries[first - 1].status != "absent":
            first -= 1
        while last + 1 < len(entries) and entries[last + 1].status != "absent":
            last += 1
        return first, last

    def _undo(self) -> None:
        if self._reached < len(self.frames):
            self.options, self.frames.entries[:] = self._before
            self.revision += 1

    def _run(self, source: Source, options: Options, job: Job) -> None:
        try:
            pipeline = self.pipeline = Pipeline(source, options)
            pipeline.announce = job.report
            with closing(pipeline.by_frame(with_frames=False)) as frames:
                for people, _ in frames:
                    with self._putting:
                        job.report("Tracking", source.length and people[0].frame / source.length)
                        self.put(people[0].frame, people)
        except InputError:
            job.report("Tracking")  # If it was cancelled, that has been undone, and another run may be on.
            self._undo()
            raise
        job.report("Tracking", 1.0)
        pipeline.require_somebody()
