"""Writing a run to files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from core.errors import InputError
from core.files import Replacement, refuse_overwriting, writing
from tracker_app.exports.arrays import NpzWriter
from tracker_app.exports.csv_table import CsvWriter
from tracker_app.exports.video import OverlayWriter
from tracker_app.exports.writer import Writer
from tracker_app.pipeline import Pipeline

WRITERS: dict[str, type[Writer]] = {".csv": CsvWriter, ".npz": NpzWriter, ".mp4": OverlayWriter}


def export(
    pipeline: Pipeline, outputs: Sequence[Path], on_pose: Callable[[int], None] = lambda count: None
) -> list[Path]:
    """Run the pipeline into every output, and return where they went. No file changes unless all went well.

    A run that was stopped early is kept too, but never in the place of an existing file.
    """
    refuse_overwriting(outputs, [*pipeline.source.paths, *pipeline.options.files()])
    for path in outputs:
        if path.suffix.lower() not in WRITERS:
            raise InputError(
                f"Cannot tell which format {path} should be. End it in one of {', '.join(WRITERS)}."
            )
    with ExitStack() as replacements:
        files = [replacements.enter_context(Replacement(path)) for path in dict.fromkeys(outputs)]
        with ExitStack() as stack:
            writers = {file.path: stack.enter_context(_writer(file)) for file in files}
            needs_frames = any(writer.needs_frames for writer in writers.values())
            for pose, frame in stack.enter_context(closing(pipeline.results(needs_frames))):
                for path, writer in writers.items():
                    with writing(path):
                        writer.add(pose, frame)
                on_pose(pose.frame + 1)
            pipeline.require_somebody()
        return [file.commit(keep_existing=pipeline.stopped) for file in files]


@contextmanager
def _writer(output: Replacement) -> Iterator[Writer]:
    writer = WRITERS[output.path.suffix.lower()](output.file)
    try:
        yield writer
    except BaseException:
        with suppress(Exception):  # The first failure is the one to report.
            writer.finish()
        raise
    with writing(output.path):
        writer.finish()
        output.file.flush()
