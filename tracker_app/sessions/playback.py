"""A video or a stored take, played and scrubbed while tracking runs ahead."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from core.errors import InputError
from core.tracking.flips import Flip
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.sessions.job import Job
from tracker_app.sessions.playhead import Playhead
from tracker_app.sessions.reel import Reel
from tracker_app.sessions.session import NOTHING, TRAIL_SECONDS, Moment, Notice, Session
from tracker_app.sessions.take import Take
from tracker_app.sources.source import Source

_PAGE_STEP = TRAIL_SECONDS / 2

FlipKind = Literal["front-back", "left-right"]
Prepare = Callable[["Playback", Job], Source | None]


class Playback(Session):
    """`prepare` gives the source, on a worker. If it fills the take too, that is not tracked again."""

    def __init__(self, title: str, options: Options, prepare: Prepare) -> None:
        self.title, self.take = title, Take(options)
        self.playhead = Playhead(self.take.times)
        self.source: Source | None = None
        self.note, self.size = "", NOTHING.size  # The size serves where there is no picture.
        self.resources = ExitStack()
        self.resources.callback(self.take.frames.close)
        self._reel = self.resources.enter_context(closing(Reel()))
        self._moment, self._shown = NOTHING, (-1, -1, False)
        self._prepared = False
        self._loading = Job(partial(self._load, prepare), "Opening")

    @property
    def pipeline(self) -> Pipeline | None:
        return self.take.pipeline

    @property
    def busy(self) -> bool:
        return self.take.tracking or (self._loading.active and not self._resting)

    @property
    def cancellable(self) -> bool:
        """Whether poses are still to come."""
        return self.take.tracking if self._prepared else self._loading.active

    @property
    def duration(self) -> float:
        """A guess, while the frames are still coming."""
        times, expected = self.take.times, self.source and self.source.length
        if len(times) < 2:
            return 1.0
        if self.take.tracking and expected and expected > len(times):
            return min(times[-1] * (expected - 1) / (len(times) - 1), self.take.options.duration or math.inf)
        return times[-1]

    def poses(self, job: Job, first: int = 0, last: int | None = None) -> Iterator[TrackedPose]:
        """As they are when the first is asked for. The job is told how far they have been read."""
        entries = self.take.frames.entries[first : None if last is None else last + 1]
        for number, entry in enumerate(entries):
            job.report(job.stage, number / len(entries))
            yield from entry.fetch()

    def wait(self, job: Job) -> None:
        """Hold another job up until the poses are final."""
        stage = job.stage
        while self.cancellable:
            job.cancelled.wait(0.05)
            job.report("Waiting for tracking to finish", self.take.job.done if self.take.job else None)
        if not self._prepared:
            raise InputError(self._loading.error or "Opening was cancelled. Open it again.")
        job.report(stage)

    def track(self, **changes: Any) -> None:
        """Again, with these options changed."""
        if self.source:
            self.take.track(self.source, replace(self.take.options, **changes))

    def flip(self, kind: FlipKind) -> None:
        """The trimmed range, or else the person's whole stay in view. The same flip again undoes it."""
        first, last = self.playhead.trim or self.take.stay(self.playhead.index)
        flip, flips = Flip(self.take.times[first], self.take.times[last], kind), self.take.options.flips
        self.track(flips=[other for other in flips if other != flip] if flip in flips else [*flips, flip])

    def pick(self, u: float, v: float) -> None:
        pose = self._moment.pose
        chosen = (
            pose and (pose.pixels.min(axis=0) <= (u, v)).all() and (pose.pixels.max(axis=0) >= (u, v)).all()
        )
        if self._moment.people and not chosen:
            self.track(pick=(u, v, self._moment.people[0].time))

    def cancel(self) -> None:
        if not self._prepared:
            self._loading.cancelled.set()
        self.take.cancel()

    def moment(self) -> Moment:
        head, pictures, tracked = self.playhead, len(self._reel), len(self.take.times)
        ready = min(tracked, pictures) if self.source and self._loading.running else tracked
        head.advance(ready, complete=not self.busy)
        if (state := (head.index, self.take.revision, head.index < pictures)) != self._shown:
            self._moment, self._shown = self._compose(head.index, tracked, state[2]), state
        return self._moment

    def notice(self) -> Notice:
        jobs = [job for job in (self.take.job, self._loading) if job]
        if errors := [job.error for job in jobs if job.error]:
            return Notice(errors[0], "error")
        if self.busy:
            job = jobs[0] if self.take.tracking else self._loading
            return Notice(job.stage, "busy", job.done)
        if any(job.cancelled.is_set() for job in jobs):
            return Notice("Tracking was cancelled. The frames on the timeline can be played and exported.")
        hint = self._moment.people[0].hint if self._moment.people else ""
        notices = sorted(self.source.notices) if self.source else []
        return Notice(" ".join(filter(None, [self.note, hint, *notices])))

    def close(self) -> None:
        self._loading.close()
        self.take.cancel()
        self.resources.close()

    @property
    def _resting(self) -> bool:
        """Whether tracking has stopped short, and every frame that it reached has its picture."""
        job = self.take.job
        return bool(job and (job.cancelled.is_set() or job.error) and len(self._reel) > len(self.take.frames))

    def _compose(self, index: int, tracked: int, has_picture: bool) -> Moment:
        picture = Moment(self._reel[index] if has_picture else None, self._reel.size or self.size)
        if index >= tracked:
            return picture
        head, frames, now = self.playhead, self.take.frames, self.take.times[index]
        start = max(min((now // _PAGE_STEP - 0.5) * _PAGE_STEP, self.duration - TRAIL_SECONDS), head.times[0])
        end = min(start + TRAIL_SECONDS, self.duration)

        def main_poses(since: float, last: int) -> list[TrackedPose]:
            return [people[0] for people in frames[head.frame_at(since) : last + 1]]

        page, old = main_poses(start, head.frame_at(end)), self._moment
        if page == old.page and old.people == frames[index] and old.image is picture.image:
            return old  # Only frames elsewhere have changed.
        return replace(
            picture,
            people=frames[index],
            trail=main_poses(now - TRAIL_SECONDS, index),
            page=old.page if page == old.page else page,
            span=(start, end),
        )

    def _load(self, prepare: Prepare, job: Job) -> None:
        source = self.source = prepare(self, job)
        job.report("Reading the video")
        stored = bool(self.take.frames)
        if not stored:
            self.track()
        self._prepared = True
        if source is None:
            return
        with closing(source.frames()) as frames:
            for frame in frames:
                if not stored and frame.time >= (self.take.options.duration or math.inf):
                    return
                self._reel.add(frame)
                while self._resting and not job.cancelled.wait(0.05):
                    pass
                job.report("Reading the video", source.length and len(self._reel) / source.length)
