"""What the commands do, once their arguments are parsed."""

import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.files import writing
from core.jit import on_compiling
from tracker_app.exports import export
from tracker_app.options import Options, load_model
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.terminal import progress_bars, say


def run_track(given: str, outputs: Sequence[Path], options: Options) -> None:
    pipeline = Pipeline(given, options)
    source, statuses = pipeline.source, pipeline.statuses
    stage = "Recording; Ctrl-C ends it" if source.live else "Tracking"
    interrupted = threading.Event()

    def on_pose(pose: TrackedPose) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        report(stage, source.length and (pose.frame + 1) / source.length)

    # A live source has no end of its own, so there an interruption ends the recording and keeps it.
    with (
        on_compiling(say),
        _on_signal(pipeline.stop if source.live else interrupted.set),
        progress_bars() as report,
    ):
        written = export(pipeline, outputs, on_pose)
    for notice in sorted(source.notices):
        say(notice)
    counts = ", ".join(f"{statuses[status]} {status}" for status in ("tracking", "unsure", "absent"))
    say(f"{statuses.total()} frames: {counts}.")
    if statuses["unsure"] > statuses["tracking"]:
        say(
            "Most poses are unsure. Tracking needs a still camera, the whole body in view, "
            "and a motion that the model knows."
        )
    assumed = [f"a stature of {options.stature:.2f} m (--height)"] * (options.height is None)
    assumed += [f"a field of view of {options.field_of_view:g} degrees (--fov)"] * (options.fov is None)
    if assumed:
        say(f"Distances assume {' and '.join(assumed)}.")
    say(f"Wrote {', '.join(map(str, written))}")


def run_demo(folder: Path | None) -> None:
    from tracker_app import demo, gui

    if folder is None:
        if (obstacle := gui.obstacle()) is None:
            gui.show(None, Options(), start_demo=True)
            return
        say(f"{obstacle} Writing the demo to files instead.")
        folder = Path(tempfile.mkdtemp(prefix="shadowpose-demo-"))
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    clip = folder / "demo.mp4"
    with on_compiling(say):
        demo.write_clip(demo.film(demo.demo_motion(load_model())), clip)
    say(f"Generated a synthetic clip: {clip}")
    run_track(str(clip), [folder / "demo.csv", folder / "demo-overlay.mp4"], demo.OPTIONS)


@contextmanager
def _on_signal(action: Callable[[], None]) -> Iterator[None]:
    """Take the first Ctrl-C or SIGTERM calmly: an exception raised inside Numba's loader would be lost."""

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        restore()
        action()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        restore()
