import json
import re
import shutil
import socket
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton
from pythonosc.osc_packet import OscPacket

from assets import SHIPPED_MODEL
from core.tracking.model_file import write_model
from tests.board_films import camera_matrix, chessboard, film_board
from tests.scenes import LENS, made_up_walk, masks_of
from tests.window.looking import LEFT, PATIENCE_MS, answering, choose_to_save, places_of, point, settle
from tracker_app import training
from tracker_app.gui import theme
from tracker_app.gui.dialogs.progress import ProgressDialog
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.sessions import notices


def folder_of(folder, pictures):
    folder.mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.png"), picture)
    return folder


def report_reader(reports):
    def read(dialog):
        reports.append(dialog.text.toPlainText())
        dialog.accept()

    return read


def test_the_gait_panel_measures_the_range_and_saves_its_report(make_window, qtbot, monkeypatch, tmp_path):
    masks = (mask * np.uint8(255) for mask in masks_of(made_up_walk(4, heading=1.5, start=(-2.3, 0, -5.5))))
    window = make_window(masks=True)
    window.flows.open(folder_of(tmp_path / "masks", masks))
    window.docks.set_shown(True)
    window.docks.reveal("Gait")
    qtbot.waitUntil(window.gait.save.isVisible, timeout=PATIENCE_MS)
    cadence = re.search(r"Cadence\s+([\d.]+)", window.gait.figures.toPlainText())[1]
    assert float(cadence) == pytest.approx(108, rel=0.03)
    assert "not a medical device" in window.gait.figures.toPlainText()
    assert len(places_of(window.gait.plot, SIDE_COLOURS["right"], 60)) > 100
    choose_to_save(monkeypatch, tmp_path / "gait.json")
    window.gait.save.click()
    assert json.loads((tmp_path / "gait.json").read_text())["cadence"] == pytest.approx(
        float(cadence), abs=0.1
    )

    window.studio.playback.playhead.trim = 10, 20
    qtbot.waitUntil(lambda: window.gait.message.text().startswith("Too few steps"))


def test_a_click_picks_the_person(make_window, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(notices, "_LINGER", np.inf)
    near, far = made_up_walk(1.5, 1.5, (-2.4, 0, -5)), made_up_walk(1.5, -1.5, (3.2, 0, -7))
    masks = ((a | b) * np.uint8(255) for a, b in zip(masks_of(near), masks_of(far), strict=True))
    window = make_window(masks=True, people=2)
    window.flows.open(folder_of(tmp_path / "two", masks))
    settle(qtbot, window)
    window.studio.go_to(0.701)
    qtbot.waitUntil(lambda: bool(window.moment.pose) and window.moment.pose.frame == 21)
    assert window.moment.pose.joints[0, 0] < 0
    box = window.picture.frame_box()

    def click(pixel):
        QTest.mouseClick(
            window.picture, LEFT, pos=point(*(box.topLeft().toTuple() + pixel * box.width() / LENS.width))
        )
        settle(qtbot, window)

    click(window.moment.people[1].pixels[0])
    qtbot.waitUntil(lambda: bool(window.moment.pose.joints[0, 0] > 0))
    picked = window.studio.playback.take.options.pick
    click(np.array([320, 20]))
    qtbot.waitUntil(lambda: window.picture.notice.kind == "error")
    assert window.studio.playback.take.options.pick == picked


def test_the_pose_on_show_is_sent_only_when_asked(playing, qtbot):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        assert playing.studio.sender is None

        def fill(dialog):
            dialog.setTextValue(f"127.0.0.1:{receiver.getsockname()[1]}")
            dialog.accept()

        with answering(fill):
            playing.commands.send.trigger()
        playing.studio.go_to(1.001)
        qtbot.waitUntil(lambda: "Sending VMC" in playing.status.details.text())
        messages = {
            each.message.address: each.message.params for each in OscPacket(receiver.recv(9000)).messages
        }
    assert messages["/VMC/Ext/T"] == pytest.approx([1.0])
    assert "Silhouettes: background" in playing.status.details.text()
    playing.commands.send.trigger()
    assert playing.studio.sender is None


def test_the_lens_is_calibrated_and_then_used(window, monkeypatch, tmp_path, rng):
    footage = folder_of(tmp_path / "board", film_board(chessboard(), camera_matrix(600), (0, 0, 0, 0), rng))

    def fill(dialog):
        dialog.accept()
        assert dialog.complaint.text() == "Choose the footage."
        dialog.footage.edit.setText(str(footage))
        dialog.accept()

    choose_to_save(monkeypatch, tmp_path / "lens", ".toml")
    with answering(fill, report_reader(reports := [])):
        window.tools.lens.trigger()
    assert "reprojection error" in reports[0]
    assert window.studio.options.lens((800, 450)).focal == pytest.approx(600, rel=0.02)


def test_the_floor_is_calibrated_from_the_open_video(playing, qtbot, monkeypatch, tmp_path):
    choose_to_save(monkeypatch, tmp_path / "room.toml")
    with answering(lambda dialog: dialog.accept(), report_reader(reports := [])):
        playing.tools.floor.trigger()
    height = float(re.search(r"([\d.]+) m above the floor", reports[0])[1])
    settle(qtbot, playing)
    assert playing.studio.playback.take.options.camera == tmp_path / "room.toml"
    assert playing.studio.playback.take.frames[60][0].camera[0] == pytest.approx(height, abs=0.05)


def test_a_model_file_opens_in_the_inspector(window, qtbot, model, tmp_path):
    with (tmp_path / "mine.npz").open("wb") as file:
        write_model(replace(model, activities=tuple(f"my {name}" for name in model.activities)), file)
    window.flows.open(tmp_path / "mine.npz")
    qtbot.waitUntil(lambda: bool(window.moment.pose), timeout=PATIENCE_MS)
    assert window.moment.pose.activity.startswith("my ")
    qtbot.waitUntil(lambda: window.latent.plots[0].chart is not None)


def test_training_can_be_cancelled_and_ends_with_a_report_and_a_model(window, monkeypatch, tmp_path):
    asked, reports = [], []

    def train(inputs, output, progress, **choices):
        asked.append((inputs, choices))
        while len(asked) == 1:
            progress("Learning the latent space", 0.25)
            time.sleep(0.01)
        shutil.copy(SHIPPED_MODEL, output)
        return "held out: <b>12 mm"

    def fill(dialog):
        next(each for each in dialog.findChildren(QPushButton) if each.text() == "Add…").click()
        dialog.extend.setChecked(True)
        dialog.methods["ncca"].setChecked(True)
        dialog.accept()

    def cancel():
        dialog = QApplication.activeModalWidget()
        if (
            isinstance(dialog, ProgressDialog)
            and dialog.bar.value() == 250
            and "latent" in dialog.stage.text()
        ):
            dialog.findChild(QPushButton).click()

    monkeypatch.setattr(training, "train_to_file", train)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "hop.bvh")], ""))
    choose_to_save(monkeypatch, tmp_path / "hop.npz")
    impatience = QTimer(window, interval=20, timeout=cancel)
    impatience.start()
    with answering(fill):
        window.tools.train.trigger()
    impatience.stop()
    assert window.studio.options.model is None

    with answering(fill, report_reader(reports)):
        window.tools.train.trigger()
    assert asked[1] == (
        [tmp_path / "hop.bvh"],
        {"mapping": None, "extend": True, "methods": ["ncca"], "features": "learned"},
    )
    assert reports == ["held out: <b>12 mm"]
    assert window.studio.options.model == tmp_path / "hop.npz"


def test_another_method_tracks_the_open_video_again(playing, qtbot, walk):
    before = playing.moment.pose
    playing.tools.methods["gpmkdr"].trigger()
    settle(qtbot, playing)
    qtbot.waitUntil(
        lambda: "Method: GPMKDR" in playing.status.details.text() and playing.moment.pose is not before
    )
    assert [name for name, action in playing.tools.methods.items() if action.isChecked()] == ["gpmkdr"]
    assert 0 < np.abs(playing.moment.pose.joints - before.joints).max() < 1.5
    assert not len(places_of(playing.latent.plots[0], theme.ACCENT, 8))  # It has no place in this space.
