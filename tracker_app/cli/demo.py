from pathlib import Path
from typing import Annotated

import typer


def demo(
    folder: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write the clip and its results here instead."),
    ] = None,
) -> None:
    """Track a synthetic clip in the window; with no display, write it and its results to a folder."""
    from tracker_app.commands import run_demo

    run_demo(folder)
