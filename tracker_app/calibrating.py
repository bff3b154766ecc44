"""From footage to a camera file, for the command line and the window.

Each function returns a report. To cancel, raise an exception in `progress`: no file then changes.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from calibration.board import SQUARES, BoardFinder, View, board_picture
from calibration.camera_file import SUFFIX, Calibration, camera_text
from calibration.floor import Seen, fit_floor
from calibration.lens import fit_lens, is_new
from core.body.skeleton import STATURE
from core.camera import Lens, Mount
from core.errors import InputError
from core.files import Replacement, refuse_overwriting, writing
from tracker_app.options import Options, PathLike
from tracker_app.pipeline import serial_libraries
from tracker_app.sources import open_source
from tracker_app.sources.frame import Frame, Size, shrunk
from tracker_app.sources.source import Source
from tracker_app.stages import Spotter

LIVE_SECONDS, LONGEST = 20.0, 60.0
_TRIES = 60  # Frames in which to look for the board.
_LARGEST = 1600  # Pixels on the longer side. More makes the search slow, and the corners no truer.
_GOOD_SD = 1.5  # Degrees.

Progress = Callable[[str, float | None], None]  # The stage, and how much of it is done.


def save_board(output: Path) -> str:
    _check_name(output, ".png", "The board's")
    with Replacement(output) as replacement:
        _commit(replacement, cv2.imencode(".png", board_picture())[1].tobytes())
    return f"Wrote {output}. Print it at any size but unstretched, and fix it to something flat."


def calibrate_lens(
    given: PathLike | int,
    output: Path,
    progress: Progress,
    squares: tuple[int, int] = SQUARES,
    duration: float | None = None,
) -> str:
    """From a board in a video, a folder of images or, for `duration` seconds, a camera."""
    _check_name(output, SUFFIX, "A camera file's")
    if not all(4 <= count <= 22 for count in squares):
        raise InputError("--squares must be from 4 to 22 each way, such as 10x7.")
    with Replacement(output) as replacement:
        source = open_source(given, Options(duration=duration))
        refuse_overwriting([output], source.paths)
        views, size = _board_views(source, BoardFinder(squares), duration, progress)
        progress("Fitting the lens", None)
        fit = fit_lens(views, size)
        lens = fit.calibration.lens()
        report = (
            f"The focal length is {lens.focal:.1f} +- {lens.focal * fit.focal_sd:.1f} pixels at "
            f"{lens.width} x {lens.height}: a field of view of {lens.fov:.1f} degrees.\n"
            f"The reprojection error is {fit.error:.2f} pixels, over {len(fit.errors)} views."
        )
        _commit(replacement, camera_text(fit.calibration, report).encode())
    return f"{report}\nWrote {output}"


def calibrate_floor(given: PathLike | int, output: Path, progress: Progress, options: Options) -> str:
    """From a walking person. The lens is that of `options`, whose camera file may also be the output."""
    _check_name(output, SUFFIX, "A camera file's")
    model = options.motion_model()
    with Replacement(output) as replacement, serial_libraries():
        source = open_source(given, options)
        refuse_overwriting([output], [*source.paths, *replace(options, camera=None).files()])
        seen, lens = _walk(source, options, progress)
        fit = fit_floor(seen, model, lambda done: progress("Fitting the floor", done))
        mount = fit.mount._replace(height=fit.mount.height * options.stature / STATURE)
        report = _floor_report(mount, math.degrees(fit.pitch_sd), options)
        _commit(replacement, camera_text(Calibration.of(replace(lens, mount=mount)), report).encode())
    return "\n".join([*sorted(source.notices), report, f"Wrote {output}"])


def _frames(
    source: Source, seconds: float | None, stage: str, progress: Progress
) -> Iterator[tuple[Frame, float]]:
    """The frames of the first seconds, each with the share of them that is done."""
    if seconds is None:
        seconds = LIVE_SECONDS if source.live else math.inf if source.length else LONGEST
    with closing(source.frames()) as frames:
        for number, frame in enumerate(frames):
            if frame.time >= seconds:
                return
            done = max(frame.time / seconds, number / (source.length or math.inf))
            progress(stage, min(done, 1))
            yield frame, done


def _board_views(
    source: Source, find: BoardFinder, seconds: float | None, progress: Progress
) -> tuple[list[View], Size]:
    views: list[View] = []
    size, tried = None, -1
    for frame, done in _frames(source, seconds, "Finding the board", progress):
        if frame.size != (size := size or frame.size):
            raise InputError(f"The pictures of {source.name} differ in size. Use one format only.")
        small = shrunk(size, _LARGEST)
        if tried < (tried := int(done * _TRIES)) and (view := find(frame.grey(small).copy())):
            pixels = (view.pixels + 0.5) * np.divide(size, small) - 0.5
            if is_new(view := View(view.corners, pixels.astype(np.float32)), views, size):
                views.append(view)
    return views, size or (0, 0)


def _walk(source: Source, options: Options, progress: Progress) -> tuple[Seen, Lens]:
    spot, seen = None, []
    seconds = options.duration if source.live else min(options.duration or LONGEST, LONGEST)
    for frame, _ in _frames(source, seconds, "Finding the person", progress):
        spot = spot or Spotter(frame, options, source.samples, lambda notice: progress(notice, None))
        main = spot(frame).people.get(0)
        seen.append((frame.time, main.silhouette if main else None))
    if spot is None:
        raise InputError(f"No picture came from {source.name}. Check it.")
    if 2 * sum(each.camera_moves for _, each in seen if each) > sum(1 for _, each in seen if each):
        raise InputError(f"The camera moves in {source.name}, so it has no one tilt. Put it on a stand.")
    return seen, spot.lens


def _floor_report(mount: Mount, tilt_sd: float, options: Options) -> str:
    tilt = (
        f"{abs(math.degrees(mount.pitch)):.1f} +- {tilt_sd:.1f} degrees {'down' if mount.pitch > 0 else 'up'}"
    )
    roll = f"{abs(math.degrees(mount.roll)):.1f} degrees {'anticlockwise' if mount.roll > 0 else 'clockwise'}"
    lines = [f"The camera is {mount.height:.2f} m above the floor, tilted {tilt} and rolled {roll}."]
    if tilt_sd > _GOOD_SD:
        lines.append("A longer walk, toward the camera and back, would tell the tilt better.")
    return "\n".join([*lines, options.assumptions()]).strip()


def _check_name(output: Path, suffix: str, whose: str) -> None:
    if output.suffix.lower() != suffix:
        raise InputError(f"{whose} name must end in {suffix}, and {output} does not.")


def _commit(replacement: Replacement, data: bytes) -> None:
    with writing(replacement.path):
        replacement.file.write(data)
    replacement.commit()
