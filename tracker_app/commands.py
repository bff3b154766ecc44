"""What the commands do, once their arguments are parsed."""

import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from core.files import writing
from core.jit import on_compiling
from tracker_app.exports import export, save
from tracker_app.exports.arrays import saved_track
from tracker_app.exports.journal import Journal
from tracker_app.exports.take import STATUSES, Collector, poses_of
from tracker_app.options import Options, load_model
from tracker_app.pipeline import Pipeline
from tracker_app.results import TrackedPose
from tracker_app.terminal import progress_bars, say

Listener = Callable[[TrackedPose], None]
_say_once = cache(say)  # The demo compiles in two stages.


def run_track(given: str, outputs: Sequence[Path], options: Options, vmc: str | None = None) -> None:
    if take := saved_track(given, options):
        with _sending(vmc, paced=True) as listeners:
            written = save(take, outputs, inputs=[Path(given)])
            for send in listeners:
                for pose in poses_of(take):
                    send(pose)
    else:
        pipeline = Pipeline(given, options)
        with _sending(vmc, paced=not pipeline.source.live) as listeners, ExitStack() as stack:
            if pipeline.source.live and outputs:
                journal = stack.enter_context(Journal(outputs[0], pipeline.model.activities))
                say(f"Should this be cut short, `track` can read the poses so far from {journal.path}.")
                listeners.append(journal.add)
            with _watching(pipeline, listeners) as on_pose:
                written = export(pipeline, outputs, on_pose)
        _sum_up(pipeline)
    if written:
        say(f"Wrote {', '.join(map(str, written))}")


def run_gait(given: str, outputs: Sequence[Path], options: Options, person: int) -> None:
    from tracker_app.gait.files import report_files
    from tracker_app.gait.report import analyse_gait

    if take := saved_track(given, options):
        with report_files(outputs, [Path(given)]) as write:
            write(report := analyse_gait(take, Path(given).name, person=person))
    else:
        pipeline, collector = Pipeline(given, options), Collector()
        source = pipeline.source
        with report_files(outputs, [*source.paths, *options.files()]) as write:
            with _watching(pipeline, [collector.add]) as on_pose:
                export(pipeline, [], on_pose)
            _sum_up(pipeline)
            name = source.name if source.live else Path(given).absolute().name  # The page may be passed on.
            write(report := analyse_gait(collector.finish(), name, options, person))
    for row in report.rows():
        say(f"{row.label}: {row.text}")
    say(f"Wrote {', '.join(map(str, outputs))}")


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
    with on_compiling(_say_once):
        demo.write_clip(demo.film(demo.demo_motion(load_model())), clip)
    say(f"Generated a synthetic clip: {clip}")
    run_track(str(clip), [folder / "demo.csv", folder / "demo-overlay.mp4"], demo.OPTIONS)


@contextmanager
def _sending(vmc: str | None, paced: bool) -> Iterator[list[Listener]]:
    if vmc is None:
        yield []
        return
    from tracker_app.exports.vmc import VmcSender

    with closing(VmcSender(vmc, paced)) as sender:
        yield [sender.send]


@contextmanager
def _watching(pipeline: Pipeline, listeners: Sequence[Listener]) -> Iterator[Listener]:
    """Yields what to call with each pose, which shows progress and lets the user interrupt."""
    source, interrupted = pipeline.source, threading.Event()
    stage = "Live; Ctrl-C ends it" if source.live else "Tracking"
    pipeline.announce = say

    def on_pose(pose: TrackedPose) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        for listener in listeners:
            listener(pose)
        report(stage, source.length and (pose.frame + 1) / source.length)

    # A live source has no end of its own, so there an interruption ends the recording and keeps it.
    with (
        on_compiling(_say_once),
        _on_signal(pipeline.stop if source.live else interrupted.set),
        progress_bars() as report,
    ):
        yield on_pose


def _sum_up(pipeline: Pipeline) -> None:
    statuses = pipeline.statuses
    for notice in sorted(pipeline.source.notices):
        say(notice)
    say(f"Silhouettes: {pipeline.silhouette_method}.")
    counts = ", ".join(f"{statuses[status]} {status}" for status in STATUSES)
    say(f"{statuses.total()} frames: {counts}.")
    if statuses["unsure"] > statuses["tracking"]:
        say("Most poses are unsure. Tracking needs a clear outline, and a motion that the model knows.")
    if assumptions := pipeline.options.assumptions():
        say(assumptions)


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
