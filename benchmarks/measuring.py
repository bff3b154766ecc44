"""Runs a task in a process of its own, and gives its cell of the table.

It imports nothing large, because a child's peak memory starts at its parent's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.tasks import Task
from tests.streams import Stream

_SETTLING, _WATCHED = 6, 20  # Seconds of a stream.
_BATCH = 8
_VERBS = {
    "gait": ["gait"],
    "train": ["train"],
    "floor": ["calibrate", "floor"],
    "lens": ["calibrate", "lens"],
}
# Each prints the seconds for the whole clip. A stream is read until the process is ended.
_PEER = """
import sys, time, cv2, mediapipe
video, pose, count = cv2.VideoCapture(sys.argv[1]), mediapipe.solutions.pose.Pose(), 0
pose.process(video.read()[1])
start = time.perf_counter()
while (count < 300 or "://" in sys.argv[1]) and (frame := video.read()[1]) is not None:
    pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    count += 1
print((time.perf_counter() - start) / count * video.get(cv2.CAP_PROP_FRAME_COUNT))
"""
_DECODING = """
import sys, time, av
video, count, start = av.open(sys.argv[1], timeout=5), 0, time.perf_counter()
video.streams.video[0].thread_type = "AUTO"
for count, frame in enumerate(video.decode(video=0), 1):
    if count == 300 and "://" not in sys.argv[1]:
        break
print((time.perf_counter() - start) / count * video.streams.video[0].frames)
"""

Call = Callable[[str, dict], list]  # From an input and options to a command line.


class Bench:
    def __init__(self, inputs: Path, scratch: Path, video: Path | None) -> None:
        self._inputs, self._scratch, self._video = inputs, scratch, video

    def command(self, task: Task) -> str:
        def call(given: str, options: dict) -> list:
            flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]
            if task.job == "help":
                arguments = ["--help"]
            elif task.job == "batch":
                shutil.rmtree(output := self._scratch / "batch", ignore_errors=True)
                copies = (shutil.copy(given, self._scratch / f"clip{number}.mp4") for number in range(_BATCH))
                arguments = ["track", *copies, "-o", output]
            else:
                arguments = [*_VERBS.get(task.job, ["track"]), given, "-o", self._output(task)]
            return [sys.executable, "-m", "tracker_app", *arguments, *flags]

        return self._run(task, call, self_timed=False)

    def python(self, task: Task) -> str:
        return self._drive("python", task)

    def window(self, task: Task) -> str:
        return self._drive("window", task)

    def peer(self, task: Task, python: str | None) -> str:
        return self._beside(task, [python, "-c", _PEER]) if python else ""

    def decoding(self, task: Task) -> str:
        return self._beside(task, [sys.executable, "-c", _DECODING])

    def _beside(self, task: Task, program: list) -> str:
        """Once for each input."""
        plain = task.suffix == ".csv" and not task.options.keys() - {"masks", "people"}
        if task.job not in ("track", "stream") or not task.input.endswith(".mp4") or not plain:
            return ""
        return self._run(task, lambda given, _: [*program, given], self_timed=True).partition(",")[0]

    def _drive(self, interface: str, task: Task) -> str:
        def call(given: str, options: dict) -> list:
            order = [interface, task.job, given, str(self._output(task)), options]
            return [sys.executable, "-m", "benchmarks.driving", json.dumps(order)]

        return self._run(task, call, self_timed=True)

    def _output(self, task: Task) -> Path:
        return self._scratch / f"result{task.suffix}"

    def _input(self, name: str) -> str:
        if not (path := self._inputs / name).exists():
            making = [sys.executable, "-m", "benchmarks.inputs", self._inputs, name]
            subprocess.run([*making, *filter(None, [self._video])], check=True)
        return str(path)

    def _run(self, task: Task, call: Call, self_timed: bool, again: bool = False) -> str:
        """A command that says that it had to compile kernels is run again."""
        given, options = self._input(task.input) if task.input else "", task.options
        homes = {f"XDG_{kind}_HOME": str(self._scratch) for kind in ("CONFIG", "DATA")}
        with ExitStack() as stack:
            if task.job == "stream":
                options = {"background": self._input("room.png")}
                given = stack.enter_context(Stream(given)).url
            said, errors = (stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(2))
            time.sleep(0.5 * (task.job == "stream"))  # Not every reader waits for FFmpeg to listen.
            line, start = call(given, options), time.perf_counter()
            process = subprocess.Popen(line, stdout=said, stderr=errors, env=os.environ | homes)
            share = _share_of_a_core(process) if task.job == "stream" else None
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - start, status
            said.seek(0), errors.seek(0)
            complaints = errors.read()
            if status and share is None:
                return f"failed: {complaints.strip().splitlines()[-1]}"
            seconds = float(said.read()) if self_timed and share is None else seconds
        if "Compiling" in complaints and not again:
            return self._run(task, call, self_timed, again=True)
        figure = (
            f"{seconds:.{2 if seconds < 1 else 1 if seconds < 100 else 0}f} s"
            if share is None
            else f"{share:.0%}"
        )
        return f"{figure}, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def _share_of_a_core(process: subprocess.Popen) -> float | None:
    """Ends the process. None if it has ended by itself."""
    ticks = []
    for seconds in (_SETTLING, _WATCHED):
        time.sleep(seconds)
        state, *fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        if state == "Z":
            return None
        ticks.append(int(fields[10]) + int(fields[11]))
    os.kill(process.pid, 9)
    return (ticks[1] - ticks[0]) / os.sysconf("SC_CLK_TCK") / _WATCHED
