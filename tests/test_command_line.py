import os
import sys
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from assets import SHIPPED_MODEL
from core.camera import project
from tests.scenes import LENS, columns, pose_error, read_csv, shadowpose
from tracker_app import ANGLES, JOINTS, InputError, track
from tracker_app.demo import CAMERA, empty_room, write_clip
from tracker_app.exports import export
from tracker_app.options import Options
from tracker_app.overlay import SIDE_COLOURS
from tracker_app.pipeline import Pipeline


@pytest.fixture(scope="module")
def tracked(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    done = shadowpose(
        "track", clip, "--fov", LENS.fov, "-o", "out.csv", "-o", "out.npz", "-o", "out.mp4", cwd=folder
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "assume a stature of 1.70 m" in done.stderr
    return folder


def test_a_rendered_clip_is_tracked_within_45_mm(tracked, walk):
    rows = read_csv(tracked / "out.csv")
    joints, truth = columns(rows, "xyz"), walk.joints()[: len(rows)]
    assert [(row["frame"], row["person"]) for row in rows] == [(str(i), "0") for i in range(len(walk) - 1)]
    assert_allclose([float(row["time"]) for row in rows], np.arange(len(rows)) / 30, atol=1e-4)
    assert pose_error(joints, truth) < 45
    assert np.linalg.norm(joints[:, 0] - truth[:, 0], axis=1).mean() < 0.3
    pixels = LENS.to_pixels(project(truth.reshape(-1, 3), *CAMERA)[:, :2])
    assert np.linalg.norm(columns(rows, "uv").reshape(-1, 2) - pixels, axis=1).mean() < 5


def test_csv_npz_and_python_agree(tracked, clip):
    rows, direct = read_csv(tracked / "out.csv"), track(clip, fov=LENS.fov)
    with np.load(tracked / "out.npz", allow_pickle=False) as stored:
        assert (stored["format"], stored["version"], tuple(stored["joint_names"])) == (
            "shadowpose-track",
            2,
            JOINTS,
        )
        assert stored["status"].tolist() == [row["status"] for row in rows]
        assert_allclose(stored["joints"], direct.joints, atol=1e-5)
        assert_allclose(columns(rows, "xyz"), stored["joints"], atol=1e-4)
        assert_allclose(columns(rows, ["sd"])[..., 0], stored["sd"], atol=1e-3)
        assert_allclose([[float(row[name]) for name in ANGLES] for row in rows], stored["angles"], atol=0.06)


def test_the_overlay_draws_each_frame_s_own_skeleton(tracked):
    pixels = columns(read_csv(tracked / "out.csv"), "uv")
    with av.open(str(tracked / "out.mp4")) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == len(pixels)
    for frame, joints in zip(frames[::20], pixels[::20], strict=True):
        u, v = (
            joints[[JOINTS.index("right_knee"), JOINTS.index("right_ankle")]].mean(axis=0).round().astype(int)
        )
        assert (
            np.abs(frame[v - 1 : v + 2, u - 1 : u + 2] - np.array(SIDE_COLOURS["right"])).max(axis=-1).min()
            < 70
        )


def test_the_same_input_gives_the_same_bytes_compiled_or_cached(tracked, clip, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for compiling in (True, False):
        done = shadowpose("track", clip, "--fov", LENS.fov, "-o", tmp_path / "again.csv", env=environment)
        assert (done.returncode, "Compiling" in done.stderr) == (0, compiling)
        assert (tmp_path / "again.csv").read_bytes() == (tracked / "out.csv").read_bytes()


def test_cutting_off_the_end_leaves_earlier_causal_rows_unchanged(clip, tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), empty_room(LENS))
    with av.open(str(clip)) as whole, av.open(str(tmp_path / "cut.mp4"), "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for _, packet in zip(range(50), whole.demux(), strict=False):
            packet.stream = stream
            cut.mux(packet)

    def rows(video, *options):
        done = shadowpose(
            "track",
            video,
            "--background",
            "empty.png",
            "--fov",
            LENS.fov,
            "-o",
            "out.csv",
            *options,
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stderr
        return read_csv(tmp_path / "out.csv")

    early = rows("cut.mp4", "--causal")
    assert early == rows(clip, "--causal")[:50]
    assert "tracking" in {row["status"] for row in early}
    assert rows(clip, "--duration", 50 / 30) == rows("cut.mp4") != rows(clip)[:50]


@pytest.fixture(scope="module")
def litter(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("litter")
    (folder / "walk.mp4").write_bytes(clip.read_bytes())
    (folder / "link.mp4").hardlink_to(folder / "walk.mp4")
    (folder / "empty.mp4").touch()
    (folder / "no-images").mkdir()
    for name in ("words.mp4", "words.txt", "kept.csv"):
        (folder / name).write_text("Some words that matter.\n" * 200)
    write_clip([(i / 30, empty_room(LENS)) for i in range(20)], folder / "nobody.mp4")
    (folder / "damaged.npz").write_bytes(SHIPPED_MODEL.read_bytes()[:100_000])
    np.savez(folder / "future.npz", format="shadowpose-model", version=99)
    return folder


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.mp4", "There is no file or folder missing.mp4"),
        ("empty.mp4", "empty.mp4 is empty"),
        ("words.mp4", "words.mp4 is not a video"),
        ("words.txt", "words.txt holds no video"),
        ("no-images", "holds no numbered images"),
        ("nobody.mp4 -o new.npz -o new.mp4", "Found nobody in nobody.mp4"),
        ("walk.mp4 --model damaged.npz", "damaged.npz is damaged"),
        ("walk.mp4 --model future.npz", "Upgrade Shadowpose"),
        ("walk.mp4 --background words.txt", "words.txt is not an image"),
        ("walk.mp4 --height 175", "from 0.5 to 2.6 metres"),
        ("walk.mp4 --fov nan", "--fov is nan"),
        ("walk.mp4 -o ./walk.mp4", "is also an input"),
        ("walk.mp4 -o link.mp4", "is also an input"),
        ("walk.mp4 -o out.xyz", "End it in one of"),
        ("walk.mp4 -o nowhere/out.csv", "Cannot write nowhere"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(litter, arguments, message):
    def contents():
        return {path.name: path.is_file() and path.read_bytes() for path in litter.iterdir()}

    before = contents()
    done = shadowpose("track", "-o", "kept.csv", *arguments.split(), cwd=litter)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert contents() == before


def test_an_output_may_not_be_the_model(clip, tmp_path):
    (model := tmp_path / "model.npz").write_bytes(SHIPPED_MODEL.read_bytes())
    with pytest.raises(InputError, match="is also an input"):
        export(Pipeline(clip, Options(model=model)), [model])


def test_an_activity_s_name_stays_text(model, clip, tmp_path):
    name = '=SUM(1,2) "odd"\nwalk'
    export(
        Pipeline(clip, Options(model=replace(model, activities=(name,) * 3), duration=0.2)),
        [tmp_path / "out.csv"],
    )
    assert {row["activity"] for row in read_csv(tmp_path / "out.csv")} == {"'" + name}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_with_no_display_the_demo_writes_files_and_view_explains(tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden} | {
        "TMPDIR": str(tmp_path)
    }
    done = shadowpose("demo", env=environment)
    (folder,) = tmp_path.glob("shadowpose-demo-*")
    assert done.returncode == 0
    assert "synthetic" in done.stderr
    assert str(folder) in done.stderr
    assert {path.name for path in folder.iterdir()} == {"demo.mp4", "demo.csv", "demo-overlay.mp4"}
    assert np.mean([row["status"] == "tracking" for row in read_csv(folder / "demo.csv")]) > 0.9
    done = shadowpose("view", env=environment)
    assert (done.returncode, "no display" in done.stderr) == (2, True)
