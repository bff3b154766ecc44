"""Seconds to export an hour of poses. Run it from the repository's root: python -m benchmarks.exports"""

import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from tests.takes import true_poses
from tests.walks import Gait
from tracker_app import Track, analyse_gait, save, write_report
from tracker_app.exports import FORMATS

FRAMES = 3600 * 30


def main():
    strides = Track.of(true_poses(Gait(cadence=120).motion(seconds=10, treadmill=True)))
    repeated = Track(*(values[np.arange(FRAMES) % len(strides)] for values in vars(strides).values()))
    hour = replace(repeated, frame=np.arange(FRAMES), time=np.arange(FRAMES) / 30)
    with tempfile.TemporaryDirectory() as folder:
        for suffix in [*(suffix for suffix in FORMATS if suffix != ".mp4"), ".html"]:
            path, start = Path(folder, f"hour{suffix}"), perf_counter()
            if suffix in FORMATS:
                save(hour, path)
            else:
                write_report(analyse_gait(hour), path)
            print(f"{suffix:6}{perf_counter() - start:6.1f} s{path.stat().st_size / 1e6:7.1f} MB", flush=True)


if __name__ == "__main__":
    main()
