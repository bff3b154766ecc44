"""The dockable panels, and their arrangement."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from tracker_app.gui.memory import Memory

_VERSION = 1  # Of the stored layout.
Area = Qt.DockWidgetArea


class Docks:
    """They make way for the start page, and come back as they were."""

    def __init__(self, window: QMainWindow, memory: Memory, panels: dict[str, QWidget]) -> None:
        self._window, self._memory = window, memory
        self.docks = {title: QDockWidget(title, window) for title in panels}
        for title, dock in self.docks.items():
            dock.setObjectName(title)
            dock.setWidget(panels[title])
            dock.toggleViewAction().setEnabled(False)
            window.addDockWidget(Area.RightDockWidgetArea, dock)
            dock.hide()
        window.setDockNestingEnabled(True)
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.shown = False

    def set_shown(self, shown: bool) -> None:
        if shown == self.shown:
            return
        self.store()
        self.shown = shown
        if shown and not self._window.restoreState(self._memory.blob("layout"), _VERSION):
            self.arrange()
        for dock in self.docks.values():
            dock.toggleViewAction().setEnabled(shown)
            if not shown:
                dock.hide()

    def store(self) -> None:
        if self.shown:
            self._memory.setValue("layout", self._window.saveState(_VERSION))

    def reveal(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def arrange(self) -> None:
        window, docks = self._window, self.docks
        for dock in docks.values():
            dock.setFloating(False)
            window.removeDockWidget(dock)
        stage, latent, angles, belief = (
            docks[title] for title in ("3D view", "Latent space", "Joint angles", "Belief")
        )
        window.addDockWidget(Area.LeftDockWidgetArea, stage)
        window.addDockWidget(Area.RightDockWidgetArea, latent)
        window.splitDockWidget(latent, belief, Qt.Orientation.Vertical)
        window.addDockWidget(Area.BottomDockWidgetArea, angles)
        window.tabifyDockWidget(angles, docks["Gait"])
        window.tabifyDockWidget(latent, docks["Ambiguity"])
        for dock in docks.values():
            dock.show()
        angles.raise_()
        latent.raise_()
        width, height = window.width(), window.height()
        window.resizeDocks(
            [stage, latent], [round(0.25 * width), round(0.29 * width)], Qt.Orientation.Horizontal
        )
        window.resizeDocks(
            [latent, belief], [round(0.55 * height), round(0.25 * height)], Qt.Orientation.Vertical
        )
        window.resizeDocks([angles], [round(0.31 * height)], Qt.Orientation.Vertical)
