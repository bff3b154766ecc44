"""A pipeline played at its own pace on a worker thread, for a window to watch."""

import tempfile
import threading
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.jit import on_compiling
from core.tracking.motion_model import MotionModel
from tracker_app import demo
from tracker_app.options import load_model
from tracker_app.overlay import draw_overlay
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import shrunk

_TRAIL_SECONDS = 4.0
_LONGEST_SIDE = 1280
_LATE = 0.25  # Seconds behind, beyond which the clock gives way rather than rush.


class Moment(NamedTuple):
    """A BGR picture with its overlay, and the recent poses; the last one is the picture's."""

    image: np.ndarray
    trail: tuple[TrackedPose, ...]
    model: MotionModel


class Playback:
    """Plays a pipeline once, or with none, the demo over and over.

    `latest` and `message` are replaced whole, so a reader takes the newest and no backlog builds up.
    """

    def __init__(self, pipeline: Pipeline | None) -> None:
        self.title = "Demo (synthetic clip)" if pipeline is None else pipeline.source.name
        self.latest: Moment | None = None
        self.message = "Starting"
        self._pipeline = pipeline
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="playback", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._pipeline:
            self._pipeline.stop()
        self._thread.join()

    def _run(self) -> None:
        try:
            with on_compiling(partial(setattr, self, "message")):
                if self._pipeline:
                    self._play(self._pipeline, "")
                    self._pipeline.require_somebody()
                    self.message = " ".join(["Finished.", *sorted(self._pipeline.source.notices)])
                else:
                    self._play_demo()
        except InputError as error:
            self.message = str(error)
        except Exception as error:
            self.message = f"Shadowpose failed: {error!r}"
            raise

    def _play_demo(self) -> None:
        self.message = "Generating a synthetic clip"
        model = load_model()
        with tempfile.TemporaryDirectory() as folder:
            clip, pictures = Path(folder, "demo.mp4"), demo.film(demo.demo_motion(model))
            demo.write_clip(takewhile(lambda _: not self._closing.is_set(), pictures), clip)
            while not self._closing.is_set():
                self._pipeline = Pipeline(clip, replace(demo.OPTIONS, model=model))
                self._play(
                    self._pipeline, "This clip is synthetic. It goes through the same pipeline as real video."
                )

    def _play(self, pipeline: Pipeline, message: str) -> None:
        trail: deque[TrackedPose] = deque()
        origin = -np.inf
        with closing(pipeline.results(with_frames=True)) as results:
            for pose, frame in results:
                assert frame is not None
                trail.append(pose)
                while pose.time - trail[0].time > _TRAIL_SECONDS:
                    trail.popleft()
                image = draw_overlay(frame, pose, shrunk(frame.size, _LONGEST_SIDE))
                if time.perf_counter() - pose.time - origin > _LATE:
                    origin = time.perf_counter() - pose.time
                if self._closing.wait(
                    0 if pipeline.source.live else origin + pose.time - time.perf_counter()
                ):
                    return
                self.latest, self.message = Moment(image, tuple(trail), pipeline.model), message
