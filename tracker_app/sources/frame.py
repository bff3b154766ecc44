"""A decoded frame, and the forms in which it is needed."""

import re
from dataclasses import dataclass, field

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import DTypeLike

from core.errors import InputError
from tracker_app.sources.planes import from_bgr, from_double_size

WORKING_SIZE = 640  # Pixels on the longer side. More only slows silhouettes down.
_SMALLEST, LARGEST = 32, 8192
_PLANAR = re.compile(r"yuvj?4\d\dp(1\dle)?")  # These are scaled down first, and converted after.
_FROM_FULL_RANGE = ((219 / 255, 16), *2 * [(224 / 255, 128 * 31 / 255)])
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_MASK_NOISE = 32  # Levels that compression leaves in an empty mask.

Size = tuple[int, int]  # Width, height.


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > LARGEST or min(width, height) < _SMALLEST:
        raise InputError(
            f"{name} is {width} x {height}, but each side must be {_SMALLEST} to {LARGEST} pixels. Resize it."
        )


def mask_levels(pixels: np.ndarray) -> np.ndarray:
    """Of a mask (H, W) or (H, W, C): its alpha, or if that is opaque all over, its brightest colour."""
    planes = cv2.split(pixels)
    if len(planes) == 4 and (planes[3].min() == 0 or planes[3].min() < planes[3].max()):
        return planes[3]
    return np.maximum.reduce(planes[:3])


def shrunk(size: Size, longest: int) -> Size:
    scale = min(1.0, longest / max(size))
    return max(round(size[0] * scale), _SMALLEST), max(round(size[1] * scale), _SMALLEST)


@dataclass(frozen=True, eq=False)
class Frame:
    """`image` as it was stored; `turns` quarter turns anticlockwise and `aspect` make it upright and true."""

    time: float
    image: av.VideoFrame
    turns: int = 0
    aspect: float = 1.0
    dithered: bool = field(default=False, kw_only=True)

    @classmethod
    def from_array(cls, time: float, pixels: np.ndarray) -> "Frame":
        if pixels.dtype == bool:
            pixels = pixels * np.uint8(255)
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise InputError(
                f"An image must be uint8, (H, W, 3) or (H, W), not {pixels.dtype} {pixels.shape}."
            )
        check_size("The picture", pixels.shape[1], pixels.shape[0])
        layout = "bgr24" if pixels.ndim == 3 else "gray"
        return cls(time, av.VideoFrame.from_numpy_buffer(np.require(pixels, requirements=["C", "W"]), layout))

    @property
    def colorspace(self) -> Colorspace:
        """The matrix of `picture`."""
        return Colorspace.ITU709 if self.image.colorspace == Colorspace.ITU709 else Colorspace.ITU601

    @property
    def size(self) -> Size:
        """Upright, in square pixels."""
        return self._turned((round(self.image.width * self.aspect), self.image.height))

    def picture(self, size: Size, colorspace: Colorspace | None = None) -> np.ndarray:
        """(3, H, W): Y, U and V at video levels, in the frame's own matrix unless another is given."""
        image, layout = self.image, self.image.format.name
        if layout == "bgr24":
            return from_bgr(self._fit(image.to_ndarray(), size), colorspace or self.colorspace)
        if not _PLANAR.fullmatch(layout):
            layout, matrix = "yuv444p", colorspace or self.colorspace
            image = image.reformat(format=layout, dst_colorspace=matrix, dst_color_range=ColorRange.MPEG)
        full_range = image.color_range == ColorRange.JPEG or layout.startswith("yuvj")
        out = np.empty((3, size[1], size[0]), dtype=np.uint8)
        halves = layout == "yuv420p" and (image.width, image.height) == (2 * size[0], 2 * size[1])
        if halves and not (full_range or self.turns):
            luma, u, v = (_rows(plane, np.uint8) for plane in image.planes)
            from_double_size(luma, u, v, out)
            return out
        bits = image.format.components[0].bits
        for plane, target, (scale, offset) in zip(image.planes, out, _FROM_FULL_RANGE, strict=True):
            pixels = self._fit(
                _rows(plane, np.uint8 if bits == 8 else "<u2")[: plane.height, : plane.width], size
            )
            if full_range or bits > 8:
                scale, offset = (scale, offset) if full_range else (1, 0)
                pixels = cv2.convertScaleAbs(pixels, alpha=scale / 2 ** (bits - 8), beta=offset)
            target[:] = cv2.GaussianBlur(pixels, (5, 5), 0) if self.dithered else pixels
        return out

    def grey(self, size: Size) -> np.ndarray:
        return self._fit(self.image.to_ndarray(format="gray"), size)

    def mask(self, size: Size) -> np.ndarray:
        """(H, W) of 0 and 1, from a frame that is a silhouette."""
        components = self.image.format.components
        if self.image.format.has_palette or any(component.is_alpha for component in components):
            levels = mask_levels(self.image.to_ndarray(format="bgra"))
        else:
            levels = self.image.to_ndarray(format="gray" if components[0].bits <= 8 else "gray16le")
        if (white := levels.max()) == 1:
            levels, white = levels * np.uint8(255), 255
        return np.ascontiguousarray(self._fit(levels, size) > max(white // 2, _MASK_NOISE)).view(np.uint8)

    def bgr(self, size: Size) -> np.ndarray:
        width, height = self._turned(size)
        image = self.image.reformat(width, height, "bgr24")
        pixels = self._upright(image.to_ndarray())
        return pixels.copy() if image is self.image else np.ascontiguousarray(pixels)

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.rotate(pixels, _ROTATIONS[self.turns]) if self.turns else pixels

    def _turned(self, size: Size) -> Size:
        return size[::-1] if self.turns % 2 else size

    def _fit(self, pixels: np.ndarray, size: Size) -> np.ndarray:
        width, height = self._turned(size)
        while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:  # It is OpenCV's fast case.
            pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, (width, height))
        return self._upright(pixels)


def _rows(plane: VideoPlane, kind: DTypeLike) -> np.ndarray:
    """With the padding at the end of each."""
    samples = np.frombuffer(memoryview(plane), kind)
    return samples.reshape(-1, plane.line_size // samples.itemsize)
