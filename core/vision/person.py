"""One person, from frame to frame."""

import math
from dataclasses import dataclass, field

import numpy as np

from core.vision.boxes import Box, around, region, similarity
from core.vision.hints import Hint
from core.vision.looks import look_of
from core.vision.silhouette import Silhouette

_SETTLED = 0.3  # Seconds in view, after which a figure is no longer taken for a stray piece of another.
_STUDY_GAP = 0.1  # Seconds between looks at a person's colours.
_HIDDEN = 0.6  # Of a person's usual area.


@dataclass(eq=False)
class Person:
    """`figure` is as last `seen`. The `box` moves at `speed`, in pixels a second to the right."""

    figure: Silhouette
    look: np.ndarray
    born: float
    seen: float
    first_box: Box
    box: Box
    usual_area: float
    speed: float = 0.0
    alone: float = -math.inf  # When they were last seen apart from everybody else.
    studied: float = -math.inf
    lively: bool = False  # Whether anything in them has ever moved. A coat on a hook may look like a person.
    trouble: Hint | None = None
    met: set["Person"] = field(default_factory=set)
    _luma: tuple[Box, np.ndarray] | None = None

    @property
    def settled(self) -> bool:
        return self.seen - self.born >= _SETTLED

    def expected(self, time: float) -> Box:
        left, top, right, bottom = self.box
        step = round(self.speed * (time - self.seen))
        return max(left + step, 0), top, min(right + step, self.figure.lens.width), bottom

    def claim(self, figure: Silhouette, time: float) -> float:
        """From 0 to 1, how well a figure lies where this person should be."""
        size = (figure.lens.height, figure.lens.width)
        return similarity(around(self.expected(time), 0.1, size), around(figure.box, 0.1, size))

    def see(self, time: float, figure: Silhouette, picture: np.ndarray, among_others: bool) -> None:
        gap, box, expected = time - self.seen, figure.box, self.expected(time)
        miss = (box[0] + box[2] - expected[0] - expected[2]) / 2
        shrunk = figure.area < _HIDDEN * self.usual_area and not figure.cut_off()
        self.figure, self.seen = figure, time
        self.trouble = Hint.OVERLAP if among_others else Hint.HIDDEN if shrunk else None
        if not among_others:
            self.usual_area += (figure.area - self.usual_area) * min(gap / (1.5 if shrunk else 0.7), 1)
            self.alone = time
        if self.trouble:  # What shows of them says little, so they mostly carry on as they were.
            step = round(miss * min(gap / 0.2, 1))
            self.box = expected[0] + step, expected[1], expected[2] + step, expected[3]
            return
        self.box, self.speed = box, self.speed + miss / (gap + 0.25)
        if time - self.studied >= _STUDY_GAP:
            self._study(time, picture)

    def _study(self, time: float, picture: np.ndarray) -> None:
        self.look += (0.1 if self.settled else 0.5) * (look_of(self.figure, picture) - self.look)
        self.studied = time
        if not self.lively:
            box, before = self._luma = self._luma or (self.box, picture[0][region(self.box)].copy())
            now = picture[0][region(box)].astype(np.float32)
            stirred = np.abs(now * (before.mean() / max(now.mean(), 1)) - before) > 20
            self.lively = bool(stirred.mean() > 0.02)
