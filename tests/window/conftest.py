import threading
from functools import partial

import platformdirs
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from tests.scenes import LENS
from tests.window.looking import settle
from tracker_app.gui.theme import apply_theme
from tracker_app.gui.window import Window
from tracker_app.options import Options
from tracker_app.sessions.studio import Studio


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """A user who has never run the window."""
    home = tmp_path / "home"
    for kind in ("config", "data", "cache"):
        monkeypatch.setattr(platformdirs, f"user_{kind}_path", lambda *_, kind=kind, **__: home / kind)
    return home


@pytest.fixture(autouse=True)
def patience(monkeypatch, qtbot):
    """On a busy machine, or with kernels still to compile, pytest-qt's five seconds are too few."""
    monkeypatch.setattr(qtbot, "waitUntil", partial(qtbot.waitUntil, timeout=60_000))


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def make_window(qtbot, themed):
    before, windows = set(threading.enumerate()), []

    def make(**options):
        window = Window(Studio(Options(**{"fov": LENS.fov} | options)))
        windows.append(window)
        window.resize(1366, 728)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return window

    yield make
    for window in windows:
        window.studio.close()
        assert window.close()
        window.deleteLater()
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= before)


@pytest.fixture
def window(make_window):
    return make_window()


@pytest.fixture
def playing(window, qtbot, clip):
    """The window with the clip tracked, and paused on frame 60."""
    window.flows.open(clip)
    settle(qtbot, window)
    window.studio.go_to(2.001)
    qtbot.waitUntil(lambda: window.transport.position.text().endswith("frame 60"))
    qtbot.waitUntil(lambda: window.latent.plots[0].chart is not None)
    return window
