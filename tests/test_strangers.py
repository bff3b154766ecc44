"""A stranger's file works or is refused. It cannot hang, fill the memory, or mislead a kernel."""

import io
import json
import os
import tracemalloc
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calibration.camera_file import read_camera
from calibration.joint_names import read_mapping
from calibration.mocap import read_take
from calibration.recipe import recipe_for
from core.files import Replacement, refuse_overwriting
from core.methods.stored import SHIPPED_METHODS
from core.models.storage import unpack
from tests.mocap_files import acclaim_texts, bvh_text
from tests.model_files import blank_model
from tests.scenes import follow, made_up_walk, masks_of
from tests.takes import true_poses
from tracker_app import InputError, load_model, load_track, save
from tracker_app.exports.journal import Journal
from tracker_app.options import Options

WALK = made_up_walk(0.5)
OLD_MODEL = Path(__file__).with_name("model_1.npz")


@pytest.fixture(scope="module")
def masks():
    return list(masks_of(WALK))


@pytest.fixture
def loaded(tmp_path):
    def load(arrays):
        np.savez(tmp_path / "model.npz", **arrays)
        return load_model(tmp_path / "model.npz")

    return load


def assert_refused_cheaply(read, path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message) as raised:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert len(str(raised.value)) < 500 + len(str(path))


def foreign(arrays):
    return {name: array.astype(array.dtype.newbyteorder(), order="F") for name, array in arrays.items()}


def header(descr, shape):
    form = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), form)
    return file.getvalue()


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("noise", header("<f8", (10**9,)), "larger than it is"),
        ("noise", header("<f8", (2**70, 0)), "damaged"),
        ("noise", header("<f8", (10**9, 0)), "claims to be huge"),
        ("format", header("<U0", (2,) * 40), "larger than it is"),
        ("noise", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "unusual header"),
        ("noise", b"no array at all", "damaged"),
        ("noise", header("<c16", ()) + bytes(16), "unusual type"),
        ("version", header("<f8", ()) + np.float64("inf").tobytes(), "damaged"),
    ],
    ids=range(8),
)
def test_an_arrays_header_is_not_believed(tmp_path, member, content, message):
    np.savez(path := tmp_path / "a.npz", **{k: v for k, v in blank_model().items() if k != member})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(f"{member}.npy", content)
    assert_refused_cheaply(load_model, path, message)


def test_a_compression_that_unpacks_all_at_once_is_refused(tmp_path):
    np.savez(path := tmp_path / "a.npz", **blank_model())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("more.npy", header("<f8", (1,)) + bytes(8))
    assert_refused_cheaply(load_model, path, "not compressed as NumPy does")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="POSIX pipes")
@pytest.mark.parametrize(
    ("read", "name"),
    [
        (load_model, "a.npz"),
        (load_track, "a.npy"),
        (read_camera, "a.toml"),
        (read_camera, "a.yml"),
        (read_mapping, "a.toml"),
        (read_take, "a.bvh"),
        (read_take, "a.amc"),
    ],
)
def test_a_pipe_is_not_waited_for(tmp_path, read, name):
    os.mkfifo(tmp_path / name)
    assert_refused_cheaply(read, tmp_path / name, "a device or a pipe")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="POSIX links")
def test_impossible_paths_are_no_crash(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to(loop)
    refuse_overwriting([tmp_path / "out.npz"], [tmp_path / ("long" * 100)])
    with pytest.raises(InputError, match="Cannot write"):
        Replacement(loop / "out.csv")


@pytest.mark.parametrize("sizes", [{}, {"S": 26, "F": 7, "Q": 3, "M": 33, "G": 2, "K": 2, "P": 9}], ids=str)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_model_that_is_smaller_than_the_kernels_blocks_tracks(loaded, masks, sizes):
    track = follow(loaded(blank_model(**sizes)), masks)
    assert_allclose(track.joints[:, 0], WALK.joints()[:, 0], atol=1.0)


@pytest.mark.parametrize(
    "sizes", [{"M": 513}, {"K": 257}, {"A": 4001}, {"N": 100_001}, {"H1": 2049}], ids=str
)
def test_sizes_that_multiply_are_limited(loaded, sizes):
    with pytest.raises(InputError, match="out of range"):
        loaded(blank_model(**sizes))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"activities": ["a" * 256]}, "too long"),
        ({"states.prior": [1e-30, 1e-30]}, "not probabilities"),
        ({"states.centres": np.full((2, 2), 1e11)}, "too large"),
        ({"spaces.0.motion.kernel": [1, 1e-300, 1]}, "too narrow"),
        ({"spaces.0.lengths": [2**62] * 4 + [1]}, "out of range"),
        ({"states.activities": np.int8([0, 0])}, "too narrow a type"),
    ],
    ids=range(6),
)
def test_values_that_would_overflow_are_refused(loaded, change, message):
    with pytest.raises(InputError, match=message):
        loaded(blank_model() | change)


def test_a_name_that_is_not_unicode_can_still_be_written(loaded):
    name = np.uint32([ord("é"), 0xDC80, 0x110000]).view("U3")
    assert loaded(blank_model() | {"activities": name}).activities == ("é??",)


def test_another_byte_order_and_fortran_order_give_the_same_track(loaded, masks):
    with np.load(OLD_MODEL) as stored:
        model = loaded(foreign(stored))
    expected = follow(load_model(OLD_MODEL), masks).joints
    assert np.isfinite(expected).any()
    assert_allclose(follow(model, masks).joints, expected, atol=1e-3)


def test_a_stored_methods_sizes_that_multiply_are_limited(loaded):
    with np.load(SHIPPED_METHODS) as stored:
        mnds = {f"methods.{name}": stored[name] for name in stored if name.startswith("mnds")}
    shapes = {"states": (20_000, 16), "pose.centres": (2000, 8), "pose.weights": (2000, 28)}
    large = {f"methods.mnds.{name}": np.zeros(shape) for name, shape in shapes.items()}
    Options(model=loaded(blank_model(G=2, F=32) | mnds), method="mnds").motion_model()
    with pytest.raises(InputError, match="out of range"):
        Options(model=loaded(blank_model(G=2, F=32) | mnds | large), method="mnds").motion_model()


def test_an_array_that_an_outline_repeats_is_searched_once(monkeypatch):
    searched = []
    monkeypatch.setattr(np, "isfinite", lambda array: searched.append(array) or np.True_)
    outline = np.array(json.dumps({"list": [{"array": "a"}] * 50}))
    assert (len(unpack({"outline": outline, "a": np.ones(3)})), len(searched)) == (50, 1)


def test_a_track_in_another_order_is_converted_alike(tmp_path):
    save(true_poses(WALK), tmp_path / "own.npz")
    with np.load(tmp_path / "own.npz") as own:
        np.savez(tmp_path / "other.npz", **foreign(own))
    for name in ("own", "other"):
        save(load_track(tmp_path / f"{name}.npz"), [tmp_path / f"{name}.{end}" for end in ("csv", "bvh")])
    for end in ("csv", "bvh"):
        assert (tmp_path / f"other.{end}").read_text() == (tmp_path / f"own.{end}").read_text()


def test_times_too_close_to_have_a_rate_are_refused(tmp_path):
    save(true_poses(WALK, times=1e-310 * np.arange(3)), tmp_path / "a.npz")
    assert_refused_cheaply(load_track, tmp_path / "a.npz", "order of time")


def test_a_journal_that_is_cut_short_gives_its_whole_records(tmp_path):
    journal = Journal(tmp_path / "take.csv", ["walk"])
    for pose in true_poses(WALK):
        journal.add(pose)
    journal.close()
    journal.path.write_bytes(journal.path.read_bytes()[:-10])
    assert_array_equal(load_track(journal.path).frame, range(len(WALK) - 1))


def takes(files, activity="a"):
    return f"version = 1\ntakes = [{{ files = {json.dumps(files)}, activity = '{activity}' }}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a" + ".a" * 5000 + " = 1", "too long"),
        ("a" + ' . "a"' * 5000 + " = 1", "too long"),
        ("credit = 0x" + "f" * 5000, "too long"),
        ("takes = " + "[" * 5000, "Cannot read"),
        (takes(["a.bvh"] * 2001), "more than 2000 takes"),
        (takes(["a.bvh"], "a " * 200), "too long"),
        (takes(["a.bvh"]) + "rare = [[]]", "list of activities"),
    ],
    ids=range(7),
)
def test_an_outsized_recipe_is_refused(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    assert_refused_cheaply(lambda path: recipe_for([path]), tmp_path / "r.toml", message)


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.bvh", "HIERARCHY\n", "{\n"),
        ("a.bvh", "HIERARCHY\n", "11 "),
        ("a.bvh", bvh_text(WALK), "1\n"),
        ("a.amc", "", "1\n"),
    ],
    ids=range(4),
)
def test_a_take_is_refused_before_it_is_all_read(tmp_path, rng, name, start, filler):
    (tmp_path / "a.asf").write_text(acclaim_texts(WALK, rng)[0])
    (tmp_path / name).write_text(start + filler * 1_000_000)
    assert_refused_cheaply(read_take, tmp_path / name, r"line \d+")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n...\n-x\n\nb", "no 3 x 3"),
        ("a: !!binary |\n  " + "ICAg" * 20, "base64"),
        ("a: " + "-" * 200_000, "no 3 x 3"),
        ("a: &a [1, 1]\nb: &b [*a, *a]\nK: [*b, *b]", "no 3 x 3"),
        ("left:\n  K: [1]\nright:\n  K: [2]", "several cameras"),
        ("<opencv_storage><K>1", "cut short"),
    ],
    ids=range(6),
)
def test_what_would_hang_a_parser_is_refused(tmp_path, text, message):
    (tmp_path / "a.yml").write_text(text)
    assert_refused_cheaply(read_camera, tmp_path / "a.yml", message)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_all_else_that_opencv_writes_is_passed_over(tmp_path, rng, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"a{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Sat Jan  2 12:30:45 2021")
    storage.startWriteStruct("image_size", cv2.FILE_NODE_SEQ)
    storage.write("", 640)
    storage.write("", 360)
    storage.endWriteStruct()
    storage.write("K", np.float32([[500, 0, 320], [0, 501, 180], [0, 0, 1]]))
    storage.writeComment("flags: +fix_k4 [1")
    storage.write("D", distortion := rng.normal(size=(8, 1)) * 1e-5)
    storage.write("image_points", rng.normal(size=(9, 9, 2)))
    storage.release()
    found = read_camera(path)
    assert (found.size, found.focal, found.centre) == ((640, 360), (500, 501), (320, 180))
    assert_allclose(found.distortion, distortion[:, 0])
