"""The one way from a source to poses, for the command line, the window and Python."""

import math
import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from itertools import groupby, takewhile

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from core.errors import InputError
from core.vision.extractor import BY_BACKGROUND
from tracker_app.ahead import Ahead, in_bursts, with_following
from tracker_app.options import Options, PathLike
from tracker_app.results import TrackedPose
from tracker_app.silhouette_choice import CURES
from tracker_app.sources import open_source
from tracker_app.sources.frame import Frame
from tracker_app.sources.source import Source
from tracker_app.stages import Follower, Observation, Observer, Spotter, pixel_reader
from tracker_app.warm_up import warm_up

_OBSERVATIONS_AHEAD = 512  # They are small, and cover the tracker's start and its bursts of smoothing.
_FRAMES_AHEAD = 3
_PICTURES_AHEAD = 64  # Decoding goes on through a burst of smoothing.
_PICTURES_IN_VIEW = 16  # The window, which asks for insight, has other work for the cores and the memory.
_OBSERVATION_BATCH, _PICTURE_BATCH = 32, 4
_COSTLY_PIXELS = 1280 * 720
_FRAMES_COMING = 3  # That the network may start on.

Decoded = tuple[Frame, np.ndarray]
Captured = tuple[Observation, Frame | None]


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
    """For one run. Making it opens the source and the model, so that bad input is refused at once.

    `statuses` counts those of person 0. `announce` is told of a download as it starts, on any thread.
    """

    def __init__(self, given: Source | PathLike | int, options: Options) -> None:
        self.options, self.model = options, options.motion_model()
        _ = options.calibration
        self.source = given if isinstance(given, Source) else open_source(given, options)
        self.causal = options.causal or self.source.live
        self.statuses: Counter[str] = Counter()
        self.announce: Callable[[str], None] = self.source.notices.add
        self._spotter: Spotter | None = None
        self._stopping = threading.Event()

    def results(self, with_frames: bool) -> Generator[tuple[TrackedPose, Frame | None], None, None]:
        """The poses of `by_frame` one at a time."""
        with closing(self.by_frame(with_frames)) as frames:
            yield from ((pose, frame) for poses, frame in frames for pose in poses)

    def by_frame(self, with_frames: bool) -> Generator[tuple[list[TrackedPose], Frame | None], None, None]:
        """Each frame's poses, person 0's and those of the others in view; and if asked for, the frame."""
        if self.causal or not with_frames:
            yield from self._run(with_frames)
            return
        # Smoothed poses come seconds late. Decoding twice costs less than holding that many frames.
        with (
            Ahead(self._run(keep_frames=False), _OBSERVATIONS_AHEAD, "tracking") as tracked,
            closing(self.source.frames()) as frames,
        ):
            yield from ((poses, frame) for (poses, _), frame in zip(tracked, frames, strict=False))

    @property
    def silhouette_method(self) -> str:
        """How silhouettes are being found, once that is known."""
        return self._spotter.extract.method if self._spotter else ""

    def pick(self, u: float, v: float) -> None:
        """From now on, whoever is at this pixel of the full frame is person 0. Any thread may call this."""
        if self._spotter:
            self._spotter.pick(u, v)

    def stop(self) -> None:
        """End the input here, as if it had run out. Any thread may call this."""
        self._stopping.set()
        self.source.stop()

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
            advice = "The person must be well lit, and a tenth of the picture's height or more."
            if self.silhouette_method == BY_BACKGROUND:
                advice += f" One who stays in one place takes the segmentation network. {CURES}"
        raise InputError(f"Found nobody in {self.source.name}. {advice}")

    def _run(self, keep_frames: bool) -> Generator[tuple[list[TrackedPose], Frame | None], None, None]:
        with serial_libraries(), ExitStack() as stack:
            # The tracker's tables are built, and its kernels loaded, while the scene is surveyed.
            builder = stack.enter_context(ThreadPoolExecutor(1, "tables"))
            building = builder.submit(Follower, self.options, self.model, self.causal)
            builder.submit(warm_up, self.model, self.options.method)
            captured = stack.enter_context(self._captured(keep_frames))
            follower = building.result()
            for observation, frame in captured:
                yield from ((poses, frame) for poses in self._counted(follower.update(observation)))
            yield from ((poses, None) for poses in self._counted(follower.finish()))

    def _captured(self, keep_frames: bool) -> AbstractContextManager[Iterable[Captured]]:
        if self.source.live:  # Its capture thread is the only one: a queue would delay the picture.
            return closing(self._capture(None, partial(closing, self._decode(keep_frames)), keep_frames))
        with closing(self.source.frames()) as frames:
            first = next(frames)
        observe = self._observer(first)
        if keep_frames:
            decoded = partial(Ahead, self._decode(True), _FRAMES_AHEAD, "decoding")
            return Ahead(self._capture(observe, decoded, True), _FRAMES_AHEAD, "capture")
        depth = _PICTURES_IN_VIEW if self.options.insight else _PICTURES_AHEAD
        decoded = partial(Ahead, self._decode(False), depth, "decoding", _PICTURE_BATCH)
        captured = self._capture(observe, decoded, False)
        # Where decoding fills one of two cores, a third thread only gets in the way of the other two.
        crowded = (os.cpu_count() or 1) <= 2 and math.prod(first.size) >= _COSTLY_PIXELS
        if crowded and self.silhouette_method == BY_BACKGROUND:
            return closing(in_bursts(captured, _OBSERVATION_BATCH))
        return Ahead(captured, _OBSERVATIONS_AHEAD, "capture", _OBSERVATION_BATCH)

    def _capture(
        self,
        observe: Observer | None,
        decoding: Callable[[], AbstractContextManager[Iterable[Decoded]]],
        keep_frames: bool,
    ) -> Generator[Captured, None, None]:
        foreseen = 0 if self.source.live else _FRAMES_COMING
        with decoding() as decoded:
            for (frame, pixels), *following in with_following(decoded, foreseen):
                observe = observe or self._observer(frame)
                coming = [(later.time, picture) for later, picture in following]
                yield observe(frame, pixels, coming), frame if keep_frames else None

    def _decode(self, keep_frames: bool) -> Generator[Decoded, None, None]:
        first, pixels_of, end = None, None, self.options.duration or float("inf")
        with closing(self.source.frames()) as frames:
            for frame in frames:
                if self.stopped or frame.time >= end - 1e-6:
                    return
                first, pixels_of = first or frame, pixels_of or pixel_reader(frame, self.options)
                # Unless frames are kept, only their times matter, and a long queue of 4K would fill memory.
                kept = frame if keep_frames else Frame(frame.time, first.image, first.turns, first.aspect)
                yield kept, pixels_of(frame)

    def _observer(self, first: Frame) -> Observer:
        observer = Observer(first, self.options, self.model, self.source.samples, self.announce)
        self._spotter = observer.spotter
        if self.options.pick and self.source.live:
            self._spotter.pick(*self.options.pick)
        elif self.options.pick:
            with closing(self.source.frames()) as frames:
                rehearsal = Spotter(first, self.options, self.source.samples)
                self._spotter.pick_as(
                    rehearsal, takewhile(lambda _: not self.stopped, frames), *self.options.pick
                )
        return observer

    def _counted(self, poses: list[TrackedPose]) -> Iterator[list[TrackedPose]]:
        self.statuses.update(pose.status for pose in poses if pose.person == 0)
        return (list(together) for _, together in groupby(poses, lambda pose: pose.frame))
