"""Finding figures with the network, and with whatever background there is.

The network takes as long as ten frames of everything else. So it looks at each person only now and then, and
optical flow carries its answer through the frames between.
"""

import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle

import cv2
import numpy as np

from core.camera import Lens
from core.vision.background import Background
from core.vision.boxes import Box, apart, area, common, overlaps, share_within, similarity, whole
from core.vision.by_background import changed_places
from core.vision.carrying import Look
from core.vision.fusion import fuse, is_scenery
from core.vision.people import Roster
from core.vision.segmenter import Network, chances, crispness, crop_for, search, tiles
from core.vision.silhouette import Silhouette, covered_by, find_figures

Coming = Sequence[tuple[float, np.ndarray]]  # The times and pictures of the next few frames, where known.

# Seconds between looks at a numbered person with no background, at one with a background, and at the rest.
_GAP_ALONE, _GAP_BACKED, _GAP_BYSTANDER = 0.08, 0.19, 0.3
_UPKEEP_SECONDS = 0.25
# Seconds between searches for the main person, for others, and when a file has its main person.
_SEARCH_EAGER, _SEARCH_IDLE, _SEARCH_CONTENT = 0.15, 0.5, 1.5
_LOST_SECONDS = 1.0  # For this long, each search also looks where somebody should be.
_BYSTANDERS = 2
_SHRINKING = 0.5  # Heights a second.
_STILL_CRISP = 0.35  # Somebody who is being followed may blur, but not dissolve into a bush.


class NetworkFinder:
    def __init__(self, lens: Lens, network: Network) -> None:
        self._lens, self._network, self._tiles = lens, network, cycle(tiles(lens))
        self._looks: dict[Look, Box] = {}  # With the place that each was last used for.
        self._helper = ThreadPoolExecutor(1, "network")
        self._early: tuple[float, Future[Look]] | None = None
        self._earlier: deque[np.ndarray] = deque(maxlen=2)
        self._time = self._searched = self._kept_up = -math.inf

    def __call__(
        self, time: float, picture: np.ndarray, background: Background | None, roster: Roster, coming: Coming
    ) -> list[Silhouette]:
        if upkeep := time - self._kept_up >= _UPKEEP_SECONDS:
            self._earlier.append(picture)
            self._kept_up = time
        searching = time - self._searched >= self._search_gap(roster, background)
        gaps = self._places(time, roster, _GAP_BACKED if background else _GAP_ALONE, searching)
        if searching:
            known = [person.expected(time) for person in roster.people if person.seen == self._time]
            gaps |= {figure.box: 0 for figure in self._search(picture, background, roster, known)}
            self._searched = time

        figures: list[Silhouette] = []
        looks, self._looks = self._looks, {}
        for place in apart(gaps):
            gap = min(gap for box, gap in gaps.items() if overlaps(box, place))
            look = max(looks, key=lambda look: similarity(looks[look], place), default=None)
            if look and similarity(looks[look], place) < 0.3:
                look = None
            if look:
                place = _no_shorter(place, looks[look], time - self._time)
            if look is None or time - look.time >= gap:
                look = self._early_look(time, place) or self._look(time, picture, place)
                if gap == _GAP_ALONE:
                    self._look_early(time, place, roster, coming)
            found = self._figures(time, picture, background, place, look, finely=gap <= _GAP_ALONE)
            if found:
                self._looks[look] = place
            figures += found
        figures = _distinct(figures)
        if upkeep and background:
            background.learn(picture, 1 - covered_by(figures, picture.shape), 4)
        self._time = time
        return figures

    def _look(self, time: float, picture: np.ndarray, place: Box) -> Look:
        crop = crop_for(place, picture.shape)
        return Look(time, picture, crop, chances(self._network, picture, crop))

    def _look_early(self, time: float, place: Box, roster: Roster, coming: Coming) -> None:
        """Start the next look on another core, while this one carries the last through the frames between."""
        due = next((frame for frame in coming if frame[0] - time >= _GAP_ALONE), None)
        person = next((p for p in roster.numbered() if overlaps(p.expected(time), place)), None)
        if due and person and not self._early:
            step = round(person.speed * (due[0] - time))
            if area(
                there := common((place[0] + step, place[1], place[2] + step, place[3]), whole(due[1].shape))
            ):
                self._early = due[0], self._helper.submit(self._look, *due, there)

    def _early_look(self, time: float, place: Box) -> Look | None:
        if not self._early or self._early[0] > time:
            return None
        look, self._early = self._early[1].result(), None
        return look if look.time == time and share_within(place, look.crop) == 1 else None

    def _search_gap(self, roster: Roster, background: Background | None) -> float:
        if roster.asked:
            return 0
        if not any(person.seen == self._time and roster.satisfies(person) for person in roster.numbered()):
            return _SEARCH_EAGER
        return _SEARCH_CONTENT if roster.wanted and not (roster.vacancies or background) else _SEARCH_IDLE

    def _places(self, time: float, roster: Roster, gap: float, searching: bool) -> dict[Box, float]:
        """Where people should be, and how often the network is to look there."""
        numbered = roster.numbered()
        others = [person for person in roster.people if person not in numbered and person.seen == self._time]
        gaps = {person.expected(time): _GAP_BYSTANDER for person in others[:_BYSTANDERS]}
        for person in numbered:
            if person.seen == self._time or (searching and time - person.seen < _LOST_SECONDS):
                gaps[person.expected(time)] = gap if roster.satisfies(person) else _GAP_BYSTANDER
        return {box: gap for box, gap in gaps.items() if area(box)}

    def _search(
        self, picture: np.ndarray, background: Background | None, roster: Roster, known: list[Box]
    ) -> list[Silhouette]:
        crops = []
        if background:
            changed = changed_places(background, picture)
            new = [box for box in changed if not any(overlaps(box, place) for place in known)]
            crops = [crop_for(box, picture.shape) for box in new[:2]]
        if not background or roster.vacancies or not any(map(roster.satisfies, roster.numbered())):
            crops.append(next(self._tiles))
        if roster.asked:
            u, v = map(round, roster.asked)
            crops += {tile: None for tile in tiles(self._lens) if overlaps(tile, (u, v, u + 1, v + 1))}
        found: list[Silhouette] = []
        for crop in crops:
            found += search(self._network, picture, crop, known + [f.box for f in found], self._lens)
        return found

    def _figures(
        self,
        time: float,
        picture: np.ndarray,
        background: Background | None,
        place: Box,
        look: Look,
        finely: bool,
    ) -> list[Silhouette]:
        crop = look.crop if look.time == time else crop_for(place, picture.shape)
        chance = look.chance if look.time == time else look.carried(picture, crop, finely)
        if background:
            mask = fuse(chance, crop, place, picture, self._earlier[0], background)
        else:
            mask = (cv2.blur(chance, (3, 3)) > 0.5).view(np.uint8)
        return [
            figure
            for figure in find_figures(mask, self._lens, crop[:2])
            if look.time < time
            or (
                crispness(figure, chance, crop) > _STILL_CRISP
                and not (background and is_scenery(figure, picture, background))
            )
        ]


def _no_shorter(place: Box, before: Box, seconds: float) -> Box:
    """Legs that were missed once must stay in the crop, or they would never be found again."""
    step = math.ceil(_SHRINKING * seconds * (before[3] - before[1]))
    return place[0], min(place[1], before[1] + step), place[2], max(place[3], before[3] - step)


def _distinct(figures: list[Silhouette]) -> list[Silhouette]:
    """Somebody whom two crops show counts once."""
    kept: list[Silhouette] = []
    for figure in sorted(figures, key=lambda figure: -figure.area):
        if all(cv2.countNonZero(other.within(figure.box) & figure.mask) < figure.area / 4 for other in kept):
            kept.append(figure)
    return kept
