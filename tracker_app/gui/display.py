"""Whether a window can open. Where it cannot, Qt aborts the process, so another process tries first."""

import os
import re
import subprocess
import sys
from functools import cache

_PROBE = """
import ctypes, os, sys
from PySide6 import QtCore, QtGui

def listen(kind, context, message):
    if kind == QtCore.QtMsgType.QtFatalMsg:
        plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
        try:
            ctypes.CDLL(plugins + "/platforms/libqxcb.so")
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        os._exit(1)

QtCore.qInstallMessageHandler(listen)
QtGui.QGuiApplication([])
os._exit(0)
"""
_PATIENCE = 15


@cache
def obstacle() -> str | None:
    """Why no window can open, if none can."""
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(name, ""):  # OpenCV's other wheel points these at a Qt of its own.
            del os.environ[name]
    if sys.platform != "linux":
        return None
    asked = [
        f"{name}={os.environ[name]}"
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        if os.getenv(name)
    ]
    if not asked:
        return "There is no display. Run this on a desktop, or connect with `ssh -X`."
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        complaint = ""
    else:
        if probe.returncode == 0:
            return None
        complaint = probe.stderr
    if missing := re.search(r"(lib[\w+-]+)\.so\.(\d+): ", complaint):
        stem, version = missing.groups()
        package = f"{stem.lower()}{'-' * stem[-1].isdigit()}{version}"
        return (
            f"The window needs the system library {stem}.so.{version}. "
            f"Install it; on Debian and Ubuntu, with `sudo apt install {package}`."
        )
    return f"The display does not answer ({', '.join(asked)}). Correct that, or connect again with `ssh -X`."
