"""Starting and ending the Qt application."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tracker_app.gui.theme import apply_theme
from tracker_app.gui.window import Window
from tracker_app.options import Options
from tracker_app.sessions.clips import TAKES
from tracker_app.sessions.studio import Studio
from tracker_app.sources import open_source

# How long a thread may wait for the GIL. Python's 5 ms would let each stroke of drawing hold up tracking.
_SWITCH_SECONDS = 0.0002


def start(given: str | None, options: Options, vmc: str | None = None) -> Window:
    """Input that cannot be used is refused before any window opens."""
    studio = Studio(options)
    studio.send_to(vmc)
    take = Path(given) if given and Path(given).suffix.lower() in TAKES else None
    source = None if given is None or take else open_source(given, options)
    if take:
        studio.open(take)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Shadowpose")
    apply_theme(application)
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = Window(studio)
    window.show()
    gc.freeze()  # A full collection would otherwise walk all that was imported, and cost several frames.
    if source:
        window.flows.play(source)
    return window


def run(given: str | None, options: Options, start_demo: bool, vmc: str | None) -> None:
    window = start(given, options, vmc)
    if start_demo:
        window.flows.demo()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Not at once: the handler may have interrupted a repaint.
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.quit_unasked))
    QApplication.exec()
    if threading.active_count() > 1:
        # A worker is stuck in the compiler or in a dead camera. Nothing of the user's is in its hands, and
        # the interpreter could crash if it shut down around it.
        os._exit(0)
