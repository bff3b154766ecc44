"""The eye of the 3D view."""

import math
from dataclasses import dataclass, field

import numpy as np

_DISTANCE = 7.0  # Metres from the eye to what it looks at. Zooming changes the lens instead.
_NEAREST = 0.4
_LEVEL = 0.92


@dataclass
class Orbit:
    """Looks at the point on the floor `focus`, raised to hip level and moved by `pan`. Angles in radians."""

    yaw: float = 0.5
    pitch: float = 0.28
    zoom: float = 1.0
    mirrored: bool = False
    size: tuple[int, int] = (1, 1)
    focus: np.ndarray = field(default_factory=lambda: np.array([0, 0, -4.0]))
    pan: np.ndarray = field(default_factory=lambda: np.array([0, _LEVEL, 0]))

    @property
    def scale(self) -> float:
        """Pixels to a metre, at the focus."""
        return 0.385 * self.zoom * min(self.size[1], 1.3 * self.size[0])

    def axes(self) -> np.ndarray:
        """Rows: the screen's right and down, and the direction of view."""
        cy, sy, cp, sp = math.cos(self.yaw), math.sin(self.yaw), math.cos(self.pitch), math.sin(self.pitch)
        axes = np.array([(cy, 0, sy), (-sy * sp, -cp, cy * sp), (sy * cp, -sp, -cy * cp)])
        return axes * (-1, 1, 1) if self.mirrored else axes

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points (..., 3) fall, and the pixels to a metre there. Both are NaN behind the eye."""
        seen = (points - self.focus - self.pan) @ self.axes().T
        depth = seen[..., 2] + _DISTANCE
        scales = self.scale * _DISTANCE / np.where(depth > _NEAREST, depth, np.nan)
        return seen[..., :2] * scales[..., None] + np.divide(self.size, 2), scales

    def turn(self, dx: float, dy: float) -> None:
        self.yaw += dx / 140
        self.pitch = min(max(self.pitch + dy / 140, 0.0), math.pi / 2)

    def slide(self, dx: float, dy: float) -> None:
        self.pan = self.pan - np.array([dx, dy]) @ self.axes()[:2] / self.scale

    def magnify(self, steps: float) -> None:
        self.zoom = min(max(self.zoom * 1.15**steps, 0.12), 5.0)
