"""From each frame to the main person's silhouette."""

from collections.abc import Sequence

import cv2
import numpy as np

from core.camera import Lens
from core.vision.background import Background
from core.vision.silhouette import Box, Silhouette, find_person
from core.vision.subtraction import changes, peel_shadows

_COARSE = 4  # Pixels to a cell of the search over the whole picture.
_UPKEEP_SECONDS = 0.25
_LEARNING_SECONDS, _LEARNING_GAP = 1.0, 0.1
_SQUARE = np.ones((3, 3), np.uint8)


class MaskExtractor:
    """For frames (H, W) that are silhouettes already."""

    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self._last: Box | None = None

    def __call__(self, time: float, levels: np.ndarray) -> Silhouette | None:
        threshold = 0 if levels.max() == 1 else 127
        person = find_person((levels > threshold).view(np.uint8), self._lens, (0, 0), self._last)
        self._last = person.box if person else None
        return person


class BackgroundExtractor:
    """For pictures from a fixed camera. Without samples of the scene, it learns it from the first second."""

    def __init__(self, lens: Lens, samples: Sequence[np.ndarray] = ()) -> None:
        self._lens = lens
        self._background = Background(samples) if samples else None
        self._samples: list[tuple[float, np.ndarray]] = []
        self._last: Box | None = None
        self._kept_up = -np.inf

    def __call__(self, time: float, picture: np.ndarray) -> Silhouette | None:
        if picture.shape != (3, self._lens.height, self._lens.width):
            raise ValueError(f"A picture of shape {picture.shape} does not fit {self._lens}")
        if self._background is None:
            self._learn(time, picture)
            return None
        exposure = self._background.exposure(picture)
        upkeep = time - self._kept_up >= _UPKEEP_SECONDS
        first, second = (self._anywhere, self._near_last) if upkeep else (self._near_last, self._anywhere)
        person = first(self._background, picture, exposure) or second(self._background, picture, exposure)
        if person and (upkeep or self._last is None) and _is_ghost(person, picture, self._background):
            self._background.replace(picture, self._around(person.box, 0.05))
            person = None
        if upkeep:
            self._background.drift_toward(picture, self._around(person.box, 0.15) if person else None)
            self._kept_up = time
        self._last = person.box if person else None
        return person

    def _learn(self, time: float, picture: np.ndarray) -> None:
        if not self._samples or time - self._samples[-1][0] >= _LEARNING_GAP:
            self._samples.append((time, picture))
        if time - self._samples[0][0] >= _LEARNING_SECONDS:
            self._background = Background([sample for _, sample in self._samples])
            self._samples.clear()

    def _near_last(self, background: Background, picture: np.ndarray, exposure: tuple) -> Silhouette | None:
        return self._last and self._within(background, picture, exposure, self._last)

    def _anywhere(self, background: Background, picture: np.ndarray, exposure: tuple) -> Silhouette | None:
        whole = (0, 0, self._lens.width, self._lens.height)
        rows = changes(picture, background.picture, background.restlessness, exposure, whole, _COARSE)
        cells = (cv2.blur(rows[:, ::_COARSE] * np.uint8(100), (3, 3)) > 70).view(np.uint8)
        last = self._last and _scaled(self._last, 1 / _COARSE)
        rough = find_person(cells, Lens(cells.shape[1], cells.shape[0]), (0, 0), last, fewest_rows=5)
        return rough and self._within(background, picture, exposure, _scaled(rough.box, _COARSE))

    def _within(
        self, background: Background, picture: np.ndarray, exposure: tuple, near: Box
    ) -> Silhouette | None:
        box = self._around(near, 0.2)
        changed = changes(picture, background.picture, background.restlessness, exposure, box, 1)
        mask = peel_shadows(changed, picture[0], background.picture[0], background.restlessness[0], *box[:2])
        # A vote among neighbours drops specks and seals the places where clothes match the scene.
        side = 2 * min(round((near[3] - near[1]) / 100), 3) + 1
        votes = cv2.boxFilter(mask, -1, (side, side), normalize=False)
        return find_person((votes > 0.45 * side**2).view(np.uint8), self._lens, box[:2], near)

    def _around(self, box: Box, share: float) -> Box:
        left, top, right, bottom = box
        margin = round(share * (bottom - top)) + _COARSE
        return (
            max(left - margin, 0),
            max(top - margin, 0),
            min(right + margin, self._lens.width),
            min(bottom + margin, self._lens.height),
        )


def _scaled(box: Box, factor: float) -> Box:
    left, top, right, bottom = (round(edge * factor) for edge in box)
    return left, top, right, bottom


def _is_ghost(person: Silhouette, picture: np.ndarray, background: Background) -> bool:
    """Whether the outline is an edge in the background rather than in the picture: something has left."""
    left, top, right, bottom = person.box
    rim = cv2.morphologyEx(person.mask, cv2.MORPH_GRADIENT, _SQUARE)
    now, then = (
        cv2.mean(cv2.morphologyEx(luma[top:bottom, left:right], cv2.MORPH_GRADIENT, _SQUARE), rim)[0]
        for luma in (picture[0], background.picture[0])
    )
    return then > 1.5 * now
