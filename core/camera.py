"""The pinhole camera.

World axes: Y up from the floor, X to the image's right, Z level and toward the camera, origin under it.
Image-plane coordinates are tangents of angles from the optical axis, x to the right and y up.
"""

from dataclasses import dataclass

import numpy as np

from core.jit import kernel

DEFAULT_FOV = 65.0  # Degrees across the longer side: between a webcam's and a phone's.


@dataclass(frozen=True)
class Lens:
    """An image of width x height pixels, with pixel centres at whole numbers."""

    width: int
    height: int
    fov: float = DEFAULT_FOV

    @property
    def focal(self) -> float:
        return max(self.width, self.height) / 2 / float(np.tan(np.radians(self.fov) / 2))

    @property
    def centre(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    def to_pixels(self, plane: np.ndarray) -> np.ndarray:
        return plane * (self.focal, -self.focal) + self.centre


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
