import os
import re
import sys
import threading

import pytest
from numba import njit
from numba.core import event
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from tests.scenes import LENS, shadowpose
from tests.window.looking import LEFT, PATIENCE_MS, answering, settle
from tracker_app import demo
from tracker_app.gui import display
from tracker_app.gui.wording import reworded


def test_the_demo_is_one_click_and_says_that_it_is_synthetic(window, qtbot, walk, monkeypatch):
    monkeypatch.setattr(demo, "demo_motion", lambda _: walk)
    QTest.mouseClick(window.start.cards[2], LEFT)
    qtbot.waitUntil(lambda: "This clip is synthetic" in window.status.message.text(), timeout=PATIENCE_MS)
    assert "synthetic" in window.windowTitle()
    qtbot.waitUntil(lambda: bool(window.moment.pose) and window.moment.pose.activity == "walk")


def test_every_panel_fits_a_small_laptop_also_after_the_start_page(playing, qtbot):
    stage = playing.stage.size()
    playing.commands.home.trigger()
    qtbot.waitUntil(playing.start.isVisible)
    playing.flows.explore()
    qtbot.waitUntil(lambda: bool(playing.moment.pose), timeout=PATIENCE_MS)
    assert playing.size().toTuple() == (1366, 728)
    assert playing.stage.width() == stage.width() > 300
    assert playing.picture.width() > 500
    assert all(
        panel.isVisible() and panel.height() > 140
        for panel in (playing.stage, playing.latent, playing.belief)
    )


def test_no_two_commands_share_a_key(window):
    keys = [
        action.shortcut().toString()
        for action in window.findChildren(QAction)
        if action.shortcut().toString()
    ]
    assert len(set(keys)) == len(keys) > 25


def test_a_dropped_file_opens_and_the_next_run_remembers_it_and_the_layout(
    make_window, qtbot, clip, tmp_path
):
    path = tmp_path / "<b>R&D, 歩く.mp4".replace("<b>", "<b>" * (sys.platform != "win32"))
    path.write_bytes(clip.read_bytes())
    window, data = make_window(duration=0.5), QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    window.dropEvent(
        QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    qtbot.waitUntil(lambda: window.windowTitle().startswith(path.name))
    window.docks.docks["Belief"].close()
    window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, window.docks.docks["Joint angles"])
    window.close()

    window = make_window(duration=0.5)
    (link,) = [
        each for each in window.start.findChildren(QPushButton) if each.text() == path.name.replace("&", "&&")
    ]
    link.click()
    settle(qtbot, window)
    assert (window.stage.isVisible(), window.belief.isVisible()) == (True, False)
    assert window.dockWidgetArea(window.docks.docks["Joint angles"]) == Qt.DockWidgetArea.TopDockWidgetArea


def test_a_bad_file_is_explained_and_what_was_open_stays(playing, tmp_path):
    for name, words in (("<b>missing.mp4", "There is no file"), ("notes.npz", "notes.npz")):
        (tmp_path / "notes.npz").write_text("notes")
        with answering("Ok") as said:
            playing.flows.open(tmp_path / name)
        assert words in said[0]
    assert playing.studio.playback.title == "walk.mp4"


def test_settings_are_checked_and_then_tracked_with(playing, qtbot):
    before = playing.moment.pose.joints

    def fill(dialog):
        for typed, complaint in (
            ("tall", "Type a number"),
            ("170", "The setting “Stature” is 170, but it must be from 0.5 to 2.6"),
            ("0,85", ""),
        ):
            dialog.numbers["height"].setText(typed)
            dialog.accept()
            assert complaint in dialog.complaint.text()

    with answering(fill):
        playing.tools.settings.trigger()
    settle(qtbot, playing)
    qtbot.waitUntil(lambda: playing.moment.pose.joints == pytest.approx(before / 2, abs=0.02))


def test_a_failure_names_the_window_s_settings_and_not_options(window, qtbot, tmp_path):
    demo.write_clip(((n / 30, demo.empty_room(LENS)) for n in range(30)), tmp_path / "empty.mp4")
    window.flows.open(tmp_path / "empty.mp4")
    qtbot.waitUntil(lambda: window.picture.notice.kind == "error")
    for text in (window.picture.notice.text, window.status.message.text()):
        assert "the setting “Empty scene”" in text
        assert "--" not in text.replace(str(tmp_path), "")


def test_commands_and_file_names_are_not_reworded():
    message = "Cannot read a--masks or --fov.mp4. Run `shadowpose train --model MODEL`."
    assert reworded(f"{message} Give --fov.") == f"{message} Give the setting “Field of view”."


def test_compiling_shows_as_progress_and_does_not_hold_up_closing(window, qtbot, clip, monkeypatch):
    finish = threading.Event()

    def compile_for_ever(*_):
        njit(lambda: 1)()
        with event.trigger_event("numba:compile"):
            finish.wait()

    monkeypatch.setattr("tracker_app.sessions.take.Take._run", compile_for_ever)
    window.flows.open(clip)
    try:
        qtbot.waitUntil(
            # With a cold cache, other threads add to the count.
            lambda: bool(re.match("Compiling for this computer: [1-9]", window.picture.notice.text)),
            timeout=PATIENCE_MS,
        )
        assert window.status.bar.isVisible()
        assert window.close()
    finally:
        finish.set()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize("screen", ["", "no such display"])
def test_without_a_working_display_view_says_what_to_do(screen):
    others = {
        name: value
        for name, value in os.environ.items()
        if name not in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY")
    }
    done = shadowpose("view", env=others | {"DISPLAY": screen, "XDG_SESSION_TYPE": "x11"})
    assert done.returncode == 2
    assert "`shadowpose track` works without a window" in done.stderr
    assert "ssh -X" in done.stderr or "apt install" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack the libraries")
def test_a_missing_library_is_named_with_its_package(tmp_path, monkeypatch):
    (tmp_path / "libxcb-cursor.so.0").touch()  # The loader finds this one first, and cannot use it.
    for name, value in (
        ("LD_LIBRARY_PATH", str(tmp_path)),
        ("QT_QPA_PLATFORM", "xcb"),
        ("DISPLAY", "no such display"),
    ):
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(display, "_PATIENCE", PATIENCE_MS / 1000)
    assert "sudo apt install libxcb-cursor0" in display.obstacle.__wrapped__()
