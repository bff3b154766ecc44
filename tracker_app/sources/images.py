"""Folders of numbered images."""

import io
import re
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from core.errors import InputError
from tracker_app.sources.frame import LARGEST, Frame, check_size, mask_levels
from tracker_app.sources.source import USUAL_RATE, Source

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_FORMATS = "bmp_pipe,jpeg_pipe,pbm_pipe,pgm_pipe,png_pipe,ppm_pipe,tiff_pipe,webp_pipe"


def read_image(path: Path, mask: bool = False) -> np.ndarray:
    """BGR pixels (H, W, 3); or a mask of any depth, or in the alpha channel, as booleans (H, W)."""
    try:
        data = np.fromfile(path, np.uint8)  # OpenCV's own reader fails on some Windows paths.
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    flags = cv2.IMREAD_UNCHANGED if mask else cv2.IMREAD_COLOR
    if not _has_usable_header(path, data) or (pixels := cv2.imdecode(data, flags)) is None:
        raise InputError(
            f"{path} is not an image, is damaged, or is over {LARGEST} pixels a side. Replace or remove it."
        )
    if not mask:
        return pixels
    levels = mask_levels(pixels)
    return levels > levels.max() / 2


def _has_usable_header(path: Path, data: np.ndarray) -> bool:
    """OpenCV tells an image's size only after decoding it, and a small file can unpack to gigabytes."""
    limits = {"format_whitelist": _FORMATS, "max_pixels": str(2 * LARGEST**2)}
    try:
        with av.open(io.BytesIO(data.data), "r", options=limits) as container:
            codec = container.streams.video[0].codec_context
            if codec.width:
                check_size(path, codec.width, codec.height)
            return codec.width > 0 or container.format.name == "tiff_pipe"  # FFmpeg knows only some TIFFs.
    except av.FFmpegError:
        return False


class ImageFolder(Source):
    def __init__(self, folder: Path, rate: float | None, masks: bool) -> None:
        super().__init__(str(folder))
        images = [path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES and path.is_file()]
        numbered = [path for path in images if re.search(r"\d", path.stem) and not path.name.startswith(".")]
        if not numbered:
            raise InputError(f"{folder} holds no numbered images. Name the frames like 0001.png, 0002.png.")
        self.paths = _one_series(folder, sorted(numbered, key=_natural_order))
        self.length = len(self.paths)
        if strays := sorted(set(numbered) - set(self.paths)):
            self.notices.add(
                f"Images that are not named like {self.paths[0].name} were left out: "
                f"{strays[0].name}" + f" and {len(strays) - 1} more" * (len(strays) > 1) + "."
            )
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


def _one_series(folder: Path, images: list[Path]) -> list[Path]:
    """Those that are named alike but for their numbers, if most are."""
    patterns = [re.sub(r"\d+", "0", path.name.lower()) for path in images]
    (commonest, count), *others = Counter(patterns).most_common()
    if count == 1:
        return images
    if others and others[0][1] > count / 2:
        one, other = (images[patterns.index(pattern)].name for pattern in (commonest, others[0][0]))
        raise InputError(
            f"{folder} holds several series, such as {one} and {other}. Give each its own folder."
        )
    return [path for path, pattern in zip(images, patterns, strict=True) if pattern == commonest]


def _natural_order(path: Path) -> list[int | str]:
    """So that 2 comes before 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", path.name.lower()))]
