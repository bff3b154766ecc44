"""The silhouette renderer."""

import numpy as np

from core.body.shape import capsule_offset
from core.jit import kernel

FAR = 3.0  # Pixels. Distances are exact up to here, which is room enough to roughen an edge.


@kernel
def draw_capsules(discs: np.ndarray, capsules: np.ndarray, field: np.ndarray) -> None:
    """Lower field (H, W) to the signed distance from the capsules (C, 2) between discs (N, 3), in pixels."""
    height, width = field.shape
    for c in range(len(capsules)):
        a, b = capsules[c, 0], capsules[c, 1]
        reach = max(discs[a, 2], discs[b, 2]) + FAR
        left = max(int(min(discs[a, 0], discs[b, 0]) - reach), 0)
        right = min(int(max(discs[a, 0], discs[b, 0]) + reach) + 1, width)
        top = max(int(min(discs[a, 1], discs[b, 1]) - reach), 0)
        bottom = min(int(max(discs[a, 1], discs[b, 1]) + reach) + 1, height)
        for row in range(top, bottom):
            for column in range(left, right):
                dx, dy, radius, _ = capsule_offset(column, row, discs, a, b)
                field[row, column] = min(field[row, column], np.sqrt(dx * dx + dy * dy) - radius)


def distance_field(discs: np.ndarray, capsules: np.ndarray, width: int, height: int) -> np.ndarray:
    """Signed distance (height, width) to the capsules, negative inside them and at most FAR."""
    field = np.full((height, width), FAR, dtype=np.float32)
    draw_capsules(np.ascontiguousarray(discs, dtype=np.float64), np.ascontiguousarray(capsules), field)
    return field
