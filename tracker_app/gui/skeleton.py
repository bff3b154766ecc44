"""The 3D panel, drawn with QPainter so that it needs no OpenGL."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from core.body.kinematics import turn_about_y
from core.body.skeleton import BONES, INDEX
from core.camera import camera_axes
from tracker_app.overlay import JOINT_COLOURS, SIDE_COLOURS
from tracker_app.results import TrackedPose

_DISTANCE = 6.0  # Metres from the eye to the person.
_TILE, _TILES = 0.5, 4  # Metres, and how many to each side.
_EYE_LEVEL = 0.8


class SkeletonView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(260, 220)
        self.setToolTip("Drag to orbit; scroll to zoom. The floor's squares are 0.5 m.")
        self._trail: Sequence[TrackedPose] = ()
        self._target = np.array([0, _EYE_LEVEL, -4.0])
        self._yaw, self._pitch, self._zoom = 0.35, 0.3, 1.0
        self._grip = QPointF()

    def show_trail(self, trail: Sequence[TrackedPose]) -> None:
        self._trail = trail
        if trail and trail[-1].status != "absent":
            self._target[[0, 2]] = trail[-1].joints[0, [0, 2]]
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = event.position() - self._grip, event.position()
        self._yaw += moved.x() / 150
        self._pitch = min(max(self._pitch + moved.y() / 150, 0.0), 1.5)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom = min(max(self._zoom * 1.001 ** event.angleDelta().y(), 0.3), 4.0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), self.palette().base())
            self._draw_floor(painter)
            if self._trail and self._trail[-1].status != "absent":
                self._draw_person(painter, self._trail[-1])
            for line, (side, colour) in enumerate(SIDE_COLOURS.items(), 1):
                painter.setPen(QColor(*colour))
                painter.drawText(10, 18 * line, side)

    def _project(self, points: np.ndarray) -> tuple[list[QPointF], np.ndarray]:
        """Where points (N, 3) fall on the widget, and the pixels to a metre at each."""
        seen = turn_about_y(points - self._target, self._yaw) @ camera_axes(self._pitch, 0.0).T
        scales = 0.42 * self._zoom * self.height() * _DISTANCE / np.maximum(seen[:, 2] + _DISTANCE, 0.5)
        places = seen[:, :2] * scales[:, None] * (1, -1) + (self.width() / 2, self.height() / 2)
        return [QPointF(*place) for place in places.tolist()], scales

    def _draw_floor(self, painter: QPainter) -> None:
        middle = _TILE * np.round(self._target * (1, 0, 1) / _TILE)
        ends = [(step, 0, edge) for step in range(-_TILES, _TILES + 1) for edge in (-_TILES, _TILES)]
        points, _ = self._project(middle + _TILE * np.array(ends + [end[::-1] for end in ends]))
        painter.setPen(QColor(62, 66, 74))
        painter.drawLines([QLineF(a, b) for a, b in zip(points[::2], points[1::2], strict=True)])
        if path := [pose.joints[0] * (1, 0, 1) for pose in self._trail if pose.status == "tracking"]:
            painter.setPen(QColor(0, 158, 115))
            painter.drawPolyline(self._project(np.array(path))[0])

    def _draw_person(self, painter: QPainter, pose: TrackedPose) -> None:
        points, scales = self._project(pose.joints)
        shadow, _ = self._project(pose.joints * (1, 0, 1))

        def pen(colour: QColor, metres: float) -> QPen:
            return QPen(colour, metres * scales[0], Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap)

        painter.setPen(pen(QColor(12, 13, 15), 0.05))
        painter.drawLines([QLineF(shadow[parent], shadow[child]) for parent, child in BONES])
        painter.setOpacity(1.0 if pose.status == "tracking" else 0.4)
        for parent, child in sorted(BONES, key=lambda bone: scales[bone[0]] + scales[bone[1]]):
            painter.setPen(pen(QColor(*JOINT_COLOURS[child]), 0.045))
            painter.drawLine(points[parent], points[child])
        painter.setPen(pen(QColor(*JOINT_COLOURS[INDEX["head"]]), 0.19))
        painter.drawPoint(points[INDEX["head"]])
        painter.setOpacity(1.0)
