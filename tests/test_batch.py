import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.scenes import read_csv, shadowpose
from tests.walks import Gait, write_masks
from tracker_app import InputError, save, track
from tracker_app.batch import run_batch, workers
from tracker_app.batch.job import Job
from tracker_app.batch.ledger import Ledger
from tracker_app.options import Options

CLIPS = ["monday/walk.mp4", "tuesday/walk.mp4", "=other.mp4"]
NAMES = ["monday-walk", "tuesday-walk", "=other"]
PATIENCE = 300  # Seconds. The kernels may have to be compiled first.


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Three clips, and beside each the CSV that it gives on its own."""
    folder = tmp_path_factory.mktemp("originals")
    for number, path in enumerate(folder / name for name in CLIPS):
        path.parent.mkdir(exist_ok=True)
        write_masks(Gait(cadence=95 + 10 * number).motion(seconds=1 + number / 3), path)
        save(track(path, masks=True), path.with_suffix(".csv"))
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))  # For tests.gated_batch.
    return tmp_path


def as_tracked_alone(folder, clip, name):
    return (folder / "out" / f"{name}.csv").read_bytes() == (folder / clip).with_suffix(".csv").read_bytes()


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.*") if path.is_file()}


def test_a_batch_carries_on_past_a_bad_file_and_resumes(folder):
    (folder / "bad.mp4").write_text("Not a video")
    command = ["track", "bad.mp4", *CLIPS, "--masks", "-o", "out", "--format", "csv", "--format", ".BVH"]
    done = shadowpose(*command, "--jobs", 2)
    assert (done.returncode, "[4/4]" in done.stderr, "1 of 4 inputs failed" in done.stderr) == (2, True, True)
    assert all(as_tracked_alone(folder, clip, name) for clip, name in zip(CLIPS, NAMES, strict=True))
    summary = read_csv(folder / "out/summary.csv")
    assert [(row["result"], row["frames"]) for row in summary] == [
        ("failed", "0"),
        *(("done", str(len(read_csv(folder / "out" / f"{name}.csv")))) for name in NAMES),
    ]
    assert "is not a video" in summary[0]["message"]
    assert summary[3]["outputs"] == "'=other.csv|=other.bvh"

    before = stamps(folder / "out")
    shutil.copy(CLIPS[0], "bad.mp4")
    shutil.copy(CLIPS[2], CLIPS[1])
    done = shadowpose(*command)
    assert (done.returncode, "2 tracked, 2 skipped" in done.stderr) == (0, True)
    changed = {name.partition(".")[0] for name, _ in stamps(folder / "out").items() - before.items()}
    assert changed == {"bad", "tuesday-walk", "summary"}
    assert as_tracked_alone(folder, CLIPS[2], "tuesday-walk")
    assert read_csv(folder / "out/summary.csv")[1] == summary[1]


def test_a_later_batch_replaces_only_its_own_input_s_files(folder):
    def run(clip, **options):
        run_batch([clip], folder / "out", ["csv"], Options(masks=True, **options))

    (folder / "out").mkdir()
    (folder / "out/tuesday-walk.csv").write_text("mine")
    run(CLIPS[0], height=2)
    assert not as_tracked_alone(folder, CLIPS[0], "walk")
    run(CLIPS[1])
    run(CLIPS[0])
    assert as_tracked_alone(folder, CLIPS[0], "walk")
    assert as_tracked_alone(folder, CLIPS[1], "tuesday-walk-2")
    assert (folder / "out/tuesday-walk.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("inputs", "output", "formats", "message"),
    [
        (CLIPS, "out", ["fbx"], "no --format fbx"),
        (CLIPS, "out.csv", ["csv"], "names a folder"),
        ([*CLIPS, "7"], "out", ["csv"], "tracked on its own"),
        (CLIPS, ".", ["csv"], "not from an earlier batch"),
    ],
)
def test_a_batch_that_cannot_work_is_refused_at_once(folder, inputs, output, formats, message):
    (folder / "summary.csv").write_text("mine")
    before = set(folder.iterdir())
    with pytest.raises(InputError, match=message):
        run_batch(inputs, folder / output, formats, Options())
    assert set(folder.iterdir()) == before


def test_whoever_may_write_to_the_folder_may_stage_files_in_it(tmp_path):
    ledger = Ledger(tmp_path)
    ledger.home.mkdir()
    with ledger.staging() as staging:
        assert staging.stat().st_mode == ledger.home.stat().st_mode


class Fatal:
    """Ends the worker that receives it, as a crash in a decoder would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_worker_that_dies_fails_only_its_own_input(folder):
    jobs = [Job(source, Options(masks=True), folder, ("a.csv",)) for source in (Fatal(), folder / CLIPS[0])]
    crashed, tracked = (outcome for _, outcome in workers.in_processes(jobs, 1))
    assert (crashed.files, "worker failed" in crashed.message, tracked.files) == ([], True, ["a.csv"])


@contextmanager
def halfway(folder, n_workers, *arguments):
    """A batch of nine inputs, each of whose workers is held in the middle of one."""
    copies = [shutil.copy(CLIPS[2], f"copy{number}.mp4") for number in range(6)]
    call = [sys.executable, "-c", "from tests.gated_batch import main; main()", "track", *CLIPS, *copies]
    call += ["--masks", "-o", "out", *arguments]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            end = time.monotonic() + PATIENCE
            while len(list(folder.glob("*.waiting"))) < n_workers:
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < end
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_batch_keeps_what_is_finished_and_leaves_no_litter(folder, number):
    with halfway(folder, 1, "--jobs", "1") as process:
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]  # Workers hold this pipe too.
    assert process.returncode == 130
    assert all(as_tracked_alone(folder, clip, name) for clip, name in zip(CLIPS, NAMES, strict=True))
    assert {path.suffix for path in folder.glob("out/**/*") if path.name != ".shadowpose"} == {
        ".csv",
        ".json",
    }


def test_a_cluster_that_loses_a_worker_gives_the_local_results(folder):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **on_loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        call = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        call += ["--nthreads", "1", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        with subprocess.Popen(call, cwd=folder / "monday") as lost, subprocess.Popen(call) as kept:
            try:
                client.wait_for_workers(2, timeout=PATIENCE)
                with halfway(folder, 2, "--scheduler", cluster.scheduler_address) as process:
                    lost.kill()
                    lost.wait()
                    (folder / "go").touch()
                    assert "9 tracked" in process.communicate(timeout=PATIENCE)[1]
            finally:
                lost.kill()
                kept.kill()
    pairs = [*zip(CLIPS, NAMES, strict=True), *((CLIPS[2], f"copy{number}") for number in range(6))]
    assert all(as_tracked_alone(folder, clip, name) for clip, name in pairs)
    assert not list(folder.glob("out/**/*.partial"))


def test_a_scheduler_that_does_not_answer_is_explained(folder, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_PATIENCE", 0.2)
    with socket.socket() as silent, pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        run_batch(
            CLIPS, folder / "out", ["csv"], Options(), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        )
