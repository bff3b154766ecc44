"""The main window: it watches the Studio, and draws whatever is newest."""

from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, QTimerEvent
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QToolBar, QWidget

from tracker_app.gui.commands import Commands
from tracker_app.gui.docks import Docks
from tracker_app.gui.flows import Flows
from tracker_app.gui.panels.ambiguity import AmbiguityView
from tracker_app.gui.panels.angles import AnglesView
from tracker_app.gui.panels.belief import BeliefView
from tracker_app.gui.panels.gait import GaitView
from tracker_app.gui.panels.latent import LatentView
from tracker_app.gui.panels.picture import PictureView
from tracker_app.gui.panels.stage import StageView
from tracker_app.gui.start import StartPage
from tracker_app.gui.status import Status
from tracker_app.gui.tools import Tools
from tracker_app.gui.transport import Transport
from tracker_app.gui.view_menu import fill_view_and_help
from tracker_app.gui.widgets import column, lay_out
from tracker_app.gui.wording import reworded
from tracker_app.sessions.notices import Notices
from tracker_app.sessions.session import NOTHING, Session
from tracker_app.sessions.studio import Studio

_POLL_MS = 4
_CHORES = 0.05  # Seconds between looks at the controls.


class Window(QMainWindow):
    _undrawn: float | None = None  # When the live frame arrived that is about to be drawn.

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.moment, self.status = studio, NOTHING, Status(studio)
        self._notices = Notices(studio)
        self.flows = Flows(self, studio, self._notices.say)
        self.commands = Commands(self, self.flows)
        self.tools = Tools(self.flows, self.commands)
        self.start, self.transport = StartPage(self.flows), Transport(studio, self.commands)
        self.picture, self.stage, self.angles = PictureView(), StageView(), AnglesView()
        self.latent, self.belief = LatentView(studio), BeliefView(studio)
        self.gait = GaitView(studio, self.tools.save_report)
        self.ambiguity = AmbiguityView()
        panels = {
            "3D view": self.stage,
            "Latent space": self.latent,
            "Belief": self.belief,
            "Joint angles": self.angles,
            "Gait": self.gait,
            "Ambiguity": self.ambiguity,
        }
        self.docks = Docks(self, self.flows.memory, panels)
        fill_view_and_help(self, studio, self.commands, self.docks)
        self._session: Session | None = None
        self._chores_due = 0.0

        self.setCentralWidget(lay_out(QWidget(), column(self.start, self.picture)))
        self.setStatusBar(self.status)
        self._bars = self._make_bars()
        self.angles.plot.scrubbed.connect(studio.go_to)
        self.picture.clicked.connect(studio.pick)
        for plot in self.latent.plots:
            plot.held.connect(self._show_newest)  # A drag does not wait for the timer.
        self.setMinimumSize(980, 600)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.flows.memory.blob("geometry")):
            self.resize(
                QApplication.primaryScreen().availableSize().boundedTo(QSize(1600, 940)) - QSize(0, 40)
            )
        self._change_session(None)
        self._timer = self.startTimer(_POLL_MS, Qt.TimerType.PreciseTimer)

    def timerEvent(self, event: QTimerEvent) -> None:
        self._show_newest()

    def _show_newest(self) -> None:
        if self.studio.current is not self._session:
            self._change_session(self.studio.current)
        if (moment := self.studio.moment()) is not self.moment:
            self.moment, self._undrawn = moment, moment.arrived if moment.people else None
            for panel in (self.picture, self.stage, self.latent, self.belief, self.angles, self.ambiguity):
                panel.show_moment(moment)
            self.transport.refresh()
        if perf_counter() > self._chores_due:
            self._chores_due = perf_counter() + _CHORES
            self._do_chores()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.UpdateRequest and self._undrawn:
            self.transport.delays.append((self._undrawn, perf_counter()))
            self._undrawn = None
        return handled

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        """Later, because the program that the file came from waits until this returns."""
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        QTimer.singleShot(0, self, lambda: self.flows.open(path))

    def createPopupMenu(self) -> QMenu:
        menu = QMenu(self)
        menu.addActions([dock.toggleViewAction() for dock in self.docks.docks.values()])
        return menu

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._timer:
            return
        if not self.flows.may_leave():
            event.ignore()
            return
        self.killTimer(self._timer)
        self._timer = 0
        self.flows.memory.setValue("geometry", self.saveGeometry())
        self.docks.set_shown(False)
        self.flows.memory.sync()
        self.studio.close()
        self.studio.send_to(None)
        self.latent.finish()
        self._notices.close()

    def quit_unasked(self) -> None:
        """For a signal. An unsaved take stays on disk, and the next start page offers it."""
        self.studio.close()
        self.close()
        QApplication.exit()

    def _make_bars(self) -> list[QToolBar]:
        commands = self.commands
        top, bottom = (QToolBar(movable=False, iconSize=QSize(20, 20)) for _ in range(2))
        top.setObjectName("top")
        bottom.setObjectName("bottom")
        top.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in (
            [commands.home],
            [commands.camera, commands.open, commands.demo, commands.explore],
            [commands.save, commands.export],
            [self.tools.settings],
        ):
            if top.actions():
                top.addSeparator()
            top.addActions(group)
        bottom.addWidget(self.transport)
        self.addToolBar(top)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, bottom)
        return [top, bottom]

    def _change_session(self, session: Session | None) -> None:
        self._session = session
        self.setWindowTitle(f"{session.title} \N{EN DASH} Shadowpose" if session else "Shadowpose")
        self.start.setVisible(session is None)
        self.docks.set_shown(session is not None)
        for part in (self.picture, *self._bars):
            part.setVisible(session is not None)
        if session is None:
            self.start.list_links()
        elif session is self.studio.explorer:
            self.docks.reveal("Latent space")
        self._do_chores()

    def _do_chores(self) -> None:
        studio = self.studio
        notice, banner = (
            each._replace(text=reworded(each.text)) for each in self._notices.current(self.moment)
        )
        self.status.show_notice(notice)
        self.picture.show_notice(banner, int(studio.recorder.seconds) if studio.recorder else None)
        for part in (self.commands, self.transport, self.latent, self.gait, self.ambiguity):
            part.refresh()
        mirrored = self._session is studio.live and self.commands.mirror.isChecked()
        self.picture.mirrored = self.stage.orbit.mirrored = mirrored
