"""Motion-capture readers."""

from pathlib import Path

from calibration.mocap.acclaim import read_amc
from calibration.mocap.bvh import read_bvh
from calibration.mocap.take import Take
from core.errors import InputError


def read_take(path: Path) -> Take:
    reader = {".amc": read_amc, ".bvh": read_bvh}.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path} is not motion capture. Give a .bvh file, or an .amc with its .asf beside it."
        )
    return reader(path)
