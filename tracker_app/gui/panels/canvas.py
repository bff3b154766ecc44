"""What the painted panels share."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from tracker_app.gui import theme
from tracker_app.sessions.session import NOTHING, Moment

CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
NO_PEN = QPen(Qt.PenStyle.NoPen)


class Canvas(QWidget):
    def __init__(self, tip: str, least_width: int, least_height: int) -> None:
        super().__init__()
        self.moment = NOTHING
        self.setToolTip(tip)
        self.setMinimumSize(least_width, least_height)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_moment(self, moment: Moment) -> None:
        self.moment = moment
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.CANVAS)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError


def polygon(points: np.ndarray) -> QPolygonF:
    made = pg.functions.create_qpolygonf(len(points))
    pg.functions.ndarray_from_qpolygonf(made)[:] = points
    return made


def pen(colour: QColor, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(colour, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def hairlines(
    painter: QPainter, points: np.ndarray, colour: QColor, connect: str | np.ndarray = "finite"
) -> None:
    """Qt draws lines of one device pixel many times faster than any other."""
    painter.strokePath(pg.arrayToQPath(points[:, 0], points[:, 1], connect), QPen(colour, 0))


def curve(painter: QPainter, points: np.ndarray, colour: QColor, width: float) -> None:
    """With gaps at NaN. Separate strokes are far quicker than one thick path that crosses itself."""
    ends = np.stack([points[:-1], points[1:]], axis=1)
    ends = ends[np.isfinite(ends).all(axis=(1, 2))]
    if len(ends):
        painter.setPen(pen(colour, width))
        painter.drawLines(polygon(ends.reshape(-1, 2)).toList())


def dot(painter: QPainter, x: float, y: float, radius: float, colour: QColor, outline: QPen = NO_PEN) -> None:
    painter.setPen(outline)
    painter.setBrush(colour)
    painter.drawEllipse(QPointF(x, y), radius, radius)


def plate(painter: QPainter, box: QRectF, colour: QColor, radius: float = 6) -> None:
    painter.setPen(NO_PEN)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)


def write(
    painter: QPainter, box: QRectF, text: str, colour: QColor = theme.MUTED, flags: int = CENTRED
) -> None:
    painter.setPen(colour)
    painter.drawText(box, flags, text)


def badge(
    painter: QPainter, x: float, y: float, text: str, colour: QColor, from_right: bool = False
) -> float:
    """A coloured dot and its meaning, on a dark plate. Returns where the next one goes."""
    width = painter.fontMetrics().horizontalAdvance(text) + 30
    box = QRectF(x - width * from_right, y, width, painter.fontMetrics().height() + 6)
    plate(painter, box, theme.faded(theme.CANVAS, 0.8), box.height() / 2)
    dot(painter, box.left() + 12, box.center().y(), 4, colour)
    write(painter, box.adjusted(16, 0, -4, 0), text, theme.TEXT, Qt.AlignmentFlag.AlignCenter)
    return box.right() + 2
