import http.server
import threading
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.clips import write_video
from tests.scenes import LENS, pose_error
from tracker_app import InputError, track
from tracker_app.ahead import Ahead, with_following
from tracker_app.demo import empty_room, film


@pytest.fixture(scope="module")
def pictures(walk):
    return [picture for _, picture in film(walk, LENS)]


@pytest.fixture
def served(tmp_path):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_stream_learns_its_background_and_keeps_its_own_times(tmp_path, served, walk, pictures):
    write_video(tmp_path / "live.ts", [empty_room(LENS)] * 40 + pictures)
    with pytest.warns(UserWarning, match="No more pictures"):
        found = track(f"http://{served}/live.ts", fov=LENS.fov)
    assert_allclose(np.diff(found.time), 1 / 30, atol=1e-3)
    assert set(found.status[:40]) == {"absent"}
    assert pose_error(found.joints[70:], walk.joints()[30 : len(found) - 40]) < 60


def test_a_message_about_a_stream_leaves_out_its_secrets(served):
    with pytest.raises(InputError, match=f"Cannot open http://{served}/missing. Check"):
        track(f"http://me:secret@{served}/missing?token=secret")


def test_running_ahead_passes_errors_on_and_stops_when_left():
    def failing():
        yield 1
        raise InputError("from the thread")

    with Ahead(failing(), 2, "ahead") as items, pytest.raises(InputError, match="from the thread"):
        list(items)
    with Ahead((number for number in range(10**12)), 2, "ahead") as items:
        assert next(iter(items)) == 0
    assert "ahead" not in [thread.name for thread in threading.enumerate()]


def test_each_item_comes_with_those_that_follow():
    assert list(with_following("abcd", 2)) == [list(run) for run in ("abc", "bcd", "cd", "d")]
    assert list(with_following("ab", 0)) == [["a"], ["b"]]
