"""Does one task from Python or through the window, and prints the seconds that it took."""

import json
import os
import sys
import time
import warnings
from functools import partial
from pathlib import Path


def from_python(job: str, given: str, output: Path, options: dict) -> float:
    import tracker_app
    from tracker_app import load_track, save, track

    warnings.simplefilter("ignore")
    start = time.perf_counter()
    take = load_track(given) if given.endswith(".npz") else track(given, **options)
    if job == "gait":
        tracker_app.write_report(tracker_app.analyse_gait(take), output)
    else:
        save(take, output, given if output.suffix == ".mp4" else None)
    return time.perf_counter() - start


def through_window(job: str, given: str, output: Path, options: dict) -> float:
    """As the menus do it, without the dialogs that ask for names."""
    if not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from benchmarks.window import pause, until
    from tracker_app.gui.application import start
    from tracker_app.gui.dialogs.progress import run_job
    from tracker_app.options import Options
    from tracker_app.sessions.analysis import Analysis

    window = start(given if job == "stream" else None, Options(**options))
    pause(3600 if job == "stream" else 0.3)
    studio, began = window.studio, time.perf_counter()
    if job in ("train", "floor", "lens"):
        from tracker_app import calibrating, training

        fitting = {
            "train": partial(training.train_to_file, [Path(given)], output),
            "floor": partial(calibrating.calibrate_floor, given, output, options=studio.options),
            "lens": partial(calibrating.calibrate_lens, given, output),
        }[job]
        run_job(window, job, lambda running: fitting(running.report))
        return time.perf_counter() - began
    window.flows.open(Path(given))
    until(lambda: not studio.playback.cancellable, 3600)
    if job == "gait":
        analysis = Analysis()
        until(lambda: not isinstance(analysis.of(studio.playback), str))
    else:
        run_job(window, job, partial(studio.export, [output]))
    return time.perf_counter() - began


if __name__ == "__main__":
    interface, job, given, output, options = json.loads(sys.argv[1])
    drive = from_python if interface == "python" else through_window
    print(drive(job, given, Path(output), options), flush=True)
    os._exit(0)  # The window's threads may still be reading ahead.
