"""The command line. Each command imports what it needs, so that `--help` is instant."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from core.errors import InputError

app = typer.Typer(
    help="Track a person's 3D skeleton from one camera.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_INPUT_HELP = "A video file, a folder of numbered images, a camera's number or a stream's URL."
Masks = Annotated[bool, typer.Option("--masks", help="The frames are silhouettes already, white on black.")]
Causal = Annotated[
    bool, typer.Option("--causal", help="No look-ahead, as for a camera. Files are otherwise smoothed.")
]
Fov = Annotated[
    float | None, typer.Option(metavar="DEG", help="Field of view across the longer side; 65 if not given.")
]
Height = Annotated[float | None, typer.Option(metavar="M", help="The person's stature; 1.70 if not given.")]
Fps = Annotated[
    float | None, typer.Option(metavar="N", help="The frame rate of a folder of images; 30 if not given.")
]
Duration = Annotated[float | None, typer.Option(metavar="S", help="Stop after this many seconds of input.")]
Background = Annotated[Path | None, typer.Option(metavar="IMAGE", help="A picture of the empty scene.")]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="A motion model made by `train`.")]


@app.command()
def track(
    source: Annotated[str, typer.Argument(metavar="INPUT", help=_INPUT_HELP)],
    outputs: Annotated[
        list[Path],
        typer.Option("--output", "-o", metavar="OUT", help=".csv, .npz, or .mp4 for an overlay. Repeatable."),
    ],
    masks: Masks = False,
    causal: Causal = False,
    fov: Fov = None,
    height: Height = None,
    fps: Fps = None,
    duration: Duration = None,
    background: Background = None,
    model: Model = None,
) -> None:
    """Track the person in INPUT, and write the skeleton to files."""
    from tracker_app.commands import run_track
    from tracker_app.options import Options

    run_track(source, outputs, Options(masks, causal, fov, height, fps, duration, background, model))


@app.command()
def view(
    source: Annotated[str | None, typer.Argument(metavar="[INPUT]", help=_INPUT_HELP)] = None,
    masks: Masks = False,
    causal: Causal = False,
    fov: Fov = None,
    height: Height = None,
    fps: Fps = None,
    duration: Duration = None,
    background: Background = None,
    model: Model = None,
) -> None:
    """Show INPUT in a window, with its skeleton and latent trajectory."""
    from tracker_app.gui import show
    from tracker_app.options import Options

    show(source, Options(masks, causal, fov, height, fps, duration, background, model))


@app.command()
def demo(
    folder: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write the clip and its results here instead."),
    ] = None,
) -> None:
    """Track a synthetic clip in the window; with no display, write it and its results to a folder."""
    from tracker_app.commands import run_demo

    run_demo(folder)


@app.command()
def train(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="MOCAP...", help="BVH or AMC takes, or one .toml recipe.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file, ending in .npz.")
    ],
    mocap: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where a recipe's takes are, if not beside it.")
    ] = None,
) -> None:
    """Learn a motion model from motion capture."""
    from tracker_app.commands import run_train

    run_train(inputs, output, mocap)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, removes partial files.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle BLAS threads otherwise spin for a while.
    try:
        app()
    except InputError as error:
        print(f"shadowpose: {error}", file=sys.stderr)
        sys.exit(2)
