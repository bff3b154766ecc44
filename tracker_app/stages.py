"""The pipeline's two halves: frames to sightings on the capture thread, and sightings to poses."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from core.camera import Lens
from core.errors import InputError
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import Sighting, sight
from core.tracking.tracker import Estimate, PoseTracker
from core.vision.by_network import Coming
from core.vision.extractor import Extractor, MaskExtractor, View
from core.vision.hints import Hint
from core.vision.people import Roster
from core.vision.person import Person
from core.vision.silhouette import Silhouette
from tracker_app.inference import inference_for, landscapes_of
from tracker_app.options import Options
from tracker_app.results import TrackedPose
from tracker_app.silhouette_choice import choose_extractor
from tracker_app.sources.frame import WORKING_SIZE, Frame, check_size, shrunk
from tracker_app.sources.source import Source

Samples = Callable[[int], Iterable[Frame]]


class Sighted(NamedTuple):
    who: Person
    sighting: Sighting
    trouble: Hint | None


class Observation(NamedTuple):
    time: float
    lens: Lens
    people: dict[int, Sighted]
    hint: Hint | None


def pixel_reader(first: Frame, options: Options) -> Callable[[Frame], np.ndarray]:
    """From frames like the first to the small pictures or masks in which people are found."""
    size = shrunk(first.size, WORKING_SIZE)
    return lambda frame: frame.mask(size) if options.masks else frame.picture(size)


class Spotter:
    """Finds the people in frames like the first. `samples` of the scene are asked for only if needed."""

    def __init__(
        self,
        first: Frame,
        options: Options,
        samples: Samples,
        announce: Callable[[str], None] = lambda _: None,
    ) -> None:
        check_size("The picture", *first.size)
        self._pixels_of, size = pixel_reader(first, options), shrunk(first.size, WORKING_SIZE)
        self._scale = size[0] / first.size[0]
        self.lens, self.roster = options.lens(first.size), Roster(options.people)
        lens = self.lens.resized(*size)
        self._picks: deque[tuple[float, float, float]] = deque()
        self.extract: MaskExtractor | Extractor = (
            MaskExtractor(lens, self.roster)
            if options.masks
            else choose_extractor(first, lens, self.roster, options, samples, announce)
        )

    def __call__(self, frame: Frame, pixels: np.ndarray | None = None, coming: Coming = ()) -> View:
        """The frame's `pixels` may have been read already, on another thread."""
        while self._picks and self._picks[0][2] <= frame.time:
            self.roster.ask_for(*self._picks.popleft()[:2])
        return self.extract(frame.time, self._pixels_of(frame) if pixels is None else pixels, coming)

    def pick(self, u: float, v: float, time: float = -math.inf) -> None:
        """Make person 0 of whoever is at a pixel of the full frame at that time. Safe from any thread."""
        self._picks.append((u * self._scale, v * self._scale, time))

    def pick_as(self, rehearsal: "Spotter", frames: Iterable[Frame], u: float, v: float, time: float) -> None:
        """Pick a person from the moment that they came into view, which another run over the frames finds."""
        rehearsal.pick(u, v, time)
        for frame in frames:
            rehearsal(frame)
            if frame.time >= time:
                break
        else:
            return  # The run was stopped, or ends before the pick.
        if (person := rehearsal.roster.picked) is None:
            raise InputError(
                f"Nobody is at pixel {u:.0f}, {v:.0f} at {time:.2f} s. Pick a point on a person."
            )
        self.roster.wait_for(person)
        left, top, right, bottom = person.first_box
        self._picks.append(((left + right) / 2, (top + bottom) / 2, person.born))
        self.pick(u, v, time)


class Observer:
    """Spots people, and measures them for a model."""

    def __init__(
        self,
        first: Frame,
        options: Options,
        model: MotionModel,
        samples: Samples,
        announce: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.spotter, self._model = Spotter(first, options, samples, announce), model

    def __call__(self, frame: Frame, pixels: np.ndarray | None = None, coming: Coming = ()) -> Observation:
        view = self.spotter(frame, pixels, coming)
        people = {
            number: Sighted(who, sight(frame.time, silhouette, self._model), trouble)
            for number, (who, silhouette, trouble) in view.people.items()
        }
        return Observation(frame.time, self.spotter.lens, people, view.hint)


def silhouettes(source: Source, options: Options) -> Generator[tuple[float, Silhouette | None], None, None]:
    """Each frame's time, and the main person's silhouette."""
    spot = None
    for frame in source.frames():
        spot = spot or Spotter(frame, options, source.samples)
        main = spot(frame).people.get(0)
        yield frame.time, main and main.silhouette


@dataclass(eq=False)
class _Lane:
    """One person number: its tracker, who has it, and its results that wait for the other numbers'."""

    tracker: PoseTracker
    who: Person | None = None
    ready: deque[Estimate | None] = field(default_factory=deque)

    def update(self, time: float, sighted: Sighted | None) -> None:
        if sighted and sighted.who is not self.who:
            self.ready += self.tracker.finish()
            self.who = sighted.who
        self.ready += self.tracker.update(time, sighted and sighted.sighting)


class Follower:
    """Gives each observation's poses together and in order: at once if causal, or else some seconds later.

    Person 0 comes first and in every frame, and the others only while they are there.
    """

    def __init__(self, options: Options, model: MotionModel, causal: bool) -> None:
        self._options, self._latent_axes = options, model.latent_axes
        follow = partial(PoseTracker, model, causal, method=inference_for(model, options.method))
        main = follow(options.flips, options.insight)
        self._lanes = [_Lane(main), *(_Lane(follow()) for _ in range(options.people - 1))]
        self._landscapes = landscapes_of(model) if options.insight else None
        self._owed: deque[Observation] = deque()
        self._count = 0

    def update(self, observation: Observation) -> list[TrackedPose]:
        self._owed.append(observation)
        for number, lane in enumerate(self._lanes):
            lane.update(observation.time, observation.people.get(number))
        return self._release()

    def finish(self) -> list[TrackedPose]:
        for lane in self._lanes:
            lane.ready += lane.tracker.finish()
        return self._release()

    def _release(self) -> list[TrackedPose]:
        poses = []
        while all(lane.ready for lane in self._lanes):
            observation = self._owed.popleft()
            for number, lane in enumerate(self._lanes):
                if (estimate := lane.ready.popleft()) or number == 0:
                    poses.append(self._pose(observation, number, estimate))
            self._count += 1
        return poses

    def _pose(self, observation: Observation, number: int, estimate: Estimate | None) -> TrackedPose:
        time, lens, people, hint = observation
        if estimate is None:
            pose = TrackedPose.absent(self._count, time, self._latent_axes)
        else:
            pose = TrackedPose.of(self._count, time, estimate, lens, self._options.stature, self._landscapes)
            if trouble := people[number].trouble:
                pose = replace(pose, status="unsure", hint=str(trouble))
        if number or hint:
            pose = replace(pose, person=number, hint=pose.hint or str(hint or ""))
        return pose
