from pathlib import Path
from typing import Annotated

import typer


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file, ending in .npz.")
    ],
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="MOCAP...", help="BVH or AMC takes, or one .toml recipe.")
    ] = None,
    mocap: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where a recipe's takes are, if not beside it.")
    ] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Which joint is which, if their names are not recognised."),
    ] = None,
    extend: Annotated[
        bool, typer.Option("--extend", help="Add the motion to the shipped repertoire, or to --model.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The model that --extend adds to; with no takes, that --method does."
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Learn mnds, gpmkdr or ncca too, beside dplsa. May be repeated."),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="learned (the default), the thesis' ten moments, or hog."),
    ] = None,
) -> None:
    """Learn a motion model from motion capture."""
    from core.jit import on_compiling
    from tracker_app.terminal import progress_bars, say
    from tracker_app.training import train_to_file

    with on_compiling(say), progress_bars() as progress:
        report = train_to_file(
            inputs or [], output, progress, mocap, mapping, extend, model, method or [], features
        )
    say(report)
