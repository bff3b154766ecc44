"""The one way from a source to poses, for the command line, the window and Python."""

import threading
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import cv2
from threadpoolctl import threadpool_limits

from core.errors import InputError
from tracker_app.ahead import Ahead
from tracker_app.options import Options, PathLike
from tracker_app.results import TrackedPose
from tracker_app.sources import open_source
from tracker_app.sources.frame import Frame
from tracker_app.stages import Follower, Observation, Observer

_OBSERVATIONS_AHEAD = 512  # They are small, and cover the tracker's start and its bursts of smoothing.
_FRAMES_AHEAD = 3


@contextmanager
def serial_libraries() -> Iterator[None]:
    """Matrices and crops are small, so the libraries' own threads would only spin on the decoder's core."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(before)


class Pipeline:
    """For one run. Making it opens the source and the model, so that bad input is refused at once."""

    def __init__(self, given: PathLike | int, options: Options) -> None:
        self.options, self.model = options, options.motion_model()
        self.source = open_source(given, options)
        self.causal = options.causal or self.source.live
        self.statuses: Counter[str] = Counter()
        self._stopping = threading.Event()

    def results(self, with_frames: bool) -> Generator[tuple[TrackedPose, Frame | None], None, None]:
        """Each frame's pose, and if asked for, the frame itself."""
        if self.causal or not with_frames:
            yield from self._run(with_frames)
            return
        # Smoothed poses come seconds late. Decoding twice costs less than holding that many frames.
        with (
            Ahead(self._run(keep_frames=False), _OBSERVATIONS_AHEAD, "tracking") as tracked,
            closing(self.source.frames()) as frames,
        ):
            yield from ((pose, frame) for (pose, _), frame in zip(tracked, frames, strict=False))

    def stop(self) -> None:
        """End the input here, as if it had run out. Any thread may call this."""
        self._stopping.set()

    @property
    def stopped(self) -> bool:
        return self._stopping.is_set()

    def require_somebody(self) -> None:
        if self.statuses["tracking"] or self.statuses["unsure"]:
            return
        if self.options.masks:
            advice = (
                "With --masks the person must be white on black, and a tenth of the picture's height or more."
            )
        else:
            advice = (
                "The camera must be still and the whole body in view. "
                "If the person stays in one place, give the empty scene as --background."
            )
        raise InputError(f"Found nobody in {self.source.name}. {advice}")

    def _run(self, keep_frames: bool) -> Generator[tuple[TrackedPose, Frame | None], None, None]:
        depth = _FRAMES_AHEAD if keep_frames else _OBSERVATIONS_AHEAD
        with serial_libraries(), Ahead(self._capture(keep_frames), depth, "capture") as captured:
            follower = Follower(self.options, self.model, self.causal)
            for observation, frame in captured:
                yield from ((self._counted(pose), frame) for pose in follower.update(observation))
            yield from ((self._counted(pose), None) for pose in follower.finish())

    def _capture(self, keep_frames: bool) -> Generator[tuple[Observation, Frame | None], None, None]:
        observe, end = None, self.options.duration or float("inf")
        with Ahead(self.source.frames(), _FRAMES_AHEAD, "decoding") as frames:
            for frame in frames:
                if self.stopped or frame.time >= end - 1e-6:
                    return
                observe = observe or Observer(frame, self.options, self.model, self.source.samples)
                yield observe(frame), frame if keep_frames else None

    def _counted(self, pose: TrackedPose) -> TrackedPose:
        self.statuses[pose.status] += 1
        return pose
