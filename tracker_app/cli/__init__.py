"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import signal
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, removes partial files.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle BLAS threads otherwise spin for a while.
    gc.set_threshold(
        100_000
    )  # Imports make half a million objects, which Python would search time and again.
    try:
        app()
    except InputError as error:
        print(f"shadowpose: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Or it would search them all once more on the way out.
