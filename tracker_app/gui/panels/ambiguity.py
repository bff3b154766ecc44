"""The slides' ambiguity view: the poses that one silhouette cannot tell apart."""

from dataclasses import replace
from time import perf_counter

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import dot, pen, write
from tracker_app.gui.panels.plot import Plot
from tracker_app.gui.panels.stage import StageView
from tracker_app.gui.widgets import column, label, lay_out, row
from tracker_app.results import Ambiguity, TrackedPose
from tracker_app.sessions.job import Job
from tracker_app.sessions.session import NOTHING, Moment

_REACH, _OVERLAP = 20, 6  # Pixels within which a click is on a mode, and one mode hides another.
_REST = 0.25  # Seconds between maps, so that they take little from tracking.
_NONE = "This needs a tracked silhouette, and a model that was trained for NCCA."


class ModePlot(Plot):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.ambiguity: Ambiguity | None = None
        self.mode = 0
        self.drawing = self.layer(self._draw)
        self.setMouseEnabled(False, False)
        self.setMinimumSize(120, 100)
        self.getAxis("left").setWidth(26)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "The pose's private space: what the silhouette does not decide. Bright is likely.\n"
            "Click a mode to see its pose."
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ambiguity:
            place = self.box.mapFromScene(event.position()).toTuple()
            gaps = np.hypot(*(self.to_pixels(self.ambiguity.places) - place).T)
            under = np.flatnonzero(gaps < min(gaps.min() + _OVERLAP, _REACH))
            if len(under):  # Modes that differ on the other axes lie on one another, and take turns.
                self.chosen.emit(int(under[np.searchsorted(under, self.mode, "right") % len(under)]))

    def _draw(self, painter: QPainter) -> None:
        if (found := self.ambiguity) is None:
            return
        self.draw_map(painter, found.grid, np.array([found.across[[0, -1]], found.up[[0, -1]]]).T)
        places = self.to_pixels(found.places).tolist()
        for mode in sorted(range(len(places)), key=lambda mode: (mode == self.mode, -mode)):
            (x, y), colour = places[mode], theme.ACCENT if mode == self.mode else theme.TEXT
            dot(painter, x, y, 8 + 6 * found.weights[mode], colour, pen(theme.CANVAS))
            write(painter, QRectF(x - 12, y - 12, 24, 24), str(mode + 1), theme.CANVAS)


class AmbiguityView(QWidget):
    """The map takes longer than a frame, so a worker makes it, for whichever pose is then the newest."""

    def __init__(self) -> None:
        super().__init__()
        self.moment = NOTHING
        self.plot, self.body, self.message = ModePlot(), StageView(), label(style="muted", wrap=True)
        self._pose: TrackedPose | None = None
        self._job: Job[Ambiguity] | None = None
        self.body.setMinimumSize(140, 100)
        self.body.orbit.zoom = 1.2
        self._due = 0.0
        self.message.setMargin(4)
        self.plot.chosen.connect(self._show_mode)
        halves = row(self.plot, self.body, spacing=2)
        halves.setStretch(0, 3)
        halves.setStretch(1, 2)
        page = column(self.message, halves, spacing=0)
        page.setStretch(1, 1)
        lay_out(self, page)

    def show_moment(self, moment: Moment) -> None:
        self.moment = moment

    def refresh(self) -> None:
        if self.visibleRegion().isEmpty() or (self._job and self._job.running):
            return
        if job := self._job:
            self._job = None
            self._show(job.result, job.error)
        pose = self.moment.pose
        if (find := pose.insight.ambiguity if pose and pose.insight else None) is None:
            self._pose = None
            self._show(None, _NONE if pose else "Nobody is being tracked.")
        elif pose is not self._pose and perf_counter() > self._due:
            self._due = perf_counter() + _REST
            self._pose, self._job = pose, Job(lambda _: find(), "Mapping")

    def _show(self, found: Ambiguity | None, why_not: str) -> None:
        self.plot.ambiguity = found
        if found:
            self.plot.box.setRange(xRange=found.across[[0, -1]], yRange=found.up[[0, -1]], padding=0)
            self._show_mode(0)
        elif why_not != self.message.text():
            self.message.setText(why_not)
            self.body.show_moment(NOTHING)
            self.plot.drawing.update()

    def _show_mode(self, mode: int) -> None:
        found, pose = self.plot.ambiguity, self._pose
        if found is None or pose is None:
            return
        self.plot.mode = mode
        self.plot.drawing.update()
        share, count = found.weights[mode], len(found.weights)
        self.message.setText(f"Frame {pose.frame}: mode {mode + 1} of {count}, {share:.0%} of the support")
        bare = replace(
            pose, joints=found.joints[mode], sd=0 * pose.sd, camera=np.nan * pose.camera, insight=None
        )
        self.body.show_moment(Moment(people=[bare], trail=[bare]))
