import shutil
import subprocess
import sys
from time import perf_counter

import av
import cv2
import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QPushButton

from tests.scenes import LENS
from tests.streams import Stream
from tests.window.looking import LEFT, PATIENCE_MS, answering, choose_to_save, pixels, places_of, settle
from tracker_app.demo import empty_room, write_clip
from tracker_app.exports.arrays import load_track
from tracker_app.gui import theme
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.sessions import live
from tracker_app.sessions.recording import Recording
from tracker_app.sources import capture
from tracker_app.sources.capture import Capture

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")

CRASHING = """
import contextlib, sys, time, numpy, platformdirs, pathlib
platformdirs.user_data_path = lambda *_, **__: pathlib.Path(sys.argv[1])
from tracker_app import InputError, TrackedPose, load_track
from tracker_app.sessions.recording import Recorder
recorder = Recorder(with_video=True, activities=["walk"])
for frame in range(90):
    recorder.add([TrackedPose.absent(frame, frame / 30, 8)], numpy.full((48, 64, 3), frame, numpy.uint8))
written = 0
while written < 90 and not recorder.error:
    time.sleep(0.02)
    with contextlib.suppress(InputError):
        written = len(load_track(poses)) if (poses := recorder.recording.poses) else 0
print(flush=True)
time.sleep(600)
"""


@pytest.fixture(autouse=True)
def never_frozen(monkeypatch):
    """Neither an empty room nor a computer that stalls should put this warning over the other messages."""
    monkeypatch.setattr(capture, "FROZEN_SECONDS", np.inf)


@pytest.fixture
def stream(clip):
    with Stream(clip) as stream:
        yield stream


@pytest.fixture
def watching(make_window, qtbot, stream, tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), empty_room(LENS))
    window = make_window(background=tmp_path / "room.png")
    window.studio.watch(Capture(stream.url), step_out=False)
    qtbot.waitUntil(
        lambda: bool(window.moment.pose) and window.commands.record.isEnabled(), timeout=PATIENCE_MS
    )
    return window


def record(window, qtbot, seconds):
    window.commands.record.trigger()
    qtbot.waitUntil(lambda: window.studio.recorder.seconds > seconds and bool(window.moment.pose))


def test_the_user_is_counted_out_and_then_tracked(window, qtbot, clip, tmp_path, monkeypatch):
    def hold_the_clock_at(seconds):
        """All but still, so that each message stays until it has been seen."""
        monkeypatch.setattr(live, "perf_counter", lambda: seconds + (perf_counter() - began) / 1e4)

    def start(dialog):
        dialog.choice.setCurrentText("A network stream")
        dialog.url.setText(stream.url)
        dialog.accept()

    began, scene = perf_counter(), tmp_path / "scene.mp4"
    write_clip(((number / 30, empty_room(LENS)) for number in range(60)), scene)
    monkeypatch.setattr(live, "STEP_OUT_SECONDS", 0.5)
    hold_the_clock_at(0)
    with Stream(scene) as stream:
        with answering(start):
            QTest.mouseClick(window.start.cards[0], LEFT)
        for words, then in (("Step out of view", 0.6), ("Learning the room. Stay", 9), ("Step into view", 9)):
            qtbot.waitUntil(lambda words=words: words in window.picture.notice.text, timeout=PATIENCE_MS)
            hold_the_clock_at(then)
        monkeypatch.setattr(live, "perf_counter", perf_counter)
        stream.stop()
        shutil.copy(clip, scene)
        stream.start()
        qtbot.waitUntil(
            lambda: bool(window.moment.pose) and window.moment.pose.activity == "walk", timeout=PATIENCE_MS
        )
        qtbot.waitUntil(lambda: "ms to screen" in window.transport.readout.text())
        qtbot.waitUntil(lambda: len(places_of(window.stage, SIDE_COLOURS["right"], 40)) > 200)


def test_the_mirror_turns_picture_and_skeleton_together(watching, qtbot):
    watching.commands.mirror.trigger()
    qtbot.waitUntil(lambda: watching.picture.mirrored)
    box, sides = watching.picture.frame_box().toRect(), []
    for mirrored in (True, False):
        watching.picture.mirrored = mirrored
        sides.append(
            pixels(watching.picture)[box.top() + 45 : box.bottom() - 70, box.left() : box.right() + 1]
        )
    assert (np.abs(sides[0] - sides[1][:, ::-1]).max(axis=-1) > 60).sum() < 30
    assert (np.abs(sides[0] - sides[1]).max(axis=-1) > 60).sum() > 1000


def test_a_take_survives_the_stream_stopping_and_is_saved_with_its_video(
    watching, qtbot, stream, monkeypatch, tmp_path
):
    watching.commands.with_video.trigger()
    qtbot.waitUntil(watching.commands.with_video.isChecked)
    record(watching, qtbot, 0.5)
    stream.stop()
    qtbot.waitUntil(lambda: "Reconnecting… The recording is safe." in watching.picture.notice.text)
    assert len(places_of(watching.picture, theme.ALARM)) > 50
    recorder, restarted = watching.studio.recorder, perf_counter()
    stopped = recorder.seconds
    stream.start()
    qtbot.waitUntil(lambda: bool(watching.moment.pose) and watching.moment.arrived > restarted)
    qtbot.waitUntil(lambda resumed=recorder.seconds: recorder.seconds > resumed + 1)
    watching.commands.record.trigger()
    settle(qtbot, watching)
    assert watching.windowTitle().startswith("take-")
    qtbot.waitUntil(lambda: watching.moment.image is not None)

    choose_to_save(monkeypatch, tmp_path / "mine.npz")
    with answering("Save"):
        assert watching.close()
    take = load_track(tmp_path / "mine.npz")
    assert np.diff(take.time[take.time >= stopped]).max() > 0.3
    assert (take.status[take.time <= stopped] != "absent").any()
    assert (take.status[take.time > stopped + 0.3] != "absent").any()
    with av.open(str(tmp_path / "mine.video.mp4")) as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(take.time, abs=1e-4)
    assert not Recording.left_behind()


def test_closing_asks_before_it_discards_a_take(watching, qtbot, monkeypatch):
    record(watching, qtbot, 0.2)
    with answering("Cancel") as said:
        assert not watching.close()
    assert said == ["This take has not been saved."]
    assert watching.studio.recorder

    choose_to_save(monkeypatch, "")
    with answering("Save"):
        assert not watching.close()
    assert not Recording.left_behind()[0].video.exists()
    with answering("Discard"):
        assert watching.close()
    assert not Recording.left_behind()


def test_a_recording_that_is_killed_is_offered_at_the_next_start(make_window, qtbot, home):
    with subprocess.Popen([sys.executable, "-c", CRASHING, home / "data"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    window = make_window()
    (link,) = [each for each in window.start.findChildren(QPushButton) if each.text().startswith("take-")]
    link.click()
    settle(qtbot, window)
    assert len(window.studio.playback.take.frames) == 90
    window.studio.go_to(2.001)
    qtbot.waitUntil(lambda: window.moment.image is not None and abs(window.moment.image.mean() - 60) < 3)


def test_a_password_is_neither_shown_nor_stored(window, qtbot, stream, home):
    place, asked = stream.url.removeprefix("tcp://"), []

    def paste(dialog):
        dialog.choice.setCurrentText("A network stream")
        dialog.url.setText(f"tcp://me:hun/t@er2@{place}")
        asked.extend(field.displayText() for field in dialog.findChildren(QLineEdit))
        dialog.accept()

    with answering(paste):
        window.commands.camera.trigger()
    assert window.studio.live.capture.address == f"tcp://me:hun%2Ft%40er2@{place}"
    qtbot.waitUntil(lambda: window.moment.image is not None)
    shown = [*asked, window.windowTitle(), window.status.message.text()]
    window.close()
    assert window.flows.memory.recent() == [stream.url]
    assert "er2" not in " ".join([*shown, (home / "config/window.ini").read_text()])
