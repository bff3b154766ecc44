"""A decoded frame, and the forms in which it is needed."""

from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from core.errors import InputError

WORKING_SIZE = 640  # Pixels on the longer side. More only slows silhouettes down.
LARGEST = 8192

Size = tuple[int, int]  # Width, height.


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > LARGEST or min(width, height) < 32:
        raise InputError(
            f"{name} is {width} x {height}, but each side must be 32 to {LARGEST} pixels. Resize it."
        )


def shrunk(size: Size, longest: int) -> Size:
    scale = min(1.0, longest / max(size))
    return max(round(size[0] * scale), 8), max(round(size[1] * scale), 8)


@dataclass(frozen=True, eq=False)
class Frame:
    """`image` as it was stored; `turns` quarter turns anticlockwise and `aspect` make it upright and true."""

    time: float
    image: av.VideoFrame
    turns: int = 0
    aspect: Fraction = Fraction(1)

    @classmethod
    def from_array(cls, time: float, pixels: np.ndarray) -> "Frame":
        if pixels.dtype == bool:
            pixels = pixels * np.uint8(255)
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise InputError(
                f"An image must be uint8, (H, W, 3) or (H, W), not {pixels.dtype} {pixels.shape}."
            )
        check_size("The picture", pixels.shape[1], pixels.shape[0])
        return cls(
            time,
            av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24" if pixels.ndim == 3 else "gray"),
        )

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
        image = self.image
        if image.format.name != "yuv420p" or image.color_range == ColorRange.JPEG:
            image = image.reformat(
                format="yuv444p",
                dst_colorspace=colorspace or self.colorspace,
                dst_color_range=ColorRange.MPEG,
            )
        out = np.empty((3, size[1], size[0]), dtype=np.uint8)
        for plane, target in zip(image.planes, out, strict=True):
            rows = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(
                plane.height, -1
            )
            target[:] = self._fit(rows[:, : plane.width], size)
        return out

    def grey(self, size: Size) -> np.ndarray:
        return self._fit(self.image.to_ndarray(format="gray"), size)

    def bgr(self, size: Size) -> np.ndarray:
        width, height = self._turned(size)
        pixels = self.image.to_ndarray(width=width, height=height, format="bgr24")
        return np.array(np.rot90(pixels, self.turns), order="C")

    def _turned(self, size: Size) -> Size:
        return size[::-1] if self.turns % 2 else size

    def _fit(self, pixels: np.ndarray, size: Size) -> np.ndarray:
        width, height = self._turned(size)
        while (
            pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height
        ):  # Halving is OpenCV's fast case.
            pixels = cv2.resize(
                pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_LINEAR
            )
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        return np.rot90(pixels, self.turns) if self.turns else pixels
