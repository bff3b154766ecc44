"""The timeline: activity and status over the whole clip, the trimmed range, the flips and the playhead."""

import weakref
from collections.abc import Iterable
from itertools import groupby
from time import perf_counter

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import Canvas, dot, pen, plate, write
from tracker_app.sessions.playback import Playback
from tracker_app.sessions.session import OUTAGE_SECONDS
from tracker_app.sessions.studio import Studio

_MARGIN, _GRIP = 10, 6
_LANE, _STATUS = (8, 20), (30, 5)  # Top and height.
_RESAMPLING = 0.2  # Seconds between readings of frames that are still changing.

Run = tuple[int, int, str]  # From one pixel to another.


class Timeline(Canvas):
    def __init__(self, studio: Studio) -> None:
        super().__init__(
            "Above, the activity. Below, the status: green is tracking, and thin yellow is unsure.\n"
            "Drag to scrub. Shift-drag to choose a range to export or flip.",
            300,
            40,
        )
        self.setFixedHeight(40)
        self._studio = studio
        self._runs: tuple[list[Run], list[Run]] = [], []
        self._sampled: tuple[object, float] = None, 0.0
        self._drawn: object = None
        self._anchor: int | None = None  # The end of the range that stays while the other is dragged.

    def refresh(self) -> None:
        if playback := self._studio.playback:
            content = weakref.ref(playback), playback.take.revision, playback.duration, self.width()
            if content != self._sampled[0] and (
                not playback.busy or perf_counter() - self._sampled[1] > _RESAMPLING
            ):
                self._sample(playback)
                self._sampled = content, perf_counter()
            if (state := (self._sampled, playback.playhead.index, playback.playhead.trim)) != self._drawn:
                self._drawn = state
                self.update()

    def x_of(self, playback: Playback, time: float) -> float:
        start = playback.playhead.times[0]
        return _MARGIN + (self.width() - 2 * _MARGIN) * (time - start) / max(playback.duration - start, 1e-6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not ((playback := self._studio.playback) and playback.playhead.times):
            return
        head, x = playback.playhead, event.position().x()
        head.playing, self._anchor = False, None
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._anchor = self._frame_at(playback, x)
        for end, other in (head.trim, head.trim[::-1]) if head.trim else ():
            if abs(self.x_of(playback, head.times[end]) - x) < _GRIP:
                self._anchor = other
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (playback := self._studio.playback) and playback.playhead.times:
            frame = self._frame_at(playback, event.position().x())
            playback.playhead.seek(frame)
            if self._anchor is not None and frame != self._anchor:
                playback.playhead.trim = min(frame, self._anchor), max(frame, self._anchor)

    def draw(self, painter: QPainter) -> None:
        plate(painter, QRectF(_MARGIN, _LANE[0], self.width() - 2 * _MARGIN, _LANE[1]), theme.PANEL, 3)
        if not ((playback := self._studio.playback) and playback.playhead.times):
            return
        names, head = self._studio.model.activities, playback.playhead
        for left, right, activity in self._runs[0]:
            if activity:
                box = QRectF(left, _LANE[0], right - left, _LANE[1])
                colour = theme.activity_colour(names.index(activity)) if activity in names else theme.MUTED
                painter.fillRect(box, colour.darker(115))
                if painter.fontMetrics().horizontalAdvance(activity) + 8 < box.width():
                    write(painter, box, activity, theme.CANVAS)
        for left, right, status in self._runs[1]:
            height = _STATUS[1] if status == "tracking" else 2
            painter.fillRect(QRectF(left, _STATUS[0], right - left, height), theme.STATUS_COLOURS[status])
        painter.setPen(pen(theme.GHOST, 3))
        for flip in playback.take.options.flips:
            painter.drawLine(QLineF(self.x_of(playback, flip.start), 4, self.x_of(playback, flip.end), 4))
        if head.trim:
            first, last = (self.x_of(playback, head.times[end]) for end in head.trim)
            for start, end in ((0, first), (last, self.width())):
                painter.fillRect(
                    QRectF(start, 0, end - start, self.height()), theme.faded(theme.CANVAS, 0.72)
                )
            for x in (first, last):
                plate(painter, QRectF(x - 2.5, 4, 5, self.height() - 7), theme.ACCENT, 2)
        x = self.x_of(playback, head.times[head.index])
        painter.setPen(pen(theme.TEXT, 2))
        painter.drawLine(QLineF(x, 4, x, self.height() - 3))
        dot(painter, x, 5, 4.5, theme.TEXT)

    def _time_at(self, playback: Playback, x: float) -> float:
        start = playback.playhead.times[0]
        return start + (playback.duration - start) * (x - _MARGIN) / (self.width() - 2 * _MARGIN)

    def _frame_at(self, playback: Playback, x: float) -> int:
        head, time = playback.playhead, self._time_at(playback, x)
        before = head.frame_at(time)
        return before + int(np.argmin(np.abs(np.subtract(head.times[before : before + 2], time))))

    def _sample(self, playback: Playback) -> None:
        """One frame for each pixel, so that an hour costs no more than a minute."""
        head = playback.playhead
        end = round(self.x_of(playback, head.times[-1])) if head.times else 0
        times = [self._time_at(playback, x) for x in range(_MARGIN, end)]
        entries, indices = playback.take.frames.entries, map(head.frame_at, times)
        words = [
            (entries[index].activity, entries[index].status)
            if head.next_time(time) - head.times[index] <= OUTAGE_SECONDS
            else ("", "absent")
            for time, index in zip(times, indices, strict=True)
        ]
        self._runs = _runs(activity for activity, _ in words), _runs(status for _, status in words)


def _runs(values: Iterable[str]) -> list[Run]:
    runs, right = [], _MARGIN
    for value, same in groupby(values):
        left, right = right, right + len(list(same))
        runs.append((left, right, value))
    return runs
