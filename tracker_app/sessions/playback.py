"""A video or a stored take, played and scrubbed while tracking runs ahead."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Literal

from core.errors import InputError
from core.tracking.flips import Flip
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.sessions.job import Job
from tracker_app.sessions.playhead import Playhead
from tracker_app.sessions.reel import Reel
from tracker_app.sessions.session import NOTHING, TRAIL_SECONDS, Moment, Notice, People, Session
from tracker_app.sources.source import Source

_PAGE_STEP = TRAIL_SECONDS / 2


class Playback(Session):
    """`prepare` gives the source, on a worker. If it fills `frames` too, they are not tracked again."""

    def __init__(
        self, title: str, options: Options, prepare: "Callable[[Playback, Job], Source | None]"
    ) -> None:
        self.title, self.options = title, options
        self.source: Source | None = None
        self.pipeline: Pipeline | None = None
        self.frames: list[People] = []
        self.playhead = Playhead([])
        self.revision = 0  # Rises with every change to the frames.
        self.note, self.size = "", NOTHING.size  # The size serves where there is no picture.
        self.resources = ExitStack()
        self._reel = self.resources.enter_context(closing(Reel()))
        self._moment, self._shown = NOTHING, (-1, -1, False)
        self._prepared, self._options_shown = False, options
        self._tracking: Job[None] | None = None
        self._loading = Job(partial(self._load, prepare), "Opening")

    @property
    def busy(self) -> bool:
        return bool(self._working())

    @property
    def cancellable(self) -> bool:
        job = self._tracking if self._prepared else self._loading
        return bool(job and job.running and not job.cancelled.is_set())

    @property
    def duration(self) -> float:
        """A guess, while the frames are still coming."""
        times, expected = self.playhead.times, self.source and self.source.length
        if len(times) < 2:
            return 1.0
        if self.busy and expected and expected > len(times):
            return min(times[-1] * (expected - 1) / (len(times) - 1), self.options.duration or math.inf)
        return times[-1]

    def put(self, index: int, people: People) -> None:
        self.frames[index : index + 1] = [people]
        self.playhead.times[index : index + 1] = [people[0].time]
        self.revision += 1

    def wait(self, job: Job) -> None:
        """Hold another job up until the poses are final."""
        stage = job.stage
        while (self._loading.running and not self._prepared) or (self._tracking and self._tracking.running):
            job.cancelled.wait(0.05)
            job.report("Waiting for tracking to finish", self._tracking.done if self._tracking else None)
        if not self._prepared:
            raise InputError(self._loading.error or "Opening was cancelled. Open it again.")
        job.report(stage)

    def trimmed(self) -> list[TrackedPose]:
        first, last = self.playhead.bounds
        return [pose for people in self.frames[first : last + 1] for pose in people]

    def track(self, options: Options) -> None:
        """The poses so far stay on show until new ones replace them."""
        self.options = options
        self._stop_tracking()
        if self.source:
            self._tracking = Job(partial(self._track, self.source, options), "Tracking")

    def stretch(self) -> tuple[int, int]:
        """The trimmed range, or else the frames round the playhead through which the person stays in view."""
        if self.playhead.trim:
            return self.playhead.trim
        first = last = self.playhead.index
        while first > 0 and self.frames[first - 1][0].status != "absent":
            first -= 1
        while last + 1 < len(self.frames) and self.frames[last + 1][0].status != "absent":
            last += 1
        return first, last

    def flip(self, kind: Literal["front-back", "left-right"]) -> None:
        first, last = self.stretch()
        flip, flips = Flip(self.playhead.times[first], self.playhead.times[last], kind), self.options.flips
        flips = [other for other in flips if other != flip] if flip in flips else [*flips, flip]
        self.track(replace(self.options, flips=flips))

    def pick(self, u: float, v: float) -> None:
        pose = self._moment.pose
        if pose and (pose.pixels.min(axis=0) <= (u, v)).all() and (pose.pixels.max(axis=0) >= (u, v)).all():
            return
        if self.frames and self.source:
            self.track(replace(self.options, pick=(u, v, self.playhead.times[self.playhead.index])))

    def cancel(self) -> None:
        """What has been tracked stays, and its pictures still come."""
        if not self._prepared:
            self._loading.cancelled.set()
        self._stop_tracking()

    def moment(self) -> Moment:
        head, pictures = self.playhead, len(self._reel)
        tracked = len(head.times)
        ready = min(tracked, pictures) if self.source and self._loading.running else tracked
        head.advance(ready, complete=not self.busy)
        if (state := (head.index, self.revision, head.index < pictures)) != self._shown:
            self._moment, self._shown = self._compose(head.index, tracked, state[2]), state
        return self._moment

    def notice(self) -> Notice:
        jobs = self._jobs()
        if errors := [job.error for job in jobs if job.error]:
            return Notice(errors[0], "error")
        if job := self._working():
            return Notice(job.stage, "busy", job.done)
        if any(job.cancelled.is_set() for job in jobs):
            return Notice("Tracking was cancelled. The frames so far can be played and exported.")
        hint = self._moment.people[0].hint if self._moment.people else ""
        notices = sorted(self.source.notices) if self.source else []
        return Notice(" ".join(filter(None, [self.note, hint, *notices])))

    def close(self) -> None:
        self._loading.cancelled.set()
        self.cancel()
        self._loading.close()
        self.resources.close()

    def _working(self) -> Job | None:
        jobs = [self._tracking] if self._resting else [self._tracking, self._loading]
        return next((job for job in jobs if job and job.running and not job.cancelled.is_set()), None)

    @property
    def _resting(self) -> bool:
        """Whether tracking has stopped short, and every frame that it reached has its picture."""
        job = self._tracking
        return bool(job and (job.cancelled.is_set() or job.error) and len(self._reel) > len(self.frames))

    def _jobs(self) -> list[Job]:
        return [job for job in (self._tracking, self._loading) if job]

    def _stop_tracking(self) -> None:
        if not (self._tracking and self._tracking.running):
            return
        self._tracking.cancelled.set()
        if self.pipeline:
            self.pipeline.stop()
        self._tracking.close()

    def _compose(self, index: int, tracked: int, has_picture: bool) -> Moment:
        picture = Moment(self._reel[index] if has_picture else None, self._reel.size or self.size)
        if index >= tracked:
            return picture
        head, now = self.playhead, self.playhead.times[index]
        start = max(min((now // _PAGE_STEP - 0.5) * _PAGE_STEP, self.duration - TRAIL_SECONDS), head.times[0])
        end = min(start + TRAIL_SECONDS, self.duration)

        def poses(since: float, last: int) -> list[TrackedPose]:
            return [people[0] for people in self.frames[head.frame_at(since) : last + 1]]

        page, old = poses(start, head.frame_at(end)), self._moment
        if page == old.page and old.people == self.frames[index] and old.image is picture.image:
            return old  # Only frames elsewhere have changed.
        return replace(
            picture,
            people=self.frames[index],
            trail=poses(now - TRAIL_SECONDS, index),
            page=old.page if page == old.page else page,
            span=(start, end),
        )

    def _load(self, prepare: "Callable[[Playback, Job], Source | None]", job: Job) -> None:
        source = self.source = prepare(self, job)
        job.report("Reading the video")
        stored = bool(self.frames)
        if not stored:
            self.track(self.options)
        self._prepared = True
        if source is None:
            return
        with closing(source.frames()) as frames:
            for frame in frames:
                if not stored and frame.time >= (self.options.duration or math.inf):
                    return
                self._reel.add(frame)
                while self._resting and not job.cancelled.wait(0.05):
                    pass
                job.report("Reading the video", source.length and len(self._reel) / source.length)

    def _track(self, source: Source, options: Options, job: Job) -> None:
        try:
            pipeline = self.pipeline = Pipeline(source, options)
            pipeline.announce = job.report
            with closing(pipeline.by_frame(with_frames=False)) as frames:
                for people, _ in frames:
                    job.report("Tracking", source.length and people[0].frame / source.length)
                    self.put(people[0].frame, people)
                    self._options_shown = options
        except InputError:
            self.options = self._options_shown  # Or a click on nobody would spoil every later run.
            raise
        job.report("Tracking", 1.0)
        pipeline.require_somebody()
