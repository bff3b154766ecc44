"""From each frame to its people's silhouettes, by the cheapest method that the footage allows."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from core.camera import Lens
from core.jit import kernel
from core.vision.background import Background
from core.vision.by_background import HAUNTED, BackgroundFinder
from core.vision.by_network import Coming, NetworkFinder
from core.vision.camera_motion import CameraWatch
from core.vision.hints import Hint
from core.vision.people import Roster
from core.vision.person import Person
from core.vision.segmenter import Network
from core.vision.silhouette import Silhouette, covered_by, find_figures
from core.vision.survey import Verdict, survey

BY_BACKGROUND = "background subtraction"
_LEARNING_SECONDS, _LEARNING_GAP = 1.0, 0.1
_GLANCES = 0.19  # Seconds between checks on the camera, with no background to keep in place.
_RETURNED = 0.25  # The share of the scene that may differ from a background which fits again.
_DARK = 70  # Luma that next to nothing in the picture reaches.


class Seen(NamedTuple):
    """`who` is one object for as long as it is one person. With `trouble`, do not trust the outline."""

    who: Person
    silhouette: Silhouette
    trouble: Hint | None


class View(NamedTuple):
    """People by their numbers, and a hint about the whole picture."""

    people: dict[int, Seen]
    hint: Hint | None = None


class MaskExtractor:
    """For frames (H, W) of 0 and 1, which are silhouettes already."""

    method = "the given masks"

    def __init__(self, lens: Lens, roster: Roster) -> None:
        self._lens, self._roster = lens, roster

    def __call__(self, time: float, mask: np.ndarray, coming: Coming = ()) -> View:
        picture = np.broadcast_to(mask * np.uint8(255), (3, *mask.shape))
        people = self._roster.update(time, find_figures(mask, self._lens), picture)
        return View({number: Seen(who, who.figure, who.trouble) for number, who in people.items()})


class Extractor:
    """For pictures. It goes by the `background`, or learns one from the first second.

    If that fails, it asks `rescue` for the network, once, and from then on goes by that. A `network` is used
    from the start; if only `on_trial`, it is put down again should the first second show nobody.
    """

    def __init__(
        self,
        lens: Lens,
        roster: Roster,
        background: Background | None = None,
        network: Network | None = None,
        rescue: Callable[[], Network | None] = lambda: None,
        on_trial: bool = False,
    ) -> None:
        self._lens, self._roster, self._background, self._rescue = lens, roster, background, cache(rescue)
        self._by_background = BackgroundFinder(lens)
        self._by_network = NetworkFinder(lens, network) if network else None
        self._keeps_network, self._watched = not on_trial, -np.inf
        self._most_haunting = (2.5 if background else 1.5) * HAUNTED
        self._first = deepcopy(background)
        self._camera: CameraWatch | None = None
        self._samples: list[tuple[float, np.ndarray, np.ndarray]] = []

    @property
    def method(self) -> str:
        if not self._by_network:
            return BY_BACKGROUND
        return "the network and a background" if self._background else "the network alone"

    def __call__(self, time: float, picture: np.ndarray, coming: Coming = ()) -> View:
        """The `coming` pictures only let work start sooner: nothing in them tells on this one."""
        if picture.shape != (3, self._lens.height, self._lens.width):
            raise ValueError(f"A picture of shape {picture.shape} does not fit {self._lens}")
        camera = self._follow_scene(time, picture)
        trouble = self._failure(camera)
        if trouble and (network := self._rescue()):
            self._by_network, self._background, trouble = NetworkFinder(self._lens, network), None, None
            self._keeps_network, self._first = True, None

        if self._by_network:
            figures = self._by_network(time, picture, self._background, self._roster, coming)
        elif self._background:
            figures = self._by_background(time, picture, self._background, self._roster)
        else:
            figures = []
        if camera.sweeping:
            loose = replace(self._lens, mount=None)  # A calibrated tilt no longer holds.
            figures = [replace(figure, lens=loose, camera_moves=True) for figure in figures]
        people = self._roster.update(time, figures, picture)
        if self._background is None:
            self._learn(time, picture, figures, camera)
        seen = {number: Seen(who, who.figure, trouble or who.trouble) for number, who in people.items()}
        return View(seen, trouble or self._hint(picture, camera))

    def _follow_scene(self, time: float, picture: np.ndarray) -> CameraWatch:
        """Keep the background in step with the camera and the light, or give it up."""
        scene = self._background.picture if self._background else picture
        camera, people = self._camera or CameraWatch(scene[0]), self._roster.expected(time)
        if self._background or time - self._watched >= _GLANCES:
            self._watched, homography = time, camera(time, picture[0], people, rooted=bool(self._background))
            if self._background and homography is not None:
                self._background.follow_camera(homography, picture)
        if self._background:
            self._background.meet(picture, people)
            if self._background.is_outdated_by(picture) or (self._by_network and camera.shaking):
                self._background = None
        # The scene may come back, after a title or a hand over the lens.
        if not self._background and self._first and self._first.misfit_of(picture) < _RETURNED:
            self._background, camera = deepcopy(self._first), CameraWatch(self._first.picture[0])
            self._background.meet(picture, people)
            self._samples.clear()
        self._camera, self._first = camera, None if camera.shaking and self._by_network else self._first
        return camera

    def _failure(self, camera: CameraWatch) -> Hint | None:
        if self._by_network:
            return None
        if camera.shaking:
            return Hint.CAMERA_MOVED
        return Hint.IN_BACKGROUND if self._by_background.haunting > self._most_haunting else None

    def _learn(
        self, time: float, picture: np.ndarray, figures: list[Silhouette], camera: CameraWatch
    ) -> None:
        if self._by_network and not camera.calm:
            self._samples.clear()
        elif not self._samples or time - self._samples[-1][0] >= _LEARNING_GAP:
            self._samples.append((time, picture, covered_by(figures, picture.shape)))
        if not self._samples or time - self._samples[0][0] < _LEARNING_SECONDS:
            return
        _, pictures, masks = zip(*self._samples, strict=True)
        self._samples.clear()
        if self._by_network and (self._keeps_network or any(mask.any() for mask in masks)):
            self._background = Background(pictures, masks)
            return
        found = survey(pictures, self._lens)
        self._background, self._by_network = found.background, None
        self._first = self._first or deepcopy(found.background)
        self._by_background.haunting = 1.0 if found.verdict is Verdict.OCCUPIED else 0.0

    def _hint(self, picture: np.ndarray, camera: CameraWatch) -> Hint | None:
        if _is_dark(picture):
            return Hint.DARK
        if not self._background and not self._by_network:
            return Hint.LEARNING
        if camera.sweeping:
            return Hint.CAMERA_MOVES if camera.shaking else Hint.CAMERA_MOVED
        return None


@kernel
def _is_dark(picture: np.ndarray) -> bool:
    rows, columns, lit = range(0, picture.shape[1], 16), range(0, picture.shape[2], 16), 0
    for row in rows:
        for column in columns:
            lit += picture[0, row, column] > _DARK
        if lit >= 0.02 * len(rows) * len(columns):
            return False
    return True
