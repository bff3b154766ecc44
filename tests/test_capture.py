import shutil
import sys
import threading
import time
from itertools import islice

import cv2
import numpy as np
import pytest

from tests.streams import Stream
from tracker_app import InputError
from tracker_app.options import Options
from tracker_app.sources import cameras, open_source
from tracker_app.sources import capture as capturing
from tracker_app.sources.cameras import Camera, public_name
from tracker_app.sources.capture import Capture
from tracker_app.sources.live import LiveSource

PATIENCE = 60  # Seconds.


class Webcam:
    """Stands in for OpenCV's. Each picture is filled with its count, unless `fault` says otherwise.

    It keeps the capture's clock, so that a computer which stalls is not taken for a camera which does.
    """

    fault, count, users, number, clock = "", 0, 0, None, 0.0

    def tick(self):
        time.sleep(0.01)
        self.clock += 0.01
        self.on_tick()

    def on_tick(self):
        pass

    def __call__(self, number=None):
        self.clock += 0.1
        self.number = number
        self.users += self.isOpened()
        return self

    def isOpened(self):
        return self.fault != "absent" and self.number is not None

    def read(self):
        self.tick()
        while self.fault == "hung":
            self.tick()
        if self.fault in ("absent", "busy"):
            return False, None
        self.count += self.fault != "frozen"
        return True, np.full((48, 64, 3), (*divmod(self.count, 256), 0), np.uint8)

    def get(self, _):
        return 1e6 * self.count  # Stamps that are made up.

    def release(self):
        self.users -= 1


@pytest.fixture
def webcam(monkeypatch):
    before, webcam = set(threading.enumerate()), Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", webcam)
    monkeypatch.setattr(capturing, "FROZEN_SECONDS", 0.2)
    monkeypatch.setattr(capturing, "perf_counter", lambda: webcam.clock)
    yield webcam
    until(lambda: set(threading.enumerate()) <= before)
    assert webcam.users == 0


def until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)


def count_of(frame):
    return frame.shot.pixels[0, 0] @ (256, 1, 0)


def watched(address):
    capture = Capture(address)
    capture.watched = True
    capture.start()
    return capture


def test_a_slow_reader_gets_the_newest_frame_timed_by_the_clock(webcam):
    source = open_source("2", Options())
    frames = source.frames()
    first = next(frames)
    until(lambda: webcam.count > count_of(first) + 20)
    second = next(frames)
    frames.close()
    assert webcam.number % 100 == 2  # The hundreds choose the back end.
    assert count_of(second) >= count_of(first) + 20
    assert second.time == pytest.approx(second.shot.arrived - first.shot.arrived)
    assert "were left out" in " ".join(source.notices)


@pytest.mark.parametrize(
    ("fault", "at_first", "later"),
    [
        ("absent", "Check that it is plugged in", "have stopped"),
        ("busy", "no other program has it", "have stopped"),
        ("frozen", "is frozen", "is frozen"),
    ],
)
def test_a_failing_camera_is_explained_and_comes_back(webcam, fault, at_first, later):
    capture, times, heard = Capture(Camera(0)), [], set()
    webcam.on_tick = lambda: heard.add(capture.trouble)  # A frozen camera is soon given up and opened anew.
    capture.watched = True
    for words in (at_first, later):
        heard.clear()
        webcam.fault = fault
        capture.start()
        until(lambda words=words: words in " ".join({capture.trouble} | heard))
        capture.take(0)
        assert capture.take(0.05) is None
        webcam.fault = ""
        times.append(capture.take(PATIENCE).time)
        until(lambda later=webcam.count + 2: webcam.count > later and not capture.trouble)
    capture.close()
    assert times[1] > times[0] + 0.05


def test_a_read_that_hangs_is_noticed_and_does_not_hold_up_closing(webcam):
    capture = watched(Camera(0))
    capture.take(PATIENCE)
    webcam.fault = "hung"
    until(lambda: "is frozen" in capture.trouble)
    capture.close(wait=0.01)
    webcam.fault = ""


def test_a_camera_is_found_again_by_name(webcam, monkeypatch):
    plugged = [Camera(200, "Lid")]
    monkeypatch.setattr(cameras, "cameras", lambda: plugged)
    capture = watched(Camera(200, "Desk"))
    until(lambda: "Cannot open Desk" in capture.trouble)
    plugged.append(Camera(204, "Desk"))
    capture.take(PATIENCE)
    capture.close()
    assert webcam.number == 204


def test_windows_offers_numbers_if_it_cannot_list_cameras_and_opens_them_by_directshow(webcam, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setitem(sys.modules, "cv2_enumerate_cameras", None)
        second = cameras.cameras()[1]
        cameras.connect(second).release()
    assert (public_name(second), webcam.number) == ("camera 1", cv2.CAP_DSHOW + 1)


def test_a_camera_that_gives_nothing_is_refused(webcam, monkeypatch):
    monkeypatch.setattr(capturing, "_PATIENCE", 0.1)
    webcam.fault = "busy"
    with pytest.raises(InputError, match="No picture came from camera 1"):
        next(open_source(1, Options()).frames())


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("rtsp://cam.example:554/live/1", "rtsp://cam.example:554/live/1"),
        ("rtsp://me:p@ss@cam.example/live", "rtsp://cam.example/live"),
        ("http://cam.example/video.cgi?user=me&pwd=pass", "http://cam.example/video.cgi"),
        ("rtsp://cam.example/user=me_password=pass_channel=1", "rtsp://cam.example"),
        ("rtsp://me:pa/ss@cam.example/live", "the rtsp stream"),
        ("http://cam.example/video?pwd=pa@ss", "the http stream"),
    ],
)
def test_a_name_holds_no_password(url, name):
    assert public_name(url) == name


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_stream_that_restarts_goes_on_in_the_same_take(clip, monkeypatch):
    monkeypatch.setattr(capturing, "_PATIENCE", PATIENCE)
    for limit in ("_OPEN_MS", "_READ_MS"):
        monkeypatch.setattr(cameras, limit, 1000 * PATIENCE)
    with Stream(clip) as stream:
        source = LiveSource(Capture(stream.url))  # It goes on trying until FFmpeg listens.
        frames = source.frames()
        times = [frame.time for frame in islice(frames, 60)]
        stream.stop()
        stream.start()
        while not source.capture.outages:
            times.append(next(frames).time)
        times += [frame.time for frame in islice(frames, 10)]
        frames.close()
        source.capture.close()
    gaps = np.sort(np.diff(times))
    assert gaps[:-1] == pytest.approx(1 / 30, abs=1e-3)
    assert gaps[-1] > 0.25
    assert "stopped and came back" in " ".join(source.notices)
