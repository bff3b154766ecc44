import struct
import zlib
from fractions import Fraction

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.clips import write_video
from tests.scenes import LENS, made_up_walk, masks_of, pose_error
from tracker_app import InputError, track
from tracker_app.demo import film
from tracker_app.options import Options
from tracker_app.sources import open_source

WALK = made_up_walk(seconds=1.7, heading=1.3, start=(-1, 0, -4.6))


@pytest.fixture(scope="module")
def pictures():
    return [picture for _, picture in film(WALK, LENS)]


@pytest.fixture(scope="module")
def masks():
    return list(masks_of(WALK))[:12]


@pytest.fixture(scope="module")
def tracked(model):
    return lambda path, **options: track(path, fov=LENS.fov, model=model, **options)


@pytest.fixture(scope="module")
def lossless(tracked, pictures, tmp_path_factory):
    return tracked(write_video(tmp_path_factory.mktemp("files") / "raw.avi", pictures, "rawvideo", "bgr24"))


def assert_same_walk(found, expected, frames=slice(None), scale=1.0):
    assert_allclose(found.time, expected.time[frames], atol=0.007)  # A GIF counts in hundredths.
    assert pose_error(found.joints, expected.joints[frames]) < 20
    assert np.linalg.norm(found.pixels / scale - expected.pixels[frames], axis=-1).mean() < 2.5


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path, pictures):
    path = write_video(tmp_path / "a.avi", pictures[:3], "mpeg4")
    data = path.read_bytes()
    assert b"Lavf" in data  # The tag that names the encoder.
    path.write_bytes(data.replace(b"Lavf", b"caf\xe9"))
    assert len(list(open_source(path, Options()).frames())) == 3


def test_an_uncompressed_avi_gives_the_walk(lossless):
    assert pose_error(lossless.joints, WALK.joints()[: len(lossless)]) < 70


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "more"),
    [
        ("a walk.mp4", "libx264", "yuv420p", {}),
        ("ходьба 歩く.mkv", "libx264", "yuv420p", {}),
        ("100%d #1 [a].mov", "libx265", "yuv420p10le", {}),
        ("vp9.webm", "libvpx-vp9", "yuv420p", {}),
        ("av1.mp4", "libsvtav1", "yuv420p", {}),
        ("xvid.avi", "mpeg4", "yuv420p", {}),
        ("full range.avi", "mjpeg", "yuvj422p", {}),
        ("dithered.gif", "gif", "rgb8", {}),
        ("sound first.mp4", "libx264", "yuv420p", {"sound": 4.0}),
        ("late start.mkv", "libx264", "yuv420p", {"ticks": range(300, 350)}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_container_and_codec_gives_the_same_walk(
    tmp_path, tracked, pictures, lossless, name, codec, pixels, more
):
    path = write_video(tmp_path / f"clip.{name.rpartition('.')[2]}", pictures, codec, pixels, **more)
    assert_same_walk(tracked(path.rename(tmp_path / name)), lossless)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotation_tag_is_honoured(tmp_path, tracked, pictures, lossless, turns):
    stored = [np.rot90(picture, -turns) for picture in pictures]
    assert_same_walk(tracked(write_video(tmp_path / "phone.mov", stored, rotation=90 * turns)), lossless)


@pytest.mark.parametrize(
    ("size", "turns", "form", "scale"),
    [
        ((480, 360), 0, {"aspect": Fraction(4, 3)}, 1),
        ((640, 270), 1, {"aspect": Fraction(4, 3), "rotation": 90}, 1),
        ((641, 361), 0, {"pixels": "yuv444p"}, 1),
        ((3840, 2160), 0, {}, 6),
    ],
    ids=["wide pixels", "turned tall pixels", "odd", "4K"],
)
def test_every_size_gives_the_same_walk(tmp_path, tracked, pictures, lossless, size, turns, form, scale):
    stored = [np.rot90(cv2.resize(picture, size), -turns) for picture in pictures[:: 1 + scale // 6]]
    ticks = range(0, len(pictures), 1 + scale // 6)
    found = tracked(write_video(tmp_path / "sized.mov", stored, ticks=ticks, **form))
    assert_same_walk(found, lossless, ticks, scale)


def test_a_variable_frame_rate_keeps_its_times(tmp_path, tracked, pictures, lossless):
    kept = [i for i in range(len(pictures)) if i % 7 not in (2, 4, 5)]
    path = write_video(tmp_path / "uneven.mp4", [pictures[i] for i in kept], ticks=kept)
    assert_same_walk(tracked(path), lossless, kept)


@pytest.mark.filterwarnings("error")
def test_an_edit_list_hides_what_was_trimmed(tmp_path, tracked, pictures, lossless):
    trimmed = pictures[::-4]
    path = write_video(
        tmp_path / "trimmed.mp4", trimmed + pictures, ticks=range(-len(trimmed), len(pictures))
    )
    assert b"elst" in path.read_bytes()
    assert_same_walk(tracked(path), lossless)


@pytest.mark.parametrize(
    ("name", "codec", "more"),
    [
        ("cut.mp4", "libx264", {"movflags": "faststart"}),
        ("cut.mov", "mpeg4", {"movflags": "faststart", "sound": 1.7}),
        ("cut.mkv", "mpeg4", {"sound": 1.7}),
        ("cut.webm", "libvpx-vp9", {}),
        ("cut.avi", "mpeg4", {}),
    ],
)
def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(tmp_path, pictures, name, codec, more):
    path = write_video(tmp_path / name, pictures, codec, **more)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    source = open_source(path, Options())
    assert len(list(source.samples(21))) >= 10
    assert 15 < len(list(source.frames())) < 42
    assert source.notices == {f"{path} is damaged or cut short. The frames that it has were tracked."}


def test_an_mp4_that_has_lost_its_index_is_refused(tmp_path, pictures):
    path = write_video(tmp_path / "cut.mp4", pictures[:5])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="is damaged"):
        track(path)


@pytest.mark.parametrize("shape", [(32, 8200), (16, 64)])
def test_a_video_beyond_the_limits_is_refused_as_it_is_opened(tmp_path, shape):
    path = write_video(tmp_path / "odd.mkv", [np.zeros(shape, np.uint8)], "ffv1", "gray")
    with pytest.raises(InputError, match="each side must be 32 to 8192"):
        open_source(path, Options())


@pytest.mark.parametrize("side", [9000, 30000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, monkeypatch, side):
    png = bytearray(cv2.imencode(".png", np.zeros((40, 40), np.uint8))[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "1.png").write_bytes(png)
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(InputError, match="8192 pixels"):
        track(tmp_path)


def test_a_folder_of_pictures_gives_the_same_walk(tmp_path, tracked, pictures, lossless):
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), picture)
    cv2.imwrite(str(tmp_path / "Screenshot 3.png"), pictures[0][:100])
    with pytest.warns(
        UserWarning, match="30 frames a second were assumed|left out: Screenshot 3.png"
    ) as said:
        assert_same_walk(tracked(tmp_path), lossless)
    assert len(said) == 2


def test_two_series_in_a_folder_are_refused(tmp_path):
    for name in ("1.jpg", "2.jpg", "1.png", "2.png"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"several series, such as 1\.jpg and 1\.png"):
        track(tmp_path)


WHITES = [
    np.uint8(1),
    np.uint8(255),
    np.uint16(1),
    np.uint16(255),
    np.uint16(65535),
    np.uint8([0, 0, 0, 255]),
]


@pytest.mark.parametrize(
    ("suffix", "white"),
    [
        *(("png", white) for white in WHITES),
        ("tif", np.float32(1)),
        ("bmp", np.uint8([0, 0, 128])),
        ("pgm", np.uint8(255)),
    ],
    ids=repr,
)
def test_mask_folders_sort_by_number_and_take_any_white(tmp_path, masks, suffix, white):
    for index, mask in enumerate(masks):
        cv2.imwrite(str(tmp_path / f"frame{index}.{suffix}"), mask[..., None] * white)
    for stray in ("notes.txt", "._frame3.png", "background.png"):
        (tmp_path / stray).write_text("stray")
    frames = list(open_source(tmp_path, Options(masks=True, fps=20)).frames())
    assert_array_equal([frame.mask(frame.size) for frame in frames], masks)
    assert frames[10].time == 0.5


@pytest.mark.parametrize("white", WHITES, ids=repr)
def test_mask_videos_take_any_white(tmp_path, masks, white):
    masks = [*masks[:2], np.zeros_like(masks[0])]
    stored = [np.squeeze(mask[..., None] * white) for mask in masks]
    pixels = "bgra" if white.ndim else "gray" if white.dtype == np.uint8 else "gray16le"
    source = open_source(write_video(tmp_path / "masks.mkv", stored, "ffv1", pixels), Options(masks=True))
    assert_array_equal([frame.mask(frame.size) for frame in source.frames()], masks)
