"""Where a study's data are, and how much of it to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from core.archive import reading
from core.errors import InputError

Size = TypeVar("Size")

_MOCAP = "the CMU Graphics Lab Motion Capture Database, mocap.cs.cmu.edu (AMC files, and each subject's ASF)"
_DIGITS = ("images", "labels")
# Each file's arrays, and their source.
_DATA_SETS = {
    "yale_b.npz": (
        ("images", "subject", "azimuth", "elevation"),
        "the cropped Extended Yale Face Database B",
    ),
    "ncep_air_temperature.npz": (
        ("temperature", "lat", "lon"),
        "air.mon.ltm.nc of NOAA PSL's NCEP/NCAR Reanalysis 1",
    ),
    "optdigits.npz": (_DIGITS, "Optical Recognition of Handwritten Digits, in the UCI repository"),
    "mnist_5k.npz": (_DIGITS, "MNIST (mnist_784 on OpenML)"),
    "usps.npz": (_DIGITS, "the USPS digits (usps on OpenML)"),
}


@dataclass(frozen=True)
class Setting:
    data: Path | None = None
    quick: bool = False

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    @property
    def iterations(self) -> int:
        return self.size(200, 10)

    def take(self, name: str) -> Path:
        return self._find(f"{name}.amc", f"Get it from {_MOCAP}")

    def arrays(self, name: str) -> list[np.ndarray]:
        keys, source = _DATA_SETS[name]
        advice = f"Make it with numpy.savez, with the arrays {', '.join(keys)}, from {source}"
        path = self._find(name, advice)
        with reading(path, "data set", f"{advice}."), np.load(path, allow_pickle=False) as stored:
            return [stored[key].astype(float) for key in keys]

    def _find(self, name: str, advice: str) -> Path:
        if self.data is None or not (found := min(self.data.rglob(name), default=None)):
            raise InputError(f"This study needs {name}. {advice}, and give its folder with --data.")
        return found
