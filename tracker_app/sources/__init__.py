"""Where frames come from."""

import re
from pathlib import Path

from core.errors import InputError
from tracker_app.options import Options, PathLike
from tracker_app.sources.images import ImageFolder
from tracker_app.sources.live import LiveSource
from tracker_app.sources.source import Source
from tracker_app.sources.video import VideoFile


def open_source(given: PathLike | int, options: Options) -> Source:
    """A video file, a folder of images, a camera's number or a stream's URL. A name that exists wins."""
    name = str(given)
    try:
        if not isinstance(given, int) and name and Path(name).is_dir():
            return ImageFolder(Path(name), options.fps, options.masks)
        if options.fps is not None:
            raise InputError(f"--fps is for a folder of images, and {name} is not one. Leave it out.")
        if not isinstance(given, int) and Path(name).is_file():
            return VideoFile(Path(name))
        if re.fullmatch(r"[0-9]{1,3}", name):
            return LiveSource(int(name))
        if re.match(r"\w{2,}://", name):
            return LiveSource(name)
    except (OSError, ValueError) as cause:
        raise InputError(
            f"Cannot read the input ({getattr(cause, 'strerror', cause)}). Check its name."
        ) from cause
    raise InputError(f"There is no file or folder {name}. Check the path.")
