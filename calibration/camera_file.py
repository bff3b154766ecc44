"""Camera files: ours, in TOML, and OpenCV's."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from calibration import opencv_storage
from calibration.tables import check_keys, read_table, read_text
from core.camera import Lens, Mount, fov_of
from core.errors import InputError

VERSION = 1
SUFFIX = ".toml"
OPENCV_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
_MATRIX = ("cameramatrix", "k", "mtx", "intrinsics", "intrinsicmatrix")
_DISTORTION = ("distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist", "d")
_MOST_MARKS = 1500

Pair = tuple[float, float]


@dataclass(frozen=True)
class Calibration:
    """OpenCV's intrinsics, for pictures of `size` if that is known. `mount` is in true metres."""

    size: tuple[int, int] | None
    focal: Pair
    centre: Pair
    distortion: tuple[float, ...] = ()
    mount: Mount | None = None

    @classmethod
    def of(cls, lens: Lens) -> "Calibration":
        focal = (lens.focal, lens.focal * lens.aspect)
        return cls((lens.width, lens.height), focal, lens.centre, lens.distortion, lens.mount)

    def lens(self, size: tuple[int, int] | None = None, scale: float = 1.0) -> Lens:
        """For pictures of that size, from the same sensor, and a person `scale` times our skeleton's size."""
        own = self.size or size
        assert own is not None
        size, (fx, fy) = size or own, self.focal
        right, down = ((at - (extent - 1) / 2) / fx for at, extent in zip(self.centre, own, strict=True))
        distortion = (*self.distortion, *[0.0] * 12)[:12] if any(self.distortion) else ()
        mount = self.mount and self.mount._replace(height=self.mount.height / scale)
        lens = Lens(*size, fov_of(fx, *own), (round(right, 9), round(down, 9)), fy / fx, distortion, mount)
        central = max(abs(right), abs(down)) * fx / max(own)
        if self.size is None and central > 0.06:
            raise InputError(
                "The camera file states no picture size, and its principal point does not suit "
                f"{size[0]} x {size[1]}. Add image_width and image_height to it."
            )
        if math.isclose(size[0] / size[1], own[0] / own[1], rel_tol=0.01):
            return lens
        if math.isclose(size[1] / size[0], own[0] / own[1], rel_tol=0.01) and not mount and central < 0.02:
            # The camera was turned, we cannot tell which way. Only what is symmetric still holds.
            radial = tuple(k * (i in (0, 1, 4, 5, 6, 7)) for i, k in enumerate(distortion))
            return replace(lens, shift=(0.0, 0.0), aspect=1.0, distortion=radial)
        raise InputError(
            f"The camera file is for pictures of {own[0]} x {own[1]}, and these are {size[0]} x {size[1]}: "
            "another shape, so another part of the sensor. Calibrate in the format that you film in."
        )


def camera_text(calibration: Calibration, remark: str) -> str:
    assert calibration.size is not None
    lines = [f"# {line}" for line in remark.splitlines()] + [f"version = {VERSION}", "", "[lens]"]
    lines += [f"size = {list(calibration.size)}"]
    for key in ("focal", "centre", "distortion"):
        lines += [f"{key} = [{', '.join(f'{value:.9g}' for value in getattr(calibration, key))}]"]
    if mount := calibration.mount:
        lines += ["", "[floor]", f"height = {mount.height:.3f}"]
        lines += [f"tilt = {math.degrees(mount.pitch):.2f}", f"roll = {math.degrees(mount.roll):.2f}"]
    return "\n".join([*lines, ""])


def read_camera(path: Path) -> Calibration:
    lens, floor = _read_opencv(path) if path.suffix.lower() in OPENCV_SUFFIXES else _read_ours(path)

    def values(key: str, counts: tuple[int, ...], low: float, high: float) -> Any:
        found = lens.get(key, []) if key in ("size", "focal", "centre", "distortion") else [floor[key]]
        if len(found) not in counts or not all(type(v) in (int, float) and low <= v <= high for v in found):
            count = " or ".join(map(str, counts))
            raise InputError(
                f"In {path}, the {key} must be {count} numbers from {low:g} to {high:g}. Correct it."
            )
        return tuple(found)

    size = tuple(map(round, values("size", (2,), 32, 1e5))) if "size" in lens else None
    focal = values("focal", (2,), 10, 1e6)
    centre = values("centre", (2,), 1, max(size or (1e5,)))
    if not 0.5 < focal[1] / focal[0] < 2 or (size and not 3 < fov_of(focal[0], *size) < 160):
        raise InputError(f"In {path}, the focal length is not that of a lens, in pixels. Calibrate again.")
    distortion = values("distortion", (0, 4, 5, 8, 12, 14), -1e6, 1e6)
    if any(distortion[12:]):
        raise InputError(f"{path} is for a tilted sensor. Calibrate without CALIB_TILTED_MODEL.")
    mount = None
    if floor:
        pitch, roll = (math.radians(values(key, (1,), -80, 80)[0]) for key in ("tilt", "roll"))
        mount = Mount(values("height", (1,), -10, 100)[0], pitch, roll)
    return Calibration(size, focal, centre, distortion, mount)


def _read_ours(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    table = read_table(path, "camera file", VERSION)
    check_keys(path, table, {"version": int, "lens": dict, "floor": dict}, required=("version", "lens"))
    keys = ("size", "focal", "centre", "distortion")
    check_keys(path, table["lens"], dict.fromkeys(keys, list), required=keys[:3])
    if "floor" in table:
        kinds = dict.fromkeys(("height", "tilt", "roll"), int | float)
        check_keys(path, table["floor"], kinds, required=list(kinds))
    return table["lens"], table.get("floor", {})


def _read_opencv(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Also as ROS and Python's own YAML write it: without the heading, and with plain lists."""
    text = read_text(path, "camera file").strip()
    advice = "It must hold camera_matrix and distortion_coefficients, as OpenCV writes them."
    if sum(map(text.count, ("[", "{", "<", ":", "- "))) > _MOST_MARKS:
        raise InputError(f"{path} holds too much for a camera file. {advice} Leave out the rest.")
    if not opencv_storage.is_whole(text):
        raise InputError(f"{path} is cut short or malformed, so that OpenCV cannot read it either. {advice}")
    if re.search(r'!!binary|\$base64\$|"binary"', text):
        raise InputError(f"{path} holds its numbers in base64. Write it without FILE_STORAGE_BASE64.")
    words: dict[str, list[str]] = {}
    for key, own in opencv_storage.entries(text):
        if words.setdefault(key, own) != own and key in _MATRIX + _DISTORTION:
            raise InputError(f"{path} describes several cameras. Leave only one in it.")
    found = {key: [opencv_storage.number(word) for word in own] for key, own in words.items()}
    model = "".join(words.get("distortionmodel", [])).strip("\"'")
    if words.get("fisheyemodel") in (["1"], ["true"]) or model in ("equidistant", "fisheye"):
        raise InputError(
            f"{path} uses the fisheye model. Calibrate with `shadowpose calibrate lens` instead."
        )
    matrix, distortion = (
        next((found[key] for key in keys if key in found), []) for keys in (_MATRIX, _DISTORTION)
    )
    if len(matrix) != 9 or matrix[6:] != [0, 0, 1] or not distortion:
        raise InputError(f"{path} has no 3 x 3 camera matrix, or no distortion. {advice}")
    lens = {"focal": matrix[0:5:4], "centre": matrix[2:6:3], "distortion": distortion}
    sides = [side for key in ("imagewidth", "imageheight") for side in found.get(key, [])]
    if size := sides or found.get("imagesize") or found.get("cameraresolution"):
        lens["size"] = size
    return lens, {}
