"""The main window: it watches a Playback, and draws whatever is newest."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import Qt, QTimerEvent
from PySide6.QtGui import QCloseEvent, QColor, QPalette
from PySide6.QtWidgets import QApplication, QDockWidget, QFileDialog, QLabel, QMainWindow, QWidget

from core.errors import InputError
from tracker_app.gui.latent import LatentView
from tracker_app.gui.picture import PictureView
from tracker_app.gui.skeleton import SkeletonView
from tracker_app.options import Options
from tracker_app.overlay import caption
from tracker_app.pipeline import Pipeline
from tracker_app.playback import Moment, Playback

_REFRESH_MS = 16


class Window(QMainWindow):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options = options
        self._playback: Playback | None = None
        self._shown: Moment | None = None
        self.picture = PictureView("Open a video, start the camera, or watch the demo.")
        self.skeleton, self.latent = SkeletonView(), LatentView()
        self.message, self.readout = (QLabel(textFormat=Qt.TextFormat.PlainText) for _ in range(2))
        self.message.setWordWrap(True)

        self.setWindowTitle("Shadowpose")
        self.resize(1280, 700)
        self.setCentralWidget(self.picture)
        docks = [self._dock("3D skeleton", self.skeleton), self._dock("Latent trajectory", self.latent)]
        self.resizeDocks(docks, [400, 400], Qt.Orientation.Horizontal)
        self.resizeDocks(docks, [340, 300], Qt.Orientation.Vertical)
        self.statusBar().addWidget(self.message, 1)
        self.statusBar().addPermanentWidget(self.readout)
        tools = self.addToolBar("Sources")
        tools.setMovable(False)
        tools.addAction("Open video…", "Ctrl+O", self._choose_video)
        tools.addAction("Camera", lambda: self.open(0))
        tools.addAction("Demo", lambda: self.play(None))
        self.startTimer(_REFRESH_MS, Qt.TimerType.PreciseTimer)

    def open(self, given: Path | int) -> None:
        self._stop()  # A camera can be open only once.
        try:
            self.play(Pipeline(given, self._options))
        except InputError as error:
            self.picture.show_text(str(error))
            self.message.setText(str(error))

    def play(self, pipeline: Pipeline | None) -> None:
        """With no pipeline, the demo."""
        self._stop()
        self._playback = Playback(pipeline)
        self.setWindowTitle(f"{self._playback.title} - Shadowpose")

    def timerEvent(self, event: QTimerEvent) -> None:
        if self._playback is None:
            return
        moment, message = self._playback.latest, self._playback.message
        self.message.setText(message)
        if moment is None:
            self.picture.show_text(message)
        elif moment is not self._shown:
            self._shown, pose = moment, moment.trail[-1]
            self.picture.show_pixels(moment.image)
            self.skeleton.show_trail(moment.trail)
            self.latent.show_trail(moment.model, moment.trail)
            self.readout.setText(f"{caption(pose)}  |  frame {pose.frame}  |  {pose.time:.2f} s")

    def closeEvent(self, event: QCloseEvent) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._playback:
            self._playback.close()
        self._playback = None
        self.skeleton.show_trail(())
        self.readout.clear()

    def _dock(self, title: str, panel: QWidget) -> QDockWidget:
        dock = QDockWidget(title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        dock.setWidget(panel)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        return dock

    def _choose_video(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a video")[0]:
            self.open(Path(name))


def run_window(options: Options, pipeline: Pipeline | None, start_demo: bool) -> None:
    application = QApplication(sys.argv[:1])
    application.setStyle("Fusion")
    palette = QPalette(QColor(52, 55, 62), QColor(38, 40, 46))
    palette.setColor(QPalette.ColorRole.Base, QColor(24, 26, 30))
    application.setPalette(palette)
    window = Window(options)
    window.show()
    if pipeline or start_demo:
        window.play(pipeline)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.close())
    application.exec()
