"""The picture, with the skeleton over it and whatever the user must be told."""

import math
from time import perf_counter

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter

from core.body.skeleton import BONES, INDEX
from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import CENTRED, Canvas, badge, dot, pen, plate, write
from tracker_app.overlay import JOINT_COLOURS, caption
from tracker_app.results import TrackedPose
from tracker_app.sessions.doubt import opacities
from tracker_app.sessions.session import Notice

_INKS = {"error": theme.ALARM, "hint": theme.DOUBT}


class PictureView(Canvas):
    """`clicked` gives a place in the full-size frame."""

    clicked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__("", 280, 180)
        self.mirrored = False
        self.notice = Notice()
        self.recorded: float | None = None

    def show_notice(self, notice: Notice, recorded: float | None) -> None:
        if (notice, recorded) != (self.notice, self.recorded) or (
            notice.kind == "busy" and notice.done is None
        ):
            self.notice, self.recorded = notice, recorded
            self.update()

    def frame_box(self) -> QRectF:
        width, height = self.moment.size
        scale = min(self.width() / width, self.height() / height)
        width, height = max(round(scale * width), 1), max(round(scale * height), 1)
        return QRectF((self.width() - width) // 2, (self.height() - height) // 2, width, height)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        box, place = self.frame_box(), event.position()
        if event.button() == Qt.MouseButton.LeftButton and box.contains(place):
            across = box.right() - place.x() if self.mirrored else place.x() - box.left()
            scale = self.moment.size[0] / box.width()
            self.clicked.emit(scale * across, scale * (place.y() - box.top()))

    def draw(self, painter: QPainter) -> None:
        moment, box = self.moment, self.frame_box()
        if moment.image is not None:
            self._draw_image(painter, moment.image, box)
        elif moment.people:
            plate(painter, box, theme.PANEL, 0)
        painter.setClipRect(box)
        for pose in moment.people:
            if np.isfinite(pose.pixels).all():
                self._draw_skeleton(painter, pose, box)
        painter.setClipping(False)
        if moment.people:
            badge(
                painter,
                box.left() + 8,
                box.top() + 8,
                caption(moment.people[0]),
                theme.STATUS_COLOURS[moment.people[0].status],
            )
        if self.recorded is not None:
            minutes, seconds = divmod(int(self.recorded), 60)
            badge(
                painter,
                box.right() - 8,
                box.top() + 8,
                f"REC {minutes}:{seconds:02}",
                theme.ALARM,
                from_right=True,
            )
        if self.notice.kind == "countdown":
            self._draw_countdown(painter, self.notice)
        elif self.notice.text:
            self._draw_notice(painter, self.notice)

    def _draw_image(self, painter: QPainter, image: np.ndarray, box: QRectF) -> None:
        """OpenCV scales to the device's pixels faster than Qt, and lets other threads run meanwhile."""
        ratio = self.devicePixelRatioF()
        size = round(ratio * box.width()), round(ratio * box.height())
        while image.shape[1] >= 2 * size[0] and image.shape[0] > 1:
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
        image = cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2BGRA)
        if self.mirrored:
            image = cv2.flip(image, 1)
        painter.drawImage(box, QImage(image.data, *size, 4 * size[0], QImage.Format.Format_RGB32))

    def _draw_skeleton(self, painter: QPainter, pose: TrackedPose, box: QRectF) -> None:
        places = np.clip((pose.pixels + 0.5) * box.width() / self.moment.size[0], -1e4, 1e4)
        if self.mirrored:
            places[:, 0] = box.width() - places[:, 0]
        places += (box.left(), box.top())
        width = float(np.clip(np.linalg.norm(places[INDEX["head"]] - places[INDEX["pelvis"]]) / 26, 2, 6))
        points, shown = places.tolist(), opacities(pose.sd)
        style = Qt.PenStyle.SolidLine if pose.status == "tracking" else Qt.PenStyle.DotLine
        for parent, child in sorted(BONES, key=lambda bone: pose.joints[bone[1], 2]):
            line = QLineF(*points[parent], *points[child])
            painter.setOpacity(shown[child])
            for stroke in (
                pen(theme.faded(theme.CANVAS, 0.6), width + 2),
                pen(QColor(*JOINT_COLOURS[child]), width, style),
            ):
                painter.setPen(stroke)
                painter.drawLine(line)
        painter.setOpacity(1.0)
        x, y = points[INDEX["head"]]
        dot(painter, x, y, 1.6 * width, QColor(*JOINT_COLOURS[INDEX["head"]]), pen(theme.CANVAS))
        if len(self.moment.people) > 1:
            tag = QRectF(x - 10, y - 5 * width - 20, 20, 20)
            plate(painter, tag, theme.MUTED if pose.person else theme.ACCENT, 10)
            write(painter, tag, str(pose.person), theme.CANVAS)

    def _draw_countdown(self, painter: QPainter, notice: Notice) -> None:
        """Large, as it is read from across the room."""
        painter.fillRect(self.rect(), theme.faded(theme.CANVAS, 0.6))
        left, side, font = notice.done or 0.0, 0.42 * min(self.width(), self.height()), self.font()
        ring = QRectF(0, 0, side, side)
        ring.moveCenter(QPointF(self.width() / 2, 0.42 * self.height()))
        painter.setPen(pen(theme.ACCENT, side / 22))
        painter.drawArc(ring, 90 * 16, round(360 * 16 * (left % 1)))
        for text, box, size in (
            (str(math.ceil(left)), ring, 0.55 * side),
            (notice.text, QRectF(10, ring.bottom(), self.width() - 20, 0.3 * self.height()), 0.15 * side),
        ):
            font.setPixelSize(round(size))
            painter.setFont(font)
            write(painter, box, text, theme.TEXT)

    def _draw_notice(self, painter: QPainter, notice: Notice) -> None:
        font, busy = self.font(), notice.kind == "busy"
        font.setPointSizeF(font.pointSizeF() * (1.35 if notice.kind == "hint" else 1.1))
        painter.setFont(font)
        room = QRectF(self.rect()).adjusted(30, 0, -30, 0)
        words = painter.boundingRect(room, CENTRED, notice.text)
        if self.moment.image is not None or self.moment.people:
            words.moveBottom(self.height() - 22 - 12 * busy)
        plate(painter, words.adjusted(-14, -9, 14, 9 + 12 * busy), theme.faded(theme.PANEL, 0.92), 8)
        write(painter, words, notice.text, _INKS.get(notice.kind, theme.TEXT))
        if busy:
            bar = QRectF(words.left(), words.bottom() + 8, words.width(), 4)
            plate(painter, bar, theme.LINE, 2)
            start = 0.375 * (1 + math.sin(3 * perf_counter())) if notice.done is None else 0.0
            end = start + 0.25 if notice.done is None else notice.done
            plate(painter, bar.adjusted(start * bar.width(), 0, (end - 1) * bar.width(), 0), theme.ACCENT, 2)
