"""The window. Importing this package does not import Qt; `show` does."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from core.errors import InputError
from tracker_app.options import Options


def obstacle() -> str | None:
    """Why no window can open, if none can. Qt itself would abort the process."""
    if (
        sys.platform != "linux"
        or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb"
        or os.environ.get("WAYLAND_DISPLAY")
    ):
        return None
    if not os.environ.get("DISPLAY"):
        return "There is no display."
    spec = find_spec("PySide6")
    plugin = Path(spec.origin or "" if spec else "").parent / "Qt/plugins/platforms/libqxcb.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        library = str(error).partition(":")[0]
        return f"The window needs the system library {library}. Install it; the README names the packages."
    return None


def show(given: str | None, options: Options, start_demo: bool = False) -> None:
    if reason := obstacle():
        raise InputError(f"{reason} `shadowpose track` works without a window.")
    from tracker_app.gui.window import run_window
    from tracker_app.pipeline import Pipeline

    run_window(options, None if given is None else Pipeline(given, options), start_demo)
