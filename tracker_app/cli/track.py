from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker_app.cli.shared import INPUT_HELP, with_options

if TYPE_CHECKING:
    from tracker_app.options import Options


@with_options()
def track(
    options: "Options",
    source: Annotated[str, typer.Argument(metavar="INPUT", help=INPUT_HELP)],
    outputs: Annotated[
        list[Path],
        typer.Option("--output", "-o", metavar="OUT", help=".csv, .npz, or .mp4 for an overlay. Repeatable."),
    ],
) -> None:
    """Track the person in INPUT, and write the skeleton to files."""
    from tracker_app.commands import run_track

    run_track(source, outputs, options)
