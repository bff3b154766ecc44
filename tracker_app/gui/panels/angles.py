"""A joint's angle over time, left and right, with bands of two standard deviations."""

import math

import numpy as np
from PySide6.QtCore import QLineF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QComboBox, QWidget

from core.body.angles import ANGLES
from tracker_app.gui import theme
from tracker_app.gui.panels.bands import draw_band
from tracker_app.gui.panels.canvas import dot, pen
from tracker_app.gui.panels.plot import Plot
from tracker_app.gui.widgets import column, label, lay_out, row
from tracker_app.overlay import SIDE_COLOURS, TRUNK_COLOUR
from tracker_app.sessions.doubt import angle_errors
from tracker_app.sessions.session import NOTHING, OUTAGE_SECONDS, Moment

_MOST_POINTS = 400
_RANGE_STEP = 20  # Degrees.


def _choices() -> dict[str, list[tuple[int, str]]]:
    """Each kind of angle, with the column and side of its one or two curves."""
    choices: dict[str, list[tuple[int, str]]] = {}
    for number, name in enumerate(ANGLES):
        side, _, rest = name.partition("_")
        kind, side = (rest, side) if side in SIDE_COLOURS else (name, "")
        choices.setdefault(kind.replace("_", " "), []).append((number, side))
    return choices


_CHOICES = _choices()


class AnglePlot(Plot):
    scrubbed = Signal(float)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.buttons() == Qt.MouseButton.LeftButton:
            self.scrubbed.emit(self.box.mapSceneToView(event.position()).x())

    mouseMoveEvent = mousePressEvent


class AnglesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.moment = NOTHING
        self.kind, self.readout, self.plot = QComboBox(), label(style="muted"), AnglePlot()
        self.kind.addItems(list(_CHOICES))
        self.kind.setCurrentText("knee flexion")
        self.kind.currentTextChanged.connect(lambda: self._plot_page())
        self.readout.setMinimumWidth(1)
        self.plot.setToolTip("Degrees against seconds. The bands are two standard deviations to each side.")
        self.plot.setMouseEnabled(False, False)
        self.plot.setMinimumSize(200, 70)
        self.plot.getAxis("left").setWidth(34)
        self._times, self._values, self._errors = (
            np.empty(0),
            np.empty((0, len(ANGLES))),
            np.empty((0, len(ANGLES))),
        )
        self._curves = self.plot.layer(self._draw_curves, cached=True)
        self._cursor = self.plot.layer(self._draw_cursor)
        header = row(self.kind, self.readout, spacing=12)
        header.setStretch(1, 1)
        header.setContentsMargins(6, 0, 0, 0)
        lay_out(self, column(header, self.plot, spacing=4))
        self._plot_page()

    def show_moment(self, moment: Moment) -> None:
        before, self.moment = self.moment, moment
        if moment.page is not before.page or moment.span != before.span:
            self._plot_page()
        self._show_values()
        self._cursor.update()

    def _plot_page(self) -> None:
        page = self.moment.page[:: max(math.ceil(len(self.moment.page) / _MOST_POINTS), 1)]
        self._times = np.array([pose.time for pose in page])
        low, high = 0.0, 60.0
        if page:
            self._values = np.array([pose.angles for pose in page])
            self._values[1:][np.diff(self._times) > OUTAGE_SECONDS] = np.nan
            self._errors = angle_errors(np.array([pose.sd for pose in page]))
            shown = self._values[:, [number for number, _ in _CHOICES[self.kind.currentText()]]]
            if np.isfinite(shown).any():
                low, high = float(np.nanmin(shown)) - 10, float(np.nanmax(shown)) + 10
        bottom, top = self.plot.box.viewRange()[1]
        if low < bottom or high > top or high - low < 0.5 * (top - bottom):  # Otherwise the axis holds still.
            bottom, top = (
                _RANGE_STEP * (low // _RANGE_STEP - 0.25),
                _RANGE_STEP * (high // _RANGE_STEP + 1.25),
            )
        self.plot.box.setRange(xRange=self.moment.span, yRange=(bottom, top), padding=0)
        self._show_values()
        self._curves.update()

    def _show_values(self) -> None:
        words = []
        if pose := self.moment.pose:
            errors = 2 * angle_errors(pose.sd)
            for number, side in _CHOICES[self.kind.currentText()]:
                band = f" ± {errors[number]:.0f}°" if errors[number] else ""
                words.append(f"{side} {round(pose.angles[number])}°{band}".strip())
        self.readout.setText("     ".join(words))

    def _curves_shown(self) -> list[tuple[int, QColor]]:
        choice = _CHOICES[self.kind.currentText()]
        return [(number, QColor(*SIDE_COLOURS.get(side, TRUNK_COLOUR))) for number, side in choice]

    def _draw_curves(self, painter: QPainter) -> None:
        for number, colour in self._curves_shown() if len(self._times) else ():
            draw_band(
                painter, self.plot, self._times, self._values[:, number], 2 * self._errors[:, number], colour
            )

    def _draw_cursor(self, painter: QPainter) -> None:
        if not self.moment.people:
            return
        pose = self.moment.people[0]
        x = self.plot.to_pixels(np.array([pose.time, 0]))[0]
        painter.setPen(pen(theme.TEXT, 0))
        painter.drawLine(QLineF(x, 0, x, self.plot.box.height()))
        for number, colour in self._curves_shown() if self.moment.pose else ():
            y = self.plot.to_pixels(np.array([0, pose.angles[number]]))[1]
            dot(painter, x, y, 3.5, colour, pen(theme.CANVAS))
