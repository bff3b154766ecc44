"""The gait panel: the report's figures, and its curves."""

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QComboBox, QFrame, QTextEdit, QWidget

from tracker_app.gui import theme
from tracker_app.gui.panels.bands import draw_band
from tracker_app.gui.panels.canvas import dot
from tracker_app.gui.panels.plot import Plot
from tracker_app.gui.widgets import button, column, label, lay_out, row
from tracker_app.gui.wording import reworded
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.sessions.analysis import Analysis
from tracker_app.sessions.studio import Studio

if TYPE_CHECKING:
    from tracker_app.gait import Report


class _Figure(NamedTuple):
    """Each curve is its values, their spread and a colour. `marks` (N, 2) are the repetitions' peaks."""

    xs: np.ndarray
    curves: list[tuple[np.ndarray, np.ndarray, QColor]]
    marks: np.ndarray = np.empty((0, 2))


class GaitView(QWidget):
    def __init__(self, studio: Studio, save: "Callable[[Report], object]") -> None:
        super().__init__()
        self._studio, self._analysis = studio, Analysis()
        self.report: Report | str = ""
        self._figures: list[_Figure] = []
        self.message, self.choice, self.plot = label(style="muted", wrap=True), QComboBox(), Plot()
        self.figures = QTextEdit(readOnly=True)
        self.figures.setFrameShape(QFrame.Shape.NoFrame)
        self.figures.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.save = button("Save the report…", lambda: isinstance(self.report, str) or save(self.report))
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.choice.currentIndexChanged.connect(self._fit)
        self.plot.setMouseEnabled(False, False)
        self._layer = self.plot.layer(self._draw)
        halves = row(self.figures, column(row(self.choice, None, self.save), self.plot, spacing=4))
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self._results = lay_out(QWidget(), halves)
        self._results.hide()
        lay_out(self, column(self.message, self._results))

    def refresh(self) -> None:
        if (
            self.visibleRegion().isEmpty()
            or (report := self._analysis.of(self._studio.playback)) is self.report
        ):
            return
        self.report = report
        self.message.setVisible(isinstance(report, str))
        self._results.setVisible(not isinstance(report, str))
        if isinstance(report, str):
            self.message.setText(report)
            return
        self.figures.setHtml(_table(report))
        figures = _figures(report)
        self._figures = list(figures.values())
        self.choice.clear()
        self.choice.addItems(list(figures))

    def _fit(self, index: int) -> None:
        if index >= 0:
            xs, curves, _ = self._figures[index]
            edges = [values + side * spread for values, spread, _ in curves for side in (-1, 1)]
            self.plot.box.setRange(
                xRange=xs[[0, -1]], yRange=(np.nanmin(edges), np.nanmax(edges)), padding=0.04
            )
        self._layer.update()

    def _draw(self, painter: QPainter) -> None:
        if (index := self.choice.currentIndex()) >= 0:
            xs, curves, marks = self._figures[index]
            for values, spread, colour in curves:
                draw_band(painter, self.plot, xs, values, spread, colour)
            for x, y in self.plot.to_pixels(marks).tolist():
                dot(painter, x, y, 3.5, theme.TEXT)


def _table(report: "Report") -> str:
    muted = f'style="color: {theme.MUTED.name()}"'
    rows = "".join(
        f"<tr><td {muted}>{escape(name)}</td>"
        f"<td>{escape(text)} <small {muted}>{depends and f'rests on {depends}'}</small></td></tr>"
        for name, text, depends in report.rows()
    )
    notes = "".join(f"<p {muted}>{escape(reworded(note))}</p>" for note in report.notes)
    return f'<table cellpadding="3">{rows}</table>{notes}'


def _figures(report: "Report") -> dict[str, _Figure]:
    figures = {}
    for name, sides in report.walk.curves.items() if report.walk else ():
        curves = [(mean, sd, QColor(*SIDE_COLOURS[side])) for side, (mean, sd) in sides.items()]
        figures[f"{name.replace('_', ' ')}, ° over % of a stride"] = _Figure(
            np.linspace(0, 100, len(curves[0][0])), curves
        )
    for exercise in report.exercises:
        marks = np.array([(repetition.peak, repetition.extreme) for repetition in exercise.repetitions])
        curves = [(exercise.values, np.zeros_like(exercise.values), theme.ACCENT)]
        figures[f"{exercise.name}, {exercise.measure.unit} over seconds"] = _Figure(
            exercise.times, curves, marks
        )
    return figures
