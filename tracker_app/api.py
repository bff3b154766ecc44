"""Tracking from Python."""

import math
import warnings
from contextlib import closing
from typing import Any

import numpy as np

from core.errors import InputError
from tracker_app.exports.take import collected
from tracker_app.options import Options, PathLike
from tracker_app.pipeline import Pipeline
from tracker_app.results import Track, TrackedPose
from tracker_app.sources.frame import Frame
from tracker_app.stages import Follower, Observer


class TrackedClip(Track):
    """A track, and how its silhouettes were found."""

    silhouette_method = ""


def track(source: PathLike | int, **options: Any) -> TrackedClip:
    """Track a video, a folder of images, a camera or a stream, with the options of `shadowpose track`."""
    pipeline = Pipeline(source, Options(**options))
    pipeline.announce = warnings.warn
    with closing(pipeline.results(with_frames=False)) as results:
        poses = collected((pose for pose, _ in results), np.float64)
    pipeline.require_somebody()
    for notice in sorted(pipeline.source.notices):
        warnings.warn(notice, stacklevel=2)
    clip = TrackedClip(**vars(poses))
    clip.silhouette_method = pipeline.silhouette_method
    return clip


class Tracker:
    """Tracks frames that the caller supplies, one at a time and with no look-ahead.

    It takes the options that a camera does. Without masks or a background, it learns the scene from the
    first second.
    """

    def __init__(self, **options: Any) -> None:
        self._options = Options(**options)
        self._model = self._options.motion_model()
        self._follower = Follower(self._options, self._model, causal=True)
        self._observe: Observer | None = None
        self._time = -math.inf

    @property
    def silhouette_method(self) -> str:
        """How silhouettes are being found, once a frame has been given."""
        return self._observe.spotter.extract.method if self._observe else ""

    def update(self, image: np.ndarray, time: float) -> TrackedPose:
        """`image` is uint8, BGR (H, W, 3) or grey (H, W); a mask may be bool. `time` is in seconds."""
        return self.update_all(image, time)[0]

    def update_all(self, image: np.ndarray, time: float) -> list[TrackedPose]:
        """As `update`, with a pose for each of the other people in view after the main person's."""
        if not self._time < time < math.inf:
            raise InputError(f"Times must be finite and must rise, but {time} follows {self._time}.")
        frame = Frame.from_array(time, image)
        self._observe = self._observe or Observer(
            frame, self._options, self._model, lambda count: (), warnings.warn
        )
        self._time = time
        return self._follower.update(self._observe(frame))
