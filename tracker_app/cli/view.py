from typing import TYPE_CHECKING, Annotated

import typer

from tracker_app.cli.shared import INPUT_HELP, with_options

if TYPE_CHECKING:
    from tracker_app.options import Options


@with_options()
def view(
    options: "Options",
    source: Annotated[str | None, typer.Argument(metavar="[INPUT]", help=INPUT_HELP)] = None,
    vmc: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Send the pose on show over VMC.")
    ] = None,
) -> None:
    """Open the window on INPUT, a saved take or a model. Without INPUT, it shows a start page."""
    from tracker_app.gui import show

    show(source, options, vmc=vmc)
