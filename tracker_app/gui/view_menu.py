"""The View and Help menus."""

from importlib.metadata import version

from PySide6.QtWidgets import QMainWindow

from tracker_app.gui.actions import Actions
from tracker_app.gui.dialogs.messages import inform
from tracker_app.gui.docks import Docks
from tracker_app.sessions.studio import Studio


def fill_view_and_help(window: QMainWindow, studio: Studio, actions: Actions, docks: Docks) -> None:
    def toggle_full_screen() -> None:
        (window.showNormal if window.isFullScreen() else window.showFullScreen)()

    def about() -> None:
        inform(
            window,
            f"Shadowpose {version('shadowpose')}: a person's 3D skeleton from one camera.\n\n"
            f"This model knows: {', '.join(studio.model.activities)}.\n\n{studio.model.credit}",
        )

    for number, dock in enumerate(docks.docks.values(), 1):
        dock.toggleViewAction().setShortcut(f"Ctrl+{number}")
        actions.menus["View"].addAction(dock.toggleViewAction())
    actions.menus["View"].addSeparator()
    actions.add("View", "Reset the layout", docks.arrange, when=lambda: docks.shown)
    actions.add("View", "Full screen", toggle_full_screen, "F11", checked=window.isFullScreen)
    actions.add("Help", "About Shadowpose", about)
