"""The two ways to the figures in a picture: a background alone, or the network with whatever one there is."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from core.camera import Lens
from core.vision.background import Background
from core.vision.boxes import Box, apart, area, around, region, share_within
from core.vision.fusion import fuse
from core.vision.people import Roster
from core.vision.segmenter import Network, chances, crop_for, is_crisp, search, tiles
from core.vision.silhouette import Silhouette, covered_by, find_figures
from core.vision.subtractor import GHOST, HAUNTED, changed_places, ghostliness, subtract

_UPKEEP_SECONDS = 0.25
_SEARCH_SECONDS = 0.2  # Between searches for more people.


class BackgroundFinder:
    """`haunting` is how much of the largest figure's outline has lately been in the background."""

    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self._kept_up = -np.inf
        self.haunting = 0.0

    def __call__(
        self, time: float, picture: np.ndarray, background: Background, roster: Roster
    ) -> list[Silhouette]:
        places = roster.expected(time)
        upkeep = time - self._kept_up >= _UPKEEP_SECONDS
        search = upkeep or not any(person.settled for person in roster.people)
        figures = [] if search else subtract(background, picture, places, self._lens)
        if not figures:
            figures = subtract(background, picture, places + changed_places(background, picture), self._lens)
        ghostly = {
            figure: ghostliness(figure, picture, background)
            for figure in figures
            if upkeep or not any(share_within(figure.box, place) > 0.5 for place in places)
        }
        for figure, share in ghostly.items():
            if share > GHOST:
                background.replace(picture, around(figure.box, 0.05, picture.shape))
                figures.remove(figure)
        if upkeep:
            largest = max(figures, key=lambda figure: figure.area, default=None)
            self.haunting += 0.4 * ((min(ghostly[largest], 2.5 * HAUNTED) if largest else 0) - self.haunting)
            background.learn(picture, clear_of([figure.box for figure in figures], picture.shape), 1)
            self._kept_up = time
        return figures


class NetworkFinder:
    def __init__(self, lens: Lens, network: Network) -> None:
        self._lens, self._network = lens, network
        self._tiles = cycle(tiles(lens))
        self._searched = self._kept_up = -np.inf

    def __call__(
        self, time: float, picture: np.ndarray, background: Background | None, roster: Roster
    ) -> list[Silhouette]:
        places = [p.expected(time) for p in roster.numbered() if time - p.seen < 0.3]
        places = [box for box in places if area(box)]
        if not places or time - self._searched >= _SEARCH_SECONDS:
            self._searched = time
            places += [figure.box for figure in self._search(picture, background, places)]
        figures: list[Silhouette] = []
        for place in apart(places):
            crop = crop_for(place, picture.shape)
            chance = chances(self._network, picture, crop)
            mask = (
                fuse(chance, crop, place, picture, background)
                if background
                else (chance > 0.5).view(np.uint8)
            )
            for figure in find_figures(mask, self._lens, crop[:2]):
                fresh = not any(share_within(figure.box, other.box) > 0.5 for other in figures)
                if fresh and (share_within(figure.box, place) > 0.3 or is_crisp(figure, chance, crop)):
                    figures.append(figure)
        if background and time - self._kept_up >= 0.1:
            background.learn(picture, 1 - covered_by(figures, picture.shape), 2)
            self._kept_up = time
        return figures

    def _search(
        self, picture: np.ndarray, background: Background | None, known: list[Box]
    ) -> list[Silhouette]:
        changed = changed_places(background, picture) if background else []
        new = [box for box in changed if not any(share_within(box, place) > 0.3 for place in known)]
        crops = [crop_for(box, picture.shape) for box in new[:1]] + [next(self._tiles)]
        found: list[Silhouette] = []
        for crop in crops:
            found += search(self._network, picture, crop, known + [f.box for f in found], self._lens)
        return found


def clear_of(people: Sequence[Box], shape: tuple[int, ...]) -> np.ndarray:
    """1 where no person is near, so that one who stands still is never learned."""
    free = np.ones(shape[-2:], np.uint8)
    for box in people:
        free[region(around(box, 0.15, shape))] = 0
    return free
