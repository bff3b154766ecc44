import http.server
import threading
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.scenes import LENS, masks_of, pose_error
from tracker_app import InputError, track
from tracker_app.ahead import Ahead
from tracker_app.demo import empty_room, film, write_clip
from tracker_app.options import Options
from tracker_app.sources import open_source
from tracker_app.sources.frame import Frame


def write_video(path, pictures, codec="libx264", pixels="yuv420p", rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=30)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pixels
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in [*pictures, None]:
            frame = (
                None
                if picture is None
                else av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            )
            container.mux(stream.encode(frame))


@pytest.fixture(scope="module")
def pictures(walk):
    return [picture for _, picture in film(walk, LENS)]


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "turns"),
    [
        ("raw.avi", "rawvideo", "bgr24", 0),
        ("a b: ходьба.mkv", "mjpeg", "yuvj420p", 0),
        ("phone.mov", "libx264", "yuv420p", 1),
    ],
)
def test_other_files_give_the_same_walk(tmp_path, walk, pictures, name, codec, pixels, turns):
    write_video(
        tmp_path / name, [np.rot90(picture, -turns) for picture in pictures], codec, pixels, 90 * turns
    )
    found = track(tmp_path / name, fov=LENS.fov)
    assert pose_error(found.joints, walk.joints()[: len(found)]) < 55


def test_times_come_from_the_file_and_start_at_zero(tmp_path):
    times = [5.0, 5.02, 5.1, 5.11, 5.5]
    write_clip([(time, empty_room(LENS)) for time in times], tmp_path / "uneven.mp4")
    found = [frame.time for frame in open_source(tmp_path / "uneven.mp4", Options()).frames()]
    assert_allclose(found, np.subtract(times, 5), atol=1e-4)


def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(tmp_path, pictures):
    path = tmp_path / "cut.mkv"
    write_video(path, pictures, "mjpeg", "yuvj420p")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.warns(UserWarning, match="cut short"):
        assert 50 < len(track(path)) < 70


def test_pixels_that_are_not_square_are_stretched():
    frame = Frame(0.0, av.VideoFrame(720, 576, "yuv420p"), turns=1, aspect=Fraction(64, 45))
    assert frame.size == (576, 1024)
    assert frame.picture((360, 640)).shape == (3, 640, 360)


@pytest.mark.parametrize(
    "white", [np.uint8(1), np.uint8(255), np.uint16(255), np.uint8([0, 0, 0, 255])], ids=repr
)
def test_mask_folders_sort_by_number_and_take_any_white(tmp_path, walk, white):
    masks = list(masks_of(walk))[:12]
    for index, mask in enumerate(masks):
        cv2.imwrite(str(tmp_path / f"frame{index}.png"), mask[..., None] * white)
    for stray in ("notes.txt", "._frame3.png", "background.png"):
        (tmp_path / stray).write_text("stray")
    frames = list(open_source(tmp_path, Options(masks=True, fps=20)).frames())
    assert_array_equal([frame.grey(frame.size) > 127 for frame in frames], masks)
    assert frames[10].time == 0.5


def test_a_folder_of_pictures_is_tracked(tmp_path, walk, pictures):
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), picture)
    with pytest.warns(UserWarning, match="30 frames a second were assumed"):
        found = track(tmp_path, fov=LENS.fov)
    assert pose_error(found.joints, walk.joints()[: len(found)]) < 55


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
