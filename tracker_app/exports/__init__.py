"""Writing poses to files, as they are tracked or from a stored take."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from core.errors import InputError
from tracker_app.exports.outputs import FORMATS, Outputs, as_paths
from tracker_app.exports.take import poses_of
from tracker_app.options import Options, PathLike
from tracker_app.pipeline import Pipeline
from tracker_app.results import Track, TrackedPose
from tracker_app.sources import open_source
from tracker_app.sources.frame import Frame

__all__ = ["FORMATS", "export", "save"]

_SAME_TIME = 6e-4  # Seconds. Some containers keep whole milliseconds.


def export(
    pipeline: Pipeline, outputs: Sequence[Path], on_pose: Callable[[TrackedPose], object] = lambda pose: None
) -> list[Path]:
    """Run the pipeline into every output, and return where they went. No file changes unless all went well.

    A run that was stopped early is kept too, but never in the place of an existing file.
    """
    with Outputs(outputs, [*pipeline.source.paths, *pipeline.options.files()]) as files:
        with closing(pipeline.results(files.needs_frames)) as results:
            for pose, frame in results:
                files.add(pose, frame)
                on_pose(pose)
        pipeline.require_somebody()
        return files.commit(keep_existing=pipeline.stopped)


def save(
    take: Track | Iterable[TrackedPose],
    outputs: PathLike | Sequence[PathLike],
    frames: Iterable[Frame] | PathLike | None = None,
    inputs: Iterable[Path] = (),
) -> list[Path]:
    """Write stored poses, in order of time and person, to each output, and return every file that was made.

    An overlay needs `frames`: the footage that was tracked, or decoded frames on the poses' clock, which may
    begin before the poses do. `inputs` are never replaced.
    """
    numbered = isinstance(frames, str | os.PathLike)  # A folder of images has no clock of its own.
    if isinstance(frames, str | os.PathLike):
        source = open_source(frames, Options())
        frames, inputs = source.frames(), [*inputs, *source.paths]
    pictures, frame, number = iter(frames or ()), None, -1
    with Outputs(as_paths(outputs), inputs) as files:
        for pose in poses_of(take) if isinstance(take, Track) else take:
            while files.needs_frames and (
                frame is None or (number < pose.frame if numbered else frame.time < pose.time - _SAME_TIME)
            ):
                frame, number = next(pictures, None), number + 1
                if frame is None:
                    raise InputError(
                        f"An overlay needs the video, and there is no picture for {pose.time:.2f} s. "
                        "Track the video to .mp4 instead, or choose another format."
                    )
            files.add(pose, frame)
        return files.commit()
