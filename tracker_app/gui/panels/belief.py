"""The belief: over views as a polar plot, and over activities as bars."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import NO_PEN, Canvas, dot, pen, plate, write
from tracker_app.sessions.studio import Studio

_ROW = 22


class BeliefView(Canvas):
    def __init__(self, studio: Studio) -> None:
        tip = "Which way the person faces, seen from above with the camera below, and what they are doing."
        super().__init__(f"{tip}\nWhile exploring the model, drag round the dial to turn the body.", 240, 120)
        self._studio = studio

    def dial(self) -> tuple[QPointF, float]:
        radius = min(self.height() / 2 - 20, 0.25 * self.width() - 10)
        return QPointF(radius + 22, self.height() / 2), radius

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if explorer := self._studio.explorer:
            offset = event.position() - self.dial()[0]
            explorer.view = round(math.degrees(math.atan2(offset.x(), offset.y()))) % 360

    mouseMoveEvent = mousePressEvent

    def draw(self, painter: QPainter) -> None:
        pose, (centre, radius) = self.moment.pose, self.dial()
        insight = pose.insight if pose else None
        for share in (1, 0.5):
            dot(painter, centre.x(), centre.y(), share * radius, theme.PANEL, pen(theme.LINE, 0))
        painter.drawLines(
            [QLineF(centre - arm, centre + arm) for arm in (QPointF(radius, 0), QPointF(0, radius))]
        )
        for text, top in (("away", centre.y() - radius - 19), ("to camera", centre.y() + radius + 1)):
            write(painter, QRectF(centre.x() - 60, top, 120, 18), text)
        bars = QRectF(self.rect()).adjusted(centre.x() + radius + 20, 6, -10, -6)
        if pose and insight:
            self._draw_views(painter, insight.views, centre, radius)
            self._draw_activities(painter, insight.activities, pose.space, bars)
        else:
            write(painter, bars, "A stored take keeps no belief." if pose else "Nobody is being tracked.")

    def _draw_views(self, painter: QPainter, views: np.ndarray, centre: QPointF, radius: float) -> None:
        """A wedge's area is its share."""
        step = 16 * 360 / len(views)
        painter.setPen(NO_PEN)
        painter.setBrush(theme.ACCENT)
        for view, reach in enumerate((radius * np.sqrt(views / views.max())).tolist()):
            if reach > 1:
                box = QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach)
                painter.drawPie(box, round((view - 0.46) * step) - 16 * 90, round(0.92 * step))

    def _draw_activities(self, painter: QPainter, shares: np.ndarray, space: int, box: QRectF) -> None:
        """The likeliest, then the others of this latent space, in the model's order: rows hold still."""
        names, metrics = self._studio.model.activities, painter.fontMetrics()
        if len(names) != len(shares):
            return
        states = self._studio.model.states
        near = np.bincount(states.activities[states.spaces == space], minlength=len(names)) > 0
        ranks = shares.round(1) + 0.01 * near
        shown = np.sort(np.argsort(-ranks, kind="stable")[: max(int(box.height() // _ROW), 1)])
        top, middle = box.center().y() - _ROW * len(shown) / 2, Qt.AlignmentFlag.AlignVCenter
        for line, activity in enumerate(shown.tolist()):
            bar = QRectF(box.left(), top + line * _ROW + 1, box.width(), _ROW - 3)
            plate(painter, bar, theme.PANEL, 4)
            filled = QRectF(bar.left(), bar.top(), shares[activity] * bar.width(), bar.height())
            plate(painter, filled, theme.faded(theme.activity_colour(activity), 0.5), 4)
            dot(painter, bar.left() + 10, bar.center().y(), 3.5, theme.activity_colour(activity))
            words, ink = bar.adjusted(20, 0, -6, 0), theme.TEXT if shares[activity] > 0.05 else theme.MUTED
            name = metrics.elidedText(names[activity], Qt.TextElideMode.ElideRight, int(words.width()) - 40)
            write(painter, words, name, ink, middle)
            write(painter, words, f"{shares[activity]:.0%}", ink, middle | Qt.AlignmentFlag.AlignRight)
