"""Interruptions and failing disks end cleanly, and lose nothing."""

import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress

import av
import pytest

from tests.scenes import read_csv, shadowpose
from tests.takes import true_poses
from tests.walks import Gait, write_masks
from tracker_app import InputError, load_track, save
from tracker_app.exports import FORMATS, export
from tracker_app.exports.csv_table import CsvWriter
from tracker_app.exports.journal import Journal
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline

TRACK = [sys.executable, "-m", "tracker_app", "track"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals, limits and permissions")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_output(clip, tmp_path, number):
    (output := tmp_path / "out.mp4").write_text("old")
    with subprocess.Popen([*TRACK, clip, "-o", output], stderr=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.iterdir())) < 2 and process.poll() is None:
            time.sleep(0.002)
        time.sleep(0.02)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="None is immortal")
def test_no_library_uses_up_the_references_to_none(clip, tmp_path):
    """Python aborts when they run out, some minutes into a video."""
    counts = []
    for _ in range(2):
        export(Pipeline(clip, Options()), [tmp_path / "out.mp4"])
        gc.collect()
        counts.append(sys.getrefcount(None))
    assert counts[1] > counts[0] - 100


def test_a_failing_disk_leaves_every_old_output(clip, tmp_path, monkeypatch):
    def fail(self):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(CsvWriter, "finish", fail)
    outputs = [tmp_path / "out.csv", tmp_path / "out.npz"]
    for path in outputs:
        path.write_text("old")
    with pytest.raises(InputError, match=r"out\.csv: No space left"):
        export(Pipeline(clip, Options()), outputs)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_a_recording_that_is_stopped_is_kept_beside_an_older_one(clip, tmp_path):
    (output := tmp_path / "take.csv").write_text("old")
    pipeline = Pipeline(clip, Options(causal=True))
    written = export(
        pipeline, [output, tmp_path / "take.mp4"], lambda pose: pose.frame == 29 and pipeline.stop()
    )
    assert [path.name for path in written] == ["take-2.csv", "take.mp4"]
    assert output.read_text() == "old"
    assert 30 <= len(read_csv(written[0])) < 45


@contextmanager
def files_limited_to(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
def test_a_recording_that_fills_the_disk_keeps_every_pose_that_fitted(tmp_path):
    poses, added = true_poses(Gait().motion(seconds=3)), 0
    with (
        pytest.raises(InputError, match="File too large"),
        files_limited_to(20_000),
        Journal(tmp_path / "take.csv", ["walk"]) as journal,
    ):
        for pose in poses:
            journal.add(pose)
            added += 1
    assert len(load_track(journal.path)) == added > 10


@posix
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_disk_that_fills_up_is_explained_in_every_format(clip, tmp_path, suffix):
    (output := tmp_path / f"out{suffix}").write_text("old")
    poses, frames = true_poses(Gait().motion(seconds=3)), Pipeline(clip, Options()).source.frames()
    with (
        pytest.raises(InputError, match=f"Cannot write .*out{suffix}: File too large"),
        files_limited_to(5000),
    ):
        save(poses, output, frames)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@posix
@pytest.mark.parametrize("output", ["locked/old.csv", "locked"])
def test_a_read_only_folder_is_explained(clip, tmp_path, output):
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("Root may write anywhere")
    (folder := tmp_path / "locked").mkdir()
    (folder / "old.csv").write_text("old")
    folder.chmod(0o555)
    call = [*as_user, *TRACK, clip, "-o", tmp_path / output]
    done = subprocess.run(call, capture_output=True, text=True, check=False)
    folder.chmod(0o755)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Permission denied" in done.stderr
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.fixture
def recording(tmp_path):
    """A process that has recorded a second and a half of a stream on loopback, and its folder."""
    write_masks(Gait().motion(seconds=2 * 120 / 108, treadmill=True), tmp_path / "loop.mp4")
    (folder := tmp_path / "takes").mkdir()
    with av.open(tmp_path / "loop.mp4") as source:
        pictures = list(source.decode(video=0))

    def serve():
        with (
            suppress(OSError, av.FFmpegError),
            server.accept()[0] as link,
            av.open(link.makefile("wb", 0), "w", format="mpegts") as container,
        ):
            stream = container.add_stream("libx264", 30, {"preset": "ultrafast", "tune": "zerolatency"})
            codec = stream.codec_context
            codec.width, codec.height = pictures[0].width, pictures[0].height
            for number in range(10_000):
                picture = pictures[number % len(pictures)]
                picture.pts = round(number / 30 / picture.time_base)
                container.mux(stream.encode(picture))
                time.sleep(0.005)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        (serving := threading.Thread(target=serve)).start()
        call = [*TRACK, f"tcp://127.0.0.1:{server.getsockname()[1]}", "--masks", "-o", folder / "take.csv"]
        with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
            while recorded(folder) < 45 and process.poll() is None:
                time.sleep(0.02)
            yield process, folder
            process.kill()
        serving.join()


def recorded(folder):
    with suppress(InputError):
        return len(load_track(folder / "take-rescue.npy"))
    return 0


@posix
def test_a_recording_that_is_killed_can_be_read_and_converted(recording):
    process, folder = recording
    process.kill()
    assert "take-rescue.npy" in process.communicate()[1]
    assert shadowpose("track", "take-rescue.npy", "-o", "take.csv", cwd=folder).returncode == 0
    rows = read_csv(folder / "take.csv")
    assert len(rows) == recorded(folder) >= 45
    assert float(rows[-1]["left_knee_y"]) == pytest.approx(0.5, abs=0.2)


@posix
def test_sigterm_ends_a_recording_and_keeps_it(recording):
    process, folder = recording
    process.terminate()
    assert "Wrote" in process.communicate()[1]
    assert (process.returncode, [path.name for path in folder.iterdir()]) == (0, ["take.csv"])
    assert len(read_csv(folder / "take.csv")) >= 45


def test_a_journal_keeps_a_long_name_whole(tmp_path):
    name = "2024-05-01 subject 12 walking on the treadmill, fast"
    with closing(Journal(tmp_path / "take.csv", ["run", name])) as journal:
        for pose in true_poses(Gait().motion(seconds=0.1), absent=[0], activity=name):
            journal.add(pose)
    assert load_track(journal.path).activity.tolist() == ["", name, name]
