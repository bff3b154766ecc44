"""Shadowpose: a person's 3D skeleton from one camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.body.angles import ANGLES
    from core.body.skeleton import JOINTS
    from core.errors import InputError
    from tracker_app.api import Tracker, track
    from tracker_app.options import load_model
    from tracker_app.results import Track, TrackedPose

__all__ = ["ANGLES", "JOINTS", "InputError", "Track", "TrackedPose", "Tracker", "load_model", "track"]

_MODULES = ("core.errors", "core.body.skeleton", "core.body.angles", "tracker_app.api")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `shadowpose --help` waits for neither NumPy nor Numba."""
    if name in __all__:
        return next(getattr(module, name) for module in map(import_module, _MODULES) if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
