from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker_app.cli.shared import INPUT_HELP, with_options

if TYPE_CHECKING:
    from tracker_app.options import Options


@with_options()
def gait(
    options: "Options",
    source: Annotated[str, typer.Argument(metavar="INPUT", help=f"{INPUT_HELP} Or a saved .npz.")],
    outputs: Annotated[
        list[Path], typer.Option("--output", "-o", metavar="OUT", help=".html or .json. Repeatable.")
    ],
    person: Annotated[int, typer.Option(metavar="N", help="Whom to report on, with several people.")] = 0,
) -> None:
    """Report on the gait, or the exercise, in INPUT."""
    from tracker_app.commands import run_gait

    run_gait(source, outputs, options, person)
