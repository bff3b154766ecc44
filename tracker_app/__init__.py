"""Shadowpose: a person's 3D skeleton from one camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.body.angles import ANGLES
    from core.body.skeleton import JOINTS
    from core.errors import InputError
    from tracker_app.api import Tracker, track
    from tracker_app.exports import save
    from tracker_app.exports.arrays import load_track
    from tracker_app.exports.vmc import VmcSender
    from tracker_app.gait import analyse_gait, write_report
    from tracker_app.options import load_model
    from tracker_app.results import Track, TrackedPose

__all__ = [
    "ANGLES",
    "JOINTS",
    "InputError",
    "Track",
    "TrackedPose",
    "Tracker",
    "VmcSender",
    "analyse_gait",
    "load_model",
    "load_track",
    "save",
    "track",
    "write_report",
]

_HOMES = {
    "ANGLES": "core.body.angles",
    "JOINTS": "core.body.skeleton",
    "InputError": "core.errors",
    "Track": "tracker_app.results",
    "TrackedPose": "tracker_app.results",
    "Tracker": "tracker_app.api",
    "VmcSender": "tracker_app.exports.vmc",
    "analyse_gait": "tracker_app.gait",
    "load_model": "tracker_app.options",
    "load_track": "tracker_app.exports.arrays",
    "save": "tracker_app.exports",
    "track": "tracker_app.api",
    "write_report": "tracker_app.gait",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `shadowpose --help` waits for neither NumPy nor Numba."""
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
