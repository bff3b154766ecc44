"""Folders of numbered images."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path

import cv2
import numpy as np

from core.errors import InputError
from tracker_app.sources.frame import Frame
from tracker_app.sources.source import USUAL_RATE, Source

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def read_image(path: Path, mask: bool = False) -> np.ndarray:
    """BGR pixels (H, W, 3); or a mask of any depth, or in the alpha channel, as booleans (H, W)."""
    try:
        data = np.fromfile(path, np.uint8)  # OpenCV's own reader fails on some Windows paths.
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED if mask else cv2.IMREAD_COLOR) if data.size else None
    if pixels is None:
        raise InputError(f"{path} is not an image, or is damaged. Replace it or remove it.")
    if not mask:
        return pixels
    planes = np.atleast_3d(pixels)
    in_alpha = planes.shape[2] == 4 and planes[..., 3].min() < planes[..., 3].max()
    levels = planes[..., 3] if in_alpha else np.maximum.reduce(cv2.split(pixels)[:3])
    return levels > levels.max() / 2


class ImageFolder(Source):
    def __init__(self, folder: Path, rate: float | None, masks: bool) -> None:
        super().__init__(str(folder))
        images = [path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES and path.is_file()]
        numbered = [path for path in images if re.search(r"\d", path.stem) and not path.name.startswith(".")]
        if not numbered:
            raise InputError(f"{folder} holds no numbered images. Name the frames like 0001.png, 0002.png.")
        self.paths, self.length = sorted(numbered, key=_natural_order), len(numbered)
        self._rate, self._masks = rate or USUAL_RATE, masks
        if rate is None:
            self.notices.add(
                f"Images carry no times, so {USUAL_RATE} frames a second were assumed; see --fps."
            )

    def frames(self) -> Generator[Frame, None, None]:
        return self._read(range(len(self.paths)))

    def samples(self, count: int) -> Iterator[Frame]:
        return self._read(range(0, len(self.paths), -(-len(self.paths) // count)))

    def _read(self, indices: range) -> Generator[Frame, None, None]:
        shape = None
        for index in indices:
            pixels = read_image(self.paths[index], self._masks)
            if pixels.shape != (shape := shape or pixels.shape):
                raise InputError(
                    f"{self.paths[index]} is not the size of the first image. Remove or resize it."
                )
            yield Frame.from_array(index / self._rate, pixels)


def _natural_order(path: Path) -> list[int | str]:
    """So that 2 comes before 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", path.name.lower()))]
