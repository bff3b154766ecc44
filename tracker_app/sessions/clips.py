"""The things that can be played back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from core.errors import InputError
from tracker_app import demo
from tracker_app.exports.arrays import load_track
from tracker_app.options import Options, load_model
from tracker_app.sessions.job import Job
from tracker_app.sessions.playback import Playback
from tracker_app.sources.source import Source
from tracker_app.sources.video import VideoFile

TAKES = (".npz", ".npy")


def play_source(source: Source, options: Options) -> Playback:
    return Playback(Path(source.name).name, options, lambda *_: source)


def play_take(title: str, poses: Path, video: Path, options: Options) -> Playback:
    """Stored poses, over their video if there is one."""
    track = load_track(poses)

    def prepare(playback: Playback, job: Job) -> Source | None:
        playback.take.fill(track)
        if track.frame[0] == 0 and video.is_file():
            with suppress(InputError):  # A recording that was killed at once has no picture yet.
                return VideoFile(video)
        width, height = 1.05 * np.fmax.reduce(track.pixels, axis=(0, 1), initial=0) + 1
        playback.note, playback.size = "This take has no video.", (round(width), round(height))
        return None

    return Playback(title, options, prepare)


def play_demo(options: Options) -> Playback:
    def prepare(playback: Playback, job: Job) -> Source:
        playback.note = "This clip is synthetic. It goes through the same pipeline as real video."
        playback.playhead.looping = True
        job.report("Generating a synthetic clip")
        motion = demo.demo_motion(load_model())

        def pictures() -> Iterator[tuple[float, np.ndarray]]:
            for number, picture in enumerate(demo.film(motion)):
                job.report(job.stage, number / len(motion))
                yield picture

        folder = playback.resources.enter_context(
            TemporaryDirectory(prefix="shadowpose-", ignore_cleanup_errors=True)
        )
        demo.write_clip(pictures(), Path(folder, "demo.mp4"))
        return VideoFile(Path(folder, "demo.mp4"))

    return Playback(
        "Demo (synthetic clip)", replace(demo.OPTIONS, model=options.model, insight=True), prepare
    )
