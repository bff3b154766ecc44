"""The 3D view, drawn with QPainter so that it needs no OpenGL."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent

from tracker_app.gui import theme
from tracker_app.gui.panels.body import draw_body, draw_ghost, draw_shadow
from tracker_app.gui.panels.canvas import (
    NO_PEN,
    Canvas,
    badge,
    curve,
    dot,
    hairlines,
    plate,
    polygon,
    write,
)
from tracker_app.gui.panels.orbit import Orbit
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.results import TrackedPose

_TILE, _MOST_TILES = 0.5, 12  # Metres, and how many to each side.
_STEADYING = 0.4  # Seconds over which the eye averages the person's place.
_PATH_POINTS = 80
_LEAST_RIVAL = 0.04
_FLOOR = QColor(34, 39, 50)
_PLAN = 68  # Pixels.
_GAP = np.full(3, np.nan)
_FLAT = np.array([1, 0, 1])
_ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_RIM = np.column_stack([np.cos(_ANGLES), np.zeros_like(_ANGLES), np.sin(_ANGLES)])
_CORNERS = 0.3 * np.array([(-0.6, -0.4, -1), (0.6, -0.4, -1), (0.6, 0.4, -1), (-0.6, 0.4, -1)])
_FRUSTUM = np.array(
    [end for i in range(4) for end in (np.zeros(3), _CORNERS[i], _CORNERS[i], _CORNERS[i - 1])]
)


class StageView(Canvas):
    def __init__(self) -> None:
        tip = "Drag to orbit, right-drag or Shift-drag to pan, scroll to zoom, double-click to reset."
        super().__init__(f"{tip}\nThe squares are {_TILE} m. Faded limbs are guesses.", 200, 160)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.orbit, self._grip = Orbit(), QPointF()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = event.position() - self._grip, event.position()
        turning = event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers()
        (self.orbit.turn if turning else self.orbit.slide)(moved.x(), moved.y())
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.orbit = Orbit(mirrored=self.orbit.mirrored, focus=self.orbit.focus)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.orbit.magnify(event.angleDelta().y() / 120)
        self.update()

    def draw(self, painter: QPainter) -> None:
        orbit, main, trail = self.orbit, self.moment.pose, self.moment.trail
        orbit.size = self.width(), self.height()
        if main:
            recent = [pose.joints[0] for pose in trail[-30:] if main.time - pose.time < _STEADYING]
            orbit.focus = _FLAT * (np.nanmean(recent, axis=0) + main.joints[0]) / 2
        people = [pose for pose in self.moment.people if pose.status != "absent"]
        self._draw_floor(painter)
        for pose in people:
            draw_shadow(painter, orbit, pose.joints)
        sampled = trail[:: -max(math.ceil(len(trail) / _PATH_POINTS), 1)]
        path = (
            np.reshape([pose.joints[0] if pose.status == "tracking" else _GAP for pose in sampled], (-1, 3))
            * _FLAT
        )
        curve(painter, orbit.project(path)[0], theme.ACCENT.darker(130), 2)
        if main and np.isfinite(main.camera).all():
            self._draw_camera(painter, main)
            self._draw_plan(painter, main, path)
        rivals = (
            [rival for rival in main.insight.rivals if rival[0] > _LEAST_RIVAL]
            if main and main.insight
            else []
        )
        for share, joints in rivals:
            draw_ghost(painter, orbit, joints, share)
        for pose in sorted(people, key=lambda pose: -pose.joints[0] @ orbit.axes()[2]):
            draw_body(painter, orbit, pose.joints, pose.sd)

        x = 4.0
        for side, colour in SIDE_COLOURS.items():
            x = badge(painter, x, 6, side, QColor(*colour))
        if rivals:
            badge(painter, x, 6, f"rival {sum(share for share, _ in rivals):.0%}", theme.GHOST)
        if main and main.sd.any():
            box, flags = QRectF(self.rect()).adjusted(10, 0, 0, -6), Qt.AlignmentFlag.AlignBottom
            write(painter, box, f"expected error {100 * main.sd[1:].mean():.0f} cm", flags=flags)

    def _draw_floor(self, painter: QPainter) -> None:
        """A disc round the person, with the room's grid on it."""
        orbit = self.orbit
        centre, radius = (
            (orbit.focus + orbit.pan) * _FLAT,
            min(max(2.0 / orbit.zoom, 2.0), _TILE * _MOST_TILES),
        )
        rim = orbit.project(centre + radius * _RIM)[0]
        painter.setPen(NO_PEN)
        painter.setBrush(_FLOOR)
        painter.drawConvexPolygon(polygon(rim[np.isfinite(rim[:, 0])]))
        for across, along in ((0, 2), (2, 0)):
            offsets = _TILE * np.arange(-_MOST_TILES, _MOST_TILES + 1) - centre[across] % _TILE
            offsets = offsets[np.abs(offsets) < radius]
            ends = np.zeros((len(offsets), 2, 3))
            ends[..., across] = offsets[:, None]
            ends[..., along] = np.outer(np.sqrt(radius**2 - offsets**2), (-1, 1))
            hairlines(
                painter, orbit.project(centre + ends.reshape(-1, 3))[0], theme.LINE.lighter(120), "pairs"
            )

    def _draw_camera(self, painter: QPainter, pose: TrackedPose) -> None:
        """As a pyramid, with a dashed line on the floor to its foot."""
        height, pitch, person = pose.camera[0], math.radians(pose.camera[1]), pose.joints[0] * _FLAT
        tilt = np.array(
            [(1, 0, 0), (0, math.cos(pitch), -math.sin(pitch)), (0, math.sin(pitch), math.cos(pitch))]
        )
        lens = np.array([0, height, 0])
        outline = self.orbit.project(np.vstack([_FRUSTUM @ tilt + lens, lens, np.zeros(3)]))[0]
        if np.isfinite(outline).all():
            hairlines(painter, outline, theme.TEXT, "pairs")
        distance = float(np.linalg.norm(person))
        way = self.orbit.project(np.linspace(person, 0 * person, 2 * max(round(distance / 0.16), 1)))[0]
        hairlines(painter, way, theme.MUTED, "pairs")

    def _draw_plan(self, painter: QPainter, pose: TrackedPose, path: np.ndarray) -> None:
        """The room from above, because the camera is mostly outside the view."""
        box = QRectF(self.width() - _PLAN - 8, 8, _PLAN, _PLAN)
        places = np.vstack([pose.joints[0], path])[:, [0, 2]] * (-1 if self.orbit.mirrored else 1, 1)
        reach = max(np.nanmax(np.abs(places) * (2, 1)), 3.0)
        lens = np.array([box.center().x(), box.bottom() - 9])
        places = lens + places * (_PLAN - 18) / math.ceil(reach)
        plate(painter, box, theme.faded(theme.PANEL, 0.9))
        painter.setBrush(theme.MUTED)
        painter.drawConvexPolygon(polygon(lens + np.array([(0, 3), (-5, -6), (5, -6)])))
        curve(painter, places[1:], theme.ACCENT.darker(130), 1.5)
        dot(painter, places[0, 0], places[0, 1], 3, theme.TEXT)
        words = f"camera\n{np.linalg.norm(pose.joints[0] * _FLAT):.1f} m"
        write(painter, box.translated(0, _PLAN + 2), words, flags=Qt.AlignmentFlag.AlignHCenter)
