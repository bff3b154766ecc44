import re
from pathlib import Path
from typing import Annotated, Any

import typer

from core.errors import InputError
from tracker_app.cli.shared import INPUT_HELP, with_options

calibrate = typer.Typer(
    help="Measure a camera's lens, and where the floor is, for --camera.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_Input = Annotated[str, typer.Argument(metavar="INPUT", help=INPUT_HELP)]
_Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="The camera file, ending in .toml.")
]


@calibrate.command()
def board(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A picture, ending in .png.")
    ],
) -> None:
    """Write a ChArUco board to print."""
    from tracker_app.calibrating import save_board
    from tracker_app.terminal import say

    say(save_board(output))


@calibrate.command()
def lens(
    given: _Input,
    output: _Output,
    squares: Annotated[
        str,
        typer.Option(metavar="WxH", help="The squares of a ChArUco board. A plain chessboard needs none."),
    ] = "10x7",
    duration: Annotated[
        float | None, typer.Option(metavar="S", help="Use this many seconds; 20 of a camera if not given.")
    ] = None,
) -> None:
    """Measure the lens, from a chessboard or ChArUco board that is moved and tilted before it."""
    from tracker_app.calibrating import calibrate_lens
    from tracker_app.terminal import progress_bars, say

    if not (counts := re.fullmatch(r"\s*(\d{1,3})\s*[xX*,\N{MULTIPLICATION SIGN}]\s*(\d{1,3})\s*", squares)):
        raise InputError(f"--squares is {squares!r}, but it must be like 10x7.")
    with progress_bars() as progress:
        report = calibrate_lens(given, output, progress, (int(counts[1]), int(counts[2])), duration)
    say(report)


@calibrate.command()
@with_options("causal", "people", "method")
def floor(given: _Input, output: _Output, options: Any) -> None:
    """Measure the camera's height, tilt and roll, from a person who walks. Give the lens as --camera."""
    from core.jit import on_compiling
    from tracker_app.calibrating import calibrate_floor
    from tracker_app.terminal import progress_bars, say

    with on_compiling(say), progress_bars() as progress:
        report = calibrate_floor(given, output, progress, options)
    say(report)
