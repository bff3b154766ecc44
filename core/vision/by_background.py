"""Finding figures as what differs from the background."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from core.camera import Lens
from core.jit import kernel
from core.vision.background import SQUARE, Background, steepness
from core.vision.boxes import Box, apart, around, overlaps, region, scaled, share_within, whole, widened
from core.vision.people import Roster
from core.vision.silhouette import Silhouette, covered_by, find_figures
from core.vision.subtraction import NARROWEST, changes, peel_shadows
from core.vision.trimming import trim_blur, vote, without_cast_shadow

GHOST = 0.7  # The ghostliness of an outline that somebody has left behind.
HAUNTED = 0.15  # That of one who is partly in the background.
_NOISY = 0.05  # The share of the scene that differs from the background.
_LITTER = 0.27  # Of a figure.
_COARSE = 4  # Pixels to a cell of the search over the whole picture.
_UPKEEP_SECONDS = 0.25


class BackgroundFinder:
    """`haunting` is how much of the largest figure's outline has lately been in the background."""

    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self._kept_up, self._rounds = -np.inf, 0
        self._earlier: np.ndarray | None = None
        self.haunting = self._misfit = 0.0

    def __call__(
        self, time: float, picture: np.ndarray, background: Background, roster: Roster
    ) -> list[Silhouette]:
        places = roster.expected(time)
        upkeep = time - self._kept_up >= _UPKEEP_SECONDS
        if background.misfit > (_NOISY if upkeep else self._misfit + _NOISY):
            background.tolerate(picture)
        self._misfit = background.misfit
        search = upkeep or roster.vacancies or not any(person.settled for person in roster.people)
        figures = [] if search else subtract(background, picture, places, self._lens)
        if not figures:
            figures = subtract(background, picture, places + changed_places(background, picture), self._lens)

        suspects = [f for f in figures if upkeep or not any(share_within(f.box, box) > 0.5 for box in places)]
        if not (suspects or upkeep):
            return figures
        if litter := [figure for figure in suspects if is_litter(figure, picture, background)]:
            background.tolerate(picture)
        ghostly = {f: ghostliness(f, picture, background) for f in suspects if f not in litter}
        ghosts = [figure for figure, share in ghostly.items() if share > GHOST]
        figures = [figure for figure in figures if figure not in litter + ghosts]
        if ghosts:
            exorcise(background, picture, ghosts, figures)
        if upkeep:
            self._keep_up(picture, background, {figure: ghostly[figure] for figure in figures})
            self._kept_up, self._earlier = time, picture
        return figures

    def _keep_up(self, picture: np.ndarray, background: Background, ghostly: dict[Silhouette, float]) -> None:
        largest = max(ghostly, key=lambda figure: figure.area, default=None)
        share = ghostly[largest] if largest else 0
        if largest and share > HAUNTED and self._earlier is not None:
            ghosts = self._ghosts_in(largest, picture, self._earlier, background)
            background.replace(picture, covered_by(ghosts, picture.shape))
        # A sliver of somebody at the picture's side has too little outline to judge by.
        if not largest or 0 < largest.left < self._lens.width - largest.mask.shape[1]:
            self.haunting += 0.3 * (share - self.haunting)
        free, self._rounds = _clear_of(ghostly, picture.shape), self._rounds + 1
        if self._rounds % 2:  # Both go over the whole picture, so they take turns.
            background.learn(picture, free, 2)
        elif background.misfit and self._earlier is not None:
            background.adopt_what_stays(picture, self._earlier, free)
        background.calm_down()

    def _ghosts_in(
        self, figure: Silhouette, picture: np.ndarray, earlier: np.ndarray, background: Background
    ) -> list[Silhouette]:
        """Those that touch the person. They lie still while the person moves."""
        moved = background.moved(picture, earlier, figure.box)
        still = cv2.morphologyEx(figure.mask & (moved == 0), cv2.MORPH_OPEN, SQUARE)
        parts = find_figures(still, self._lens, figure.box[:2])
        return [part for part in parts if ghostliness(part, picture, background) > GHOST]


def exorcise(
    background: Background, picture: np.ndarray, ghosts: Sequence[Silhouette], people: Sequence[Silhouette]
) -> None:
    """Take the picture for the background in and around ghosts, but not where people are."""
    around_ghosts = 1 - _clear_of(ghosts, picture.shape)
    background.replace(picture, around_ghosts & (1 - covered_by(people, picture.shape)))


def changed_places(background: Background, picture: np.ndarray) -> list[Box]:
    """Roughly where figures are, from a coarse look at the whole picture."""
    rows = background.changes(picture, whole(picture.shape), _COARSE)[:, ::_COARSE]
    cells = cv2.blur(rows * background.known[::_COARSE, ::_COARSE][: len(rows)] * np.uint8(100), (3, 3)) > 70
    rough = find_figures(cells.view(np.uint8), Lens(cells.shape[1], cells.shape[0]), fewest_rows=5)
    return [scaled(figure.box, _COARSE) for figure in rough]


def subtract(
    background: Background, picture: np.ndarray, places: Sequence[Box], lens: Lens
) -> list[Silhouette]:
    """The figures in and around some places."""
    figures = []
    for box in apart(
        widened(around(place, 0.2, picture.shape), NARROWEST, picture.shape) for place in places
    ):
        tallest = max(place[3] - place[1] for place in places if overlaps(place, box))
        scene = background.picture, background.restlessness, background.exposure
        figures += find_figures(
            _foreground(picture, *scene, box, min(round(tallest / 100), 3)), lens, box[:2]
        )
    return [without_cast_shadow(figure, picture, background) for figure in figures]


@kernel
def _foreground(
    picture: np.ndarray, empty: np.ndarray, restlessness: np.ndarray, exposure: tuple, box: tuple, reach: int
) -> np.ndarray:
    changed = changes(picture, empty, restlessness, exposure, box, 1)
    mask = peel_shadows(changed, picture[0], empty[0], restlessness[0], box[0], box[1])
    return trim_blur(vote(mask, reach), picture[0], empty[0], exposure[0], box[0], box[1])


def is_litter(figure: Silhouette, picture: np.ndarray, background: Background) -> bool:
    """Whether hardly any of a figure differs markedly, as where a starved encoder has redrawn the scene."""
    return (
        cv2.countNonZero(background.differences(picture, figure.box)[1] & figure.mask) < _LITTER * figure.area
    )


def ghostliness(figure: Silhouette, picture: np.ndarray, background: Background) -> float:
    """The share of an outline's clear edges that are in the background rather than in the picture."""
    box = around(figure.box, 0, picture.shape)
    mask = figure.within(box)
    rim = mask > cv2.erode(mask, SQUARE)
    now, then = (
        cv2.dilate(steepness(planes[0][region(box)]), SQUARE)[rim].astype(np.float32)
        for planes in (picture, background.picture)
    )
    then *= background.exposure[0]
    old, new = int(np.sum(then > 2 * now + 4)), int(np.sum(now > 2 * then + 4))
    return old / max(old + new, 0.1 * len(now), 1)


def _clear_of(figures: Iterable[Silhouette], shape: tuple[int, ...]) -> np.ndarray:
    """1 where no person is near, so that one who stands still is never learned."""
    free = np.ones(shape[-2:], np.uint8)
    for figure in figures:
        free[region(around(figure.box, 0.15, shape))] = 0
    return free
