"""The silhouette renderer."""

import numpy as np

from core.jit import kernel

FAR = 3.0  # Pixels. Distances are exact up to here, which is room enough to roughen an edge.


@kernel
def draw_capsules(discs: np.ndarray, capsules: np.ndarray, field: np.ndarray) -> None:
    """Lower field (H, W) to the signed distance from the capsules (C, 2) between discs (N, 3), in pixels."""
    f, (height, width) = np.float32, field.shape
    for c in range(len(capsules)):
        a, b = capsules[c, 0], capsules[c, 1]
        reach = max(discs[a, 2], discs[b, 2]) + FAR
        left = max(int(min(discs[a, 0], discs[b, 0]) - reach), 0)
        right = min(int(max(discs[a, 0], discs[b, 0]) + reach) + 1, width)
        top = max(int(min(discs[a, 1], discs[b, 1]) - reach), 0)
        bottom = min(int(max(discs[a, 1], discs[b, 1]) + reach) + 1, height)
        # shape.capsule_offset, in single precision and without its division, so that a row vectorises.
        ax, ay, growth = (
            f(discs[b, 0] - discs[a, 0]),
            f(discs[b, 1] - discs[a, 1]),
            f(discs[b, 2] - discs[a, 2]),
        )
        inverse, radius, start = f(1) / (ax * ax + ay * ay + f(1e-12)), f(discs[a, 2]), f(left - discs[a, 0])
        right = min(left + -(-(right - left) // 8) * 8, width)
        for row in range(top, bottom):
            line, y = field[row, left : max(right, left)], f(row - discs[a, 1])
            for i in range(len(line)):
                x = start + f(np.int32(i))
                along = min(max((x * ax + y * ay) * inverse, f(0)), f(1))
                dx, dy = x - along * ax, y - along * ay
                line[i] = min(line[i], np.sqrt(dx * dx + dy * dy) - radius - along * growth)


def distance_field(discs: np.ndarray, capsules: np.ndarray, width: int, height: int) -> np.ndarray:
    """Signed distance (height, width) to the capsules, negative inside them and at most FAR."""
    field = np.full((height, width), FAR, dtype=np.float32)
    draw_capsules(np.ascontiguousarray(discs, dtype=np.float64), np.ascontiguousarray(capsules), field)
    return field
