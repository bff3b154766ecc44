"""A camera or a stream, tracked as it comes."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import mode
from time import perf_counter

import numpy as np

from tracker_app.options import Options
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.sessions.job import Job
from tracker_app.sessions.recording import Recorder
from tracker_app.sessions.session import NOTHING, TRAIL_SECONDS, Moment, Notice, People, Session, rolling_span
from tracker_app.sources.capture import Capture, Shot
from tracker_app.sources.live import LiveFrame, LiveSource
from tracker_app.warm_up import warm_up

STEP_OUT_SECONDS = 3.0
_ROOM_SECONDS = 1.2  # For which the pipeline looks at the empty room.
_HINT_FRAMES = 25  # The commonest hint among these is shown, so that it stays long enough to read.
_STALE = 0.3  # Seconds behind the camera, beyond which the bare picture is shown in place of the tracked one.


class Live(Session):
    """`timings` holds, for the latest frames, when each arrived and when its pose was ready."""

    def __init__(
        self, capture: Capture, options: Options, step_out: bool, on_pose: Callable[[TrackedPose], None]
    ) -> None:
        self.title, self.capture, self.options = capture.name, capture, options
        self.step_out = step_out
        self.pipeline: Pipeline | None = None
        self.recorder: Recorder | None = None
        self._on_pose = on_pose
        self.timings: deque[tuple[float, float]] = deque(maxlen=90)
        self._tracked = self._bare = NOTHING
        self._room_at = math.inf
        capture.watched = True
        capture.start()
        self._job = Job(partial(self._run, step_out, None), "Getting ready")

    def restart(self, options: Options, step_out: bool) -> None:
        """Learn the room again, on the camera that is open."""
        self._stop()
        self.options, self.step_out = options, step_out
        self._room_at, self._tracked = math.inf, NOTHING
        self._job = Job(partial(self._run, step_out, self._job), "Getting ready")

    @property
    def tracking(self) -> bool:
        return self._tracked is not NOTHING and self._job.running

    @property
    def dropped(self) -> int:
        return self.capture.dropped if self.tracking else 0

    def pick(self, u: float, v: float) -> None:
        if self.pipeline:
            self.pipeline.pick(u, v)

    def speed(self) -> tuple[float, float]:
        """Frames tracked in a second, and the median seconds from a frame's arrival to its pose."""
        now = perf_counter()
        recent = np.array([timing for timing in list(self.timings) if now - timing[1] < 2])
        if len(recent) < 2:
            return 0.0, 0.0
        return (len(recent) - 1) / float(np.ptp(recent[:, 1])), float(np.median(np.diff(recent)))

    def moment(self) -> Moment:
        shot, tracked = self.capture.newest, self._tracked
        if shot is None or (tracked.arrived and shot.arrived - tracked.arrived < _STALE):
            return tracked
        if self._bare.image is not shot.pixels:
            self._bare = _picture(shot)
        return self._bare

    def notice(self) -> Notice:
        since = perf_counter() - self._room_at
        if error := self._job.error or (self.recorder and self.recorder.error):
            return Notice(error, "error")
        if trouble := self.capture.trouble:
            safe = " The recording is safe." if self.recorder else ""
            return Notice(f"{trouble} Reconnecting…{safe}", "error")
        if self.capture.newest is None:
            return Notice(f"Connecting to {self.title}", "busy")
        if -math.inf < since < 0:
            return Notice("Step out of view for three seconds", "countdown", -since)
        if 0 <= since < _ROOM_SECONDS:
            return Notice("Learning the room. Stay out of view…", "busy", since / _ROOM_SECONDS)
        if not self._job.running:
            return Notice("Tracking has ended: the duration in the settings has passed.", "hint")
        if not (moment := self.moment()).people:
            return Notice(self._job.stage, "busy")
        hints = [
            pose.hint or "Step into view." * (pose.status == "absent")
            for pose in moment.trail[-_HINT_FRAMES:]
        ]
        hint = mode(hints)
        return Notice(hint, "hint") if hint else Notice()

    def close(self) -> None:
        self._stop()
        self.capture.close()

    def _stop(self) -> None:
        self._job.cancelled.set()
        if self.pipeline:
            self.pipeline.stop()
        self._job.close()

    def _run(self, step_out: bool, previous: Job | None, job: Job) -> None:
        if previous:
            previous.wait()
        warm_up(self.options.motion_model(), self.options.method)
        while self.capture.newest is None:
            job.cancelled.wait(0.02)
            job.report(job.stage)
        if step_out:
            self._room_at = perf_counter() + STEP_OUT_SECONDS
            job.cancelled.wait(STEP_OUT_SECONDS)
        pipeline = self.pipeline = Pipeline(LiveSource(self.capture), self.options)
        pipeline.announce = job.report
        job.report(job.stage)
        trail: deque[TrackedPose] = deque()
        with closing(pipeline.by_frame(with_frames=True)) as frames:
            for people, frame in frames:
                job.report("Catching up")
                assert isinstance(frame, LiveFrame)
                self._publish(people, frame, trail)

    def _publish(self, people: People, frame: LiveFrame, trail: deque[TrackedPose]) -> None:
        if not trail:
            self.capture.dropped = 0  # Until now, nobody was asking for frames.
        self.timings.append((frame.shot.arrived, perf_counter()))
        trail.append(pose := people[0])
        while pose.time - trail[0].time > TRAIL_SECONDS:
            trail.popleft()
        recent = tuple(trail)
        self._tracked = replace(
            _picture(frame.shot), people=people, trail=recent, page=recent, span=rolling_span(pose.time)
        )
        self._on_pose(pose)
        if recorder := self.recorder:
            recorder.add(people, frame.shot.pixels)


def _picture(shot: Shot) -> Moment:
    return Moment(shot.pixels, (shot.pixels.shape[1], shot.pixels.shape[0]), arrived=shot.arrived)
