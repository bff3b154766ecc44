"""The camera: a pinhole, and what a calibration knows beyond that.

World axes: Y up from the floor, X to the image's right, Z level and toward the camera, origin under it.
Image-plane coordinates are tangents of angles from the optical axis, x to the right and y up.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from core.jit import kernel

DEFAULT_FOV = 65.0  # Degrees across the longer side: between a webcam's and a phone's.


class Mount(NamedTuple):
    """Where a camera is: metres above the floor, and radians as for `camera_axes`."""

    height: float
    pitch: float
    roll: float


@dataclass(frozen=True)
class Lens:
    """An image of width x height pixels, with pixel centres at whole numbers.

    A calibration adds the rest, none of which depends on the resolution: the principal point's `shift` from
    the middle, in focal lengths to the right and down; the `aspect` fy / fx; OpenCV's twelve coefficients of
    `distortion`; and the camera's `mount`, in metres on our skeleton.
    """

    width: int
    height: int
    fov: float = DEFAULT_FOV
    shift: tuple[float, float] = (0.0, 0.0)
    aspect: float = 1.0
    distortion: tuple[float, ...] = ()
    mount: Mount | None = None

    @cached_property
    def focal(self) -> float:
        return max(self.width, self.height) / 2 / math.tan(math.radians(self.fov) / 2)

    @cached_property
    def centre(self) -> tuple[float, float]:
        right, down = self.shift
        return (self.width - 1) / 2 + right * self.focal, (self.height - 1) / 2 + down * self.focal

    @property
    def ideal(self) -> bool:
        return self.shift == (0, 0) and self.aspect == 1 and not self.distortion

    def resized(self, width: int, height: int) -> "Lens":
        return replace(self, width=width, height=height)

    def to_pixels(self, plane: np.ndarray) -> np.ndarray:
        if self.distortion:
            plane = _distorted(plane, self.distortion)
        return plane * (self.focal, -self.focal * self.aspect) + self.centre


def fov_of(focal: float, width: int, height: int) -> float:
    return math.degrees(2 * math.atan(max(width, height) / 2 / focal))


def _distorted(plane: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    """OpenCV's model, whose y points down. Where it would fold back, it goes straight on."""
    _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = coefficients
    x, y = plane[..., 0], -plane[..., 1]
    beyond = np.maximum(np.hypot(x, y) / trusted_radius(coefficients), 1)
    x, y = x / beyond, y / beyond
    square = x * x + y * y
    scale = _magnification(square, coefficients) + 2 * (p1 * y + p2 * x)
    right = x * scale + square * (p2 + s1 + s2 * square)
    down = y * scale + square * (p1 + s3 + s4 * square)
    return np.stack([right * beyond, -down * beyond], axis=-1)


def _magnification(square: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    k1, k2, _, _, k3, k4, k5, k6 = coefficients[:8]
    return (1 + square * (k1 + square * (k2 + square * k3))) / (
        1 + square * (k4 + square * (k5 + square * k6))
    )


@lru_cache(maxsize=16)
def trusted_radius(coefficients: tuple[float, ...]) -> float:
    """How far out in the image plane the distortion is still that of a lens, not a polynomial's whim."""
    radii = np.linspace(0, 3, 601)
    with np.errstate(all="ignore"):
        slopes = np.diff(radii * _magnification(radii**2, coefficients)) / radii[1]
    return float(radii[np.append((slopes > 0.1) & (slopes < 3), False).argmin() or 1])


@kernel
def camera_axes(pitch: float, roll: float) -> np.ndarray:
    """Rows: the camera's right, up and forward in the world. Positive pitch looks down; radians."""
    cp, sp, cr, sr = np.cos(pitch), np.sin(pitch), np.cos(roll), np.sin(roll)
    return np.array(((cr, sr * cp, -sr * sp), (-sr, cr * cp, -cr * sp), (0.0, -sp, -cp)))


@kernel
def project(points: np.ndarray, height: float, pitch: float, roll: float) -> np.ndarray:
    """Image-plane x and y, and the inverse depth, (N, 3), of world points (N, 3)."""
    axes, seen = camera_axes(pitch, roll), np.empty((len(points), 3))
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1] - height, points[n, 2]
        nearness = 1 / max(axes[2, 1] * y + axes[2, 2] * z, 0.1)  # Nothing comes closer than 10 cm.
        for i in range(2):
            seen[n, i] = (axes[i, 0] * x + axes[i, 1] * y + axes[i, 2] * z) * nearness
        seen[n, 2] = nearness
    return seen
