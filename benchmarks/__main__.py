"""Time every feature through each interface that has it, beside MediaPipe Pose and bare decoding.

    python -m benchmarks [--video CLIP] [--peer PEER/bin/python] [--inputs FOLDER] [PART ...]

CLIP is a walk before a still camera, from which ffmpeg makes every size and length; a synthetic one serves if
none is given. PEER is an environment with mediapipe==0.10.21. Run it on Linux, from the repository's root.

The command is timed as a whole process. Python is timed from the call, and the window from opening the input
until the result is there. Each cell also has the process' peak memory. MediaPipe and decoding are timed
without start-up, on at most 300 frames, and scaled to the clip. On a stream, a cell is the share of one core.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import measuring
from benchmarks.tasks import INTERFACES, PARTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all if none is given"
    )
    parser.add_argument("--video", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--inputs", type=Path, help="keep the generated inputs here, for the next run")
    parser.add_argument(
        "--without", choices=INTERFACES, action="append", default=[], help="skip an interface"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = measuring.Bench(arguments.inputs or Path(scratch), Path(scratch), arguments.video)
        bench.command(PARTS["sizes"][0])  # It fills the cache of kernels, even if the command is skipped.
        print("| Task | Command | Python | Window | MediaPipe | Decoding |\n" + "|---" * 6 + "|")
        for task in (task for part in arguments.parts or PARTS for task in PARTS[part]):
            offered = set(task.interfaces) - set(arguments.without)
            cells = [getattr(bench, name)(task) if name in offered else "" for name in INTERFACES]
            cells += [bench.peer(task, arguments.peer), bench.decoding(task)]
            print(f"| {task.name} | {' | '.join(cells)} |", flush=True)


main()
