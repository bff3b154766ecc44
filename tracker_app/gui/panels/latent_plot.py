"""One precision map of a latent space, with what was learned and what is being tracked on it."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import curve, dot, hairlines, pen, write
from tracker_app.gui.panels.plot import Plot
from tracker_app.results import TrackedPose
from tracker_app.sessions.chart import Chart
from tracker_app.sessions.session import NOTHING

LAYERS = ("Training paths", "Learned flow", "Particles", "Trail")
_TRAIL_SECONDS, _TRAIL_SHADES = 3.0, 4
_REACH = 8  # Pixels within which a click is on the trail.


class LatentPlot(Plot):
    """`held` gives a place on the chart, and `jumped` the time of a point of the trail."""

    held = Signal(object)
    released = Signal()
    jumped = Signal(float)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.moment, self.layers = name, NOTHING, set(LAYERS)
        self.chart: Chart | None = None
        self.can_jump = False
        self._pressed: QPointF | None = None
        self._dragging = False
        self.learned, self.tracked = (
            self.layer(self._draw_learned, cached=True),
            self.layer(self._draw_tracked),
        )
        self.getAxis("left").setWidth(26)
        self.setMinimumSize(160, 140)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip(
            "The brighter the ground, the surer the model.\n"
            "Drag to pose the body; let go, and the dynamics play on. Click the trail to go to that frame.\n"
            "Scroll to zoom, middle-drag to pan, right-click to see it all."
        )

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self._fit()
        self.learned.update()
        self.tracked.update()

    def trail(self) -> tuple[list[TrackedPose], np.ndarray]:
        """The recent poses, and their places in pixels, which are NaN outside this space."""
        assert self.chart
        trail, chart = self.moment.trail, self.chart
        poses = [pose for pose in trail if trail[-1].time - pose.time <= _TRAIL_SECONDS]
        places = np.full((len(poses), 2), np.nan)
        if here := [number for number, pose in enumerate(poses) if chart.holds(pose)]:
            places[here] = np.array([poses[number].latent for number in here])[:, chart.axes]
        return poses, self.to_pixels(places)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.chart:
            self._pressed, self._dragging = event.position(), False
        elif event.button() == Qt.MouseButton.RightButton:
            self._fit()
        else:
            super().mousePressEvent(event)

    mouseDoubleClickEvent = mousePressEvent

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            super().mouseMoveEvent(event)
        elif self._dragging or (event.position() - self._pressed).manhattanLength() > 3:
            self._dragging = True
            self._hold(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            super().mouseReleaseEvent(event)
            return
        self._pressed = None
        if not self._dragging:
            poses, places = self.trail()
            gaps = np.hypot(*(places - self.box.mapFromScene(event.position()).toTuple()).T)
            if self.can_jump and (gaps < _REACH).any():
                self.jumped.emit(poses[np.nanargmin(gaps)].time)
                return
            self._hold(event)
        self.released.emit()

    def _hold(self, event: QMouseEvent) -> None:
        self.held.emit(np.array(self.box.mapSceneToView(event.position()).toTuple()))

    def _fit(self) -> None:
        if self.chart:
            self.box.setRange(xRange=self.chart.bounds[:, 0], yRange=self.chart.bounds[:, 1], padding=0)

    def _draw_learned(self, painter: QPainter) -> None:
        if (chart := self.chart) is None:
            return
        self.draw_map(painter, chart.precisions[self.name], chart.bounds)
        if "Training paths" in self.layers:
            self._draw_paths(painter, chart)
        if "Learned flow" in self.layers:
            self._draw_flow(painter, chart)
        box, corner = self.box.rect().adjusted(8, 4, -6, -2), Qt.AlignmentFlag
        write(painter, box, f"↑ z{chart.axes[1] + 1}", theme.TEXT, corner.AlignLeft)
        write(painter, box, f"z{chart.axes[0] + 1} →", theme.TEXT, corner.AlignRight | corner.AlignBottom)
        write(painter, box, f"P({self.name} | z)", theme.TEXT, corner.AlignRight)

    def _draw_paths(self, painter: QPainter, chart: Chart) -> None:
        places = self.to_pixels(chart.space.embedding[:, chart.axes])
        joined = np.ones(len(places), dtype=bool)
        joined[np.cumsum(chart.space.lengths) - 1] = False
        opacity = min(0.7, 15 * (self.devicePixelRatioF() / len(places)) ** 0.5)
        for activity in np.unique(chart.activities).tolist():
            colour = theme.faded(theme.activity_colour(activity), opacity)
            hairlines(painter, places, colour, joined & (chart.activities == activity))

    def _draw_flow(self, painter: QPainter, chart: Chart) -> None:
        places = self.to_pixels(chart.arrows[:, 0])
        steps = self.to_pixels(chart.arrows.sum(axis=1)) - places
        lengths = np.hypot(*steps.T)[:, None] + 1e-9
        steps *= 7 * np.sqrt(np.minimum(lengths / np.percentile(lengths, 80), 1)) / lengths
        tips, barbs = places + steps, 0.45 * steps[:, ::-1] * (1, -1)
        ends = [places - steps, tips, places + 0.3 * steps + barbs, tips, places + 0.3 * steps - barbs, tips]
        hairlines(painter, np.stack(ends, axis=1).reshape(-1, 2), theme.faded(theme.TEXT, 0.5), "pairs")

    def _draw_tracked(self, painter: QPainter) -> None:
        if (chart := self.chart) is None or not self.moment.trail:
            return
        places, pose = self.trail()[1], self.moment.pose
        if "Trail" in self.layers:
            curve(painter, places, theme.CANVAS, 4)
            cuts = np.linspace(0, len(places) - 1, _TRAIL_SHADES + 1).astype(int)
            for shade in range(_TRAIL_SHADES):
                colour = theme.TEXT.darker(100 + 12 * (_TRAIL_SHADES - 1 - shade))
                curve(painter, places[cuts[shade] : cuts[shade + 1] + 1], colour, 1.6 + 0.3 * shade)
        if pose is None or not chart.holds(pose):
            return
        if pose.insight and "Particles" in self.layers:
            particles = self.to_pixels(pose.insight.particles[:, chart.axes])
            for (x, y), weight in zip(particles.tolist(), pose.insight.weights.tolist(), strict=True):
                dot(
                    painter, x, y, 1.5 + 11 * weight**0.5, theme.faded(theme.DOUBT, 0.6), pen(theme.CANVAS, 0)
                )
        dot(painter, places[-1, 0], places[-1, 1], 5, theme.ACCENT, pen(theme.CANVAS, 1.5))
