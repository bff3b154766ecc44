"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import sys

import typer

from core.errors import InputError
from tracker_app.cli.calibrate import calibrate
from tracker_app.cli.demo import demo
from tracker_app.cli.gait import gait
from tracker_app.cli.study import study
from tracker_app.cli.track import track
from tracker_app.cli.train import train
from tracker_app.cli.view import view
from tracker_app.interrupts import interruptible

app = typer.Typer(
    help="Track a person's 3D skeleton from one camera.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (track, gait, view, demo, train):
    app.command()(command)
app.add_typer(calibrate, name="calibrate")
app.add_typer(study, name="study")


def main() -> None:
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle BLAS threads otherwise spin for a while.
    gc.set_threshold(100_000)  # Or Python would search all that is imported, time and again.
    try:
        with interruptible():
            app()
    except InputError as error:
        print(f"shadowpose: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Or it would search them all once more on the way out.
