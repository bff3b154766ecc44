import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import InputError
from tracker_app.cli.shared import INPUT_HELP, with_options

if TYPE_CHECKING:
    from tracker_app.options import Options

_OUTPUT_HELP = (
    ".csv, .npz, .bvh, .glb, .trc, .mot, or .mp4 for an overlay. Repeatable. For several inputs, one folder."
)


@with_options()
def track(
    options: "Options",
    sources: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help=f"{INPUT_HELP} Or a saved .npz, to convert.")
    ],
    outputs: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="OUT", help=_OUTPUT_HELP)
    ] = None,
    vmc: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Send the pose to an avatar, in the VMC protocol.")
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format", metavar="SUFFIX", help="What to put in a folder; csv if not given. Repeatable."
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Inputs at a time; one for two cores if not given.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Track the inputs on this Dask cluster.")
    ] = None,
) -> None:
    """Track the person in each INPUT, and write the skeleton to files."""
    outputs = outputs or []
    if not outputs and vmc is None:
        raise InputError("Say where the poses should go, with -o OUT or --vmc HOST:PORT.")
    to_files = all(path.suffix and not os.path.isdir(path) for path in outputs)  # noqa: PTH112
    if len(sources) == 1 and to_files and not formats and scheduler is None:
        from tracker_app.commands import run_track

        run_track(sources[0], outputs, options, vmc)
        return
    if len(outputs) != 1 or vmc is not None:
        raise InputError("Give one input with files such as -o take.csv, or else one -o FOLDER and no --vmc.")
    from tracker_app.batch import run_batch

    run_batch(sources, outputs[0], formats or ["csv"], options, jobs, scheduler)
