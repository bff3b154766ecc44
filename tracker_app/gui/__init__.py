"""The window. Importing this package does not import Qt; `show` does."""

from core.errors import InputError
from tracker_app.gui.display import obstacle
from tracker_app.options import Options


def show(given: str | None, options: Options, start_demo: bool = False, vmc: str | None = None) -> None:
    if reason := obstacle():
        raise InputError(f"{reason} `shadowpose track` works without a window.")
    from tracker_app.gui.application import run

    run(given, options, start_demo, vmc)
