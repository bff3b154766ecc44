"""Time each stage of the pipeline on one video, beside MediaPipe Pose in the same run.

    python benchmarks/stages.py VIDEO [--peer PEER/bin/python]

PEER is an environment with mediapipe==0.10.21. Times are medians over runs of the mean for one frame, and
from "features" on, MediaPipe's too, count only frames with a person in them.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from core.tracking.sighting import Sighting, sight
from core.tracking.tracker import PoseTracker
from tracker_app.options import Options, load_model
from tracker_app.pipeline import serial_libraries
from tracker_app.silhouette_choice import SAMPLES
from tracker_app.sources import open_source
from tracker_app.sources.frame import WORKING_SIZE, shrunk
from tracker_app.stages import Spotter

RUNS = 7
PEER = """
import sys, time, cv2, mediapipe
capture, pose, times = cv2.VideoCapture(sys.argv[1]), mediapipe.solutions.pose.Pose(), []
while (frame := capture.read()[1]) is not None:
    frame, start = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), time.perf_counter()
    if pose.process(frame).pose_landmarks:
        times.append(time.perf_counter() - start)
print(sum(times[1:]) / len(times[1:]))
"""


def timed(name: str, frames: int, work: Callable[[], Any]) -> tuple[Any, float]:
    seconds = []
    for _ in range(RUNS + 1):  # The first one loads the kernels.
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    each = statistics.median(seconds[1:]) / frames
    print(f"{name:24}{1000 * each:8.3f} ms")
    return result, each


def follow(tracker: PoseTracker, sightings: list[Sighting]) -> None:
    for sighting in sightings:
        tracker.update(sighting.time, sighting)
    tracker.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video")
    parser.add_argument("--peer")
    args = parser.parse_args()
    source, model = open_source(args.video, Options()), load_model()
    size = shrunk(next(source.frames()).size, WORKING_SIZE)
    pictures = [(frame.time, frame.picture(size)) for frame in source.frames()]
    samples = list(source.samples(SAMPLES))

    def silhouettes() -> list:
        extract = Spotter(samples[0], Options(), lambda _: samples).extract
        views = [(moment, extract(moment, picture)) for moment, picture in pictures]
        return [(moment, view.people[0].silhouette) for moment, view in views if view.people]

    timed(
        "decoding and scaling", len(pictures), lambda: [len(frame.picture(size)) for frame in source.frames()]
    )
    people, _ = timed("silhouette", len(pictures), silhouettes)
    sightings, features = timed("features", len(people), lambda: [sight(*seen, model) for seen in people])
    steps = {}
    for name, causal in (("causal", True), ("smoothed", False)):
        work = partial(follow, PoseTracker(model, causal), sightings)
        _, steps[name] = timed(f"tracker, {name}", len(people), work)
    if args.peer:
        call = [args.peer, "-c", PEER, args.video]
        peer = statistics.median(
            float(subprocess.run(call, capture_output=True, check=True).stdout) for _ in range(3)
        )
        print(f"{'MediaPipe Pose, full':24}{1000 * peer:8.3f} ms")
        for name, step in steps.items():
            print(f"features plus tracker, {name}: 1/{peer / (features + step):.0f} of MediaPipe")


if __name__ == "__main__":
    with serial_libraries():
        main()
