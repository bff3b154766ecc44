"""The options of every command that tracks."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

INPUT_HELP = "A video file, a folder of numbered images, a camera's number or a stream's URL."

# Fields of Options: the type, the name of the value, and the help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "masks": (bool, None, "The frames are silhouettes already, white on black."),
    "causal": (bool, None, "No look-ahead, as for a camera. Files are otherwise smoothed."),
    "fov": (float, "DEG", "Field of view across the longer side; 65 if not given."),
    "height": (float, "M", "The person's stature; 1.70 if not given."),
    "fps": (float, "N", "The frame rate of a folder of images; 30 if not given."),
    "duration": (float, "S", "Stop after this many seconds of input."),
    "background": (Path, "IMAGE", "A picture of the empty scene."),
    "segmenter": (Path, "FILE", "The segmentation network, which is otherwise fetched once if it is needed."),
    "silhouettes": (str, "HOW", "By a background or by the network; auto if not given."),
    "people": (int, "N", "Track up to this many people; 1 if not given."),
    "camera": (Path, "FILE", "A calibration, made by `calibrate` or by OpenCV."),
    "model": (Path, "FILE", "A motion model made by `train`."),
    "method": (str, "NAME", "How poses are inferred: dplsa (the default), mnds, gpmkdr or ncca."),
}


def with_options(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Spread a command's `options` parameter into one option for each field, but for those left out."""
    spread = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(f"--{name}", metavar=value, help=text)],
        )
        for name, (kind, value, text) in _OPTIONS.items()
        if name not in left_out
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            from tracker_app.options import Options

            given = {option.name: arguments.pop(option.name) for option in spread}
            command(options=Options(**{k: v for k, v in given.items() if v is not None}), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        run.__annotations__ = {p.name: p.annotation for p in own + spread}
        vars(run)["__signature__"] = inspect.Signature(own + spread)
        return run

    return decorate
