"""What a user may say about a clip, whichever way it comes in."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assets import SHIPPED_MODEL
from calibration.camera_file import Calibration, read_camera
from core.body.skeleton import STATURE
from core.camera import DEFAULT_FOV, Lens
from core.errors import InputError
from core.methods import DEFAULT_METHOD, METHODS
from core.tracking.flips import Flip
from core.tracking.model_file import read_model
from core.tracking.motion_model import MotionModel
from core.vision.people import MOST_PEOPLE
from tracker_app.choices import check_choice
from tracker_app.inference import inference_for

PathLike = str | os.PathLike[str]

_RANGES = {
    "fov": (5, 150, "degrees"),
    "height": (0.5, 2.6, "metres"),
    "fps": (1, 1000, "frames a second"),
    "duration": (0.001, 1e7, "seconds"),
    "people": (1, MOST_PEOPLE, "people"),
}
_SILHOUETTES = ("auto", "background", "network")


def load_model(path: PathLike | None = None) -> MotionModel:
    """The model in a file made by `shadowpose train`, or the shipped one."""
    return read_model(SHIPPED_MODEL if path is None else Path(path))


@dataclass(frozen=True)
class Options:
    """As the options of `shadowpose track`. None is the default of each."""

    masks: bool = False
    causal: bool = False
    fov: float | None = None
    height: float | None = None
    fps: float | None = None
    duration: float | None = None
    background: PathLike | None = None
    segmenter: PathLike | None = None
    silhouettes: str = "auto"
    people: int = 1
    pick: tuple[float, float, float] | None = None  # Person 0 is whoever is at this pixel u, v at this time.
    camera: PathLike | None = None
    model: MotionModel | PathLike | None = None
    method: str = DEFAULT_METHOD
    flips: Sequence[Flip] = ()
    insight: bool = False  # Whether poses carry their `insight`, which takes a little time.

    def __post_init__(self) -> None:
        for name, (low, high, unit) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"--{name} is {value:g}, but it must be from {low:g} to {high:g} {unit}.")
        if self.masks and self.background is not None:
            raise InputError("Masks have no background. Leave out either --masks or --background.")
        if self.camera is not None and self.fov is not None:
            raise InputError("A camera file holds the field of view. Leave out either --camera or --fov.")
        check_choice("silhouettes", self.silhouettes, _SILHOUETTES)
        check_choice("method", self.method, METHODS)

    @cached_property
    def calibration(self) -> Calibration | None:
        return None if self.camera is None else read_camera(Path(self.camera))

    def lens(self, size: tuple[int, int]) -> Lens:
        """Of the full, upright frame."""
        if self.calibration:
            return self.calibration.lens(size, self.stature / STATURE)
        return Lens(*size, self.fov or DEFAULT_FOV)

    def assumptions(self) -> str:
        assumed = [f"a stature of {STATURE:.2f} m (--height)"] * (self.height is None)
        if self.fov is None and self.camera is None:
            assumed.append(f"a field of view of {DEFAULT_FOV:g} degrees (--fov or --camera)")
        return f"Distances assume {' and '.join(assumed)}." if assumed else ""

    @property
    def stature(self) -> float:
        return self.height or STATURE

    def motion_model(self) -> MotionModel:
        model = self.model if isinstance(self.model, MotionModel) else load_model(self.model)
        inference_for(model, self.method)  # One that lacks the method is refused before any work is done.
        return model

    def files(self) -> list[Path]:
        given = (self.background, self.segmenter, self.camera, self.model)
        return [Path(path) for path in given if isinstance(path, str | os.PathLike)]
