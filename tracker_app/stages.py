"""The pipeline's two halves: frames to sightings on the capture thread, and sightings to poses."""

from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.camera import Lens
from core.errors import InputError
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import Sighting, sight
from core.tracking.tracker import Estimate, PoseTracker
from core.vision.extractor import BackgroundExtractor, MaskExtractor
from tracker_app.options import Options
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import WORKING_SIZE, Frame, Size, check_size, shrunk
from tracker_app.sources.images import read_image

BACKGROUND_SAMPLES = 21


class Observation(NamedTuple):
    time: float
    size: Size
    sighting: Sighting | None


class Observer:
    """Made for the first frame. `samples` is asked for frames of the scene only if they are needed."""

    def __init__(
        self, first: Frame, options: Options, model: MotionModel, samples: Callable[[int], Iterable[Frame]]
    ) -> None:
        check_size("The picture", *first.size)
        self._model, self._masks, self._size = model, options.masks, shrunk(first.size, WORKING_SIZE)
        lens = Lens(*self._size, options.field_of_view)
        self._extract: MaskExtractor | BackgroundExtractor
        if options.masks:
            self._extract = MaskExtractor(lens)
        elif options.background is None:
            self._extract = BackgroundExtractor(
                lens, [frame.picture(self._size) for frame in samples(BACKGROUND_SAMPLES)]
            )
        else:
            self._extract = BackgroundExtractor(
                lens, [self._given_background(Path(options.background), first)]
            )

    def __call__(self, frame: Frame) -> Observation:
        silhouette = self._extract(
            frame.time, frame.grey(self._size) if self._masks else frame.picture(self._size)
        )
        return Observation(
            frame.time, frame.size, sight(frame.time, silhouette, self._model) if silhouette else None
        )

    def _given_background(self, path: Path, first: Frame) -> np.ndarray:
        empty = Frame.from_array(0, read_image(path))
        if not np.isclose(np.divide(*empty.size), np.divide(*first.size), rtol=0.01):
            sizes = "is {} x {}, and the video {} x {}".format(*empty.size, *first.size)
            raise InputError(f"The background {path} {sizes}. Take it with the same camera and framing.")
        return empty.picture(self._size, first.colorspace)


class Follower:
    """Gives one pose for each observation, in order: at once if causal, and otherwise some seconds later."""

    def __init__(self, options: Options, model: MotionModel, causal: bool) -> None:
        self._options, self._latent_axes = options, model.latent_axes
        self._tracker = PoseTracker(model, causal, options.flips, options.insight)
        self._owed: deque[tuple[float, Size]] = deque()
        self._count = 0

    def update(self, observation: Observation) -> list[TrackedPose]:
        self._owed.append((observation.time, observation.size))
        return [
            self._pose(estimate) for estimate in self._tracker.update(observation.time, observation.sighting)
        ]

    def finish(self) -> list[TrackedPose]:
        return [self._pose(estimate) for estimate in self._tracker.finish()]

    def _pose(self, estimate: Estimate | None) -> TrackedPose:
        (time, size), number = self._owed.popleft(), self._count
        self._count += 1
        if estimate is None:
            return TrackedPose.absent(number, time, self._latent_axes)
        return TrackedPose.of(
            number, time, estimate, Lens(*size, self._options.field_of_view), self._options.stature
        )
