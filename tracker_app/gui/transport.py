"""The controls along the bottom: one set for playback, one for live tracking and one for exploring."""

from collections import deque
from statistics import median
from time import perf_counter

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QStackedWidget, QToolButton, QWidget

from tracker_app.gui.commands import Commands
from tracker_app.gui.panels.timeline import Timeline
from tracker_app.gui.widgets import column, label, lay_out, row
from tracker_app.sessions.playhead import SPEEDS
from tracker_app.sessions.studio import Studio

_READOUT_SECONDS = 0.5


class Transport(QStackedWidget):
    def __init__(self, studio: Studio, actions: Commands) -> None:
        super().__init__()
        self._studio, self._readout_due = studio, 0.0
        self.delays: deque[tuple[float, float]] = deque(maxlen=90)  # When live frames came, and were drawn.
        self.timeline, self.position, self.range, self.degrees = (
            Timeline(studio),
            label(),
            label(style="muted"),
            label(),
        )
        self.speed, self.view = QComboBox(), QSlider(Qt.Orientation.Horizontal)
        self.speed.setToolTip("Speed  (- and +)")
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.addItems([f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS])
        self.speed.activated.connect(self._set_speed)
        self.view.setRange(0, 359)
        self.view.setToolTip("The heading: 0 faces the camera, and 90 the picture's right")
        self.view.valueChanged.connect(self._set_view)
        self.degrees.setMinimumWidth(40)
        self.readout = label(style="muted")
        self.readout.setToolTip("Latency is from a frame's arrival to its pose, and to the screen.")

        playing = row(
            *map(_tool, (actions.previous, actions.play, actions.next, actions.loop)),
            self.speed,
            self.position,
            None,
            self.range,
            *map(_tool, (actions.trim_start, actions.trim_end, actions.untrim)),
            *map(_named, actions.flips),
        )
        live = row(
            _named(actions.record),
            *map(_ticked, (actions.with_video, actions.mirror)),
            _named(actions.relearn),
            None,
            self.readout,
            spacing=18,
        )
        exploring = row(
            _named(actions.back), _tool(actions.play), None, label("View"), self.view, self.degrees, None
        )
        exploring.setStretch(4, 1)
        layouts = (column(self.timeline, playing, spacing=2), live, exploring)
        self._pages = [lay_out(QWidget(), layout, 2) for layout in layouts]
        for page in self._pages:
            self.addWidget(page)

    def refresh(self) -> None:
        explorer, playback = self._studio.explorer, self._studio.playback
        self.setCurrentIndex(2 if explorer else 0 if playback else 1)
        # Not by the page on show, or the plots would move under a drag that starts the explorer.
        self.setFixedHeight(self._pages[0 if playback else 1].sizeHint().height())
        if explorer:
            self.view.setValue(round(explorer.view))
            self.degrees.setText(f"{explorer.view:.0f}°")
        elif playback:
            head = playback.playhead
            self.timeline.refresh()
            self.speed.setCurrentIndex(SPEEDS.index(head.speed))
            pose = playback.take.frames[head.index][0] if head.times else None
            self.position.setText(
                f"  {pose.time:.2f} of {playback.duration:.2f} s    frame {pose.frame}" if pose else ""
            )
            self.range.setText(
                "{:.2f} to {:.2f} s".format(*(head.times[end] for end in head.trim)) if head.trim else ""
            )
        elif (live := self._studio.live) and perf_counter() > self._readout_due:
            self._readout_due = perf_counter() + _READOUT_SECONDS
            rate, to_pose = live.speed()
            to_screen = median(drawn - arrived for arrived, drawn in self.delays) if self.delays else 0
            latency = f"latency {1000 * to_pose:.0f} ms to pose, {1000 * to_screen:.0f} ms to screen"
            self.readout.setText(f"{rate:.0f} fps     {latency}     {live.dropped} dropped " * bool(rate))

    def _set_speed(self, index: int) -> None:
        if self._studio.playback:
            self._studio.playback.playhead.speed = SPEEDS[index]

    def _set_view(self, degrees: int) -> None:
        if self._studio.explorer:
            self._studio.explorer.view = degrees


def _tool(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(20, 20))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setDefaultAction(action)
    return made


def _ticked(action: QAction) -> QCheckBox:
    box = QCheckBox(action.text())
    box.setToolTip(action.toolTip())
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    action.enabledChanged.connect(box.setEnabled)
    return box


def _named(action: QAction) -> QToolButton:
    made = _tool(action)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made
