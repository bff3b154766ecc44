"""A silhouette's edge as evenly spaced points."""

import cv2
import numpy as np

from core.jit import kernel
from core.vision.silhouette import Silhouette

POINTS_PER_HEIGHT = 40
_MOST_POINTS = 400


def outline_points(silhouette: Silhouette) -> np.ndarray:
    """(N, 4): image-plane x and y, and the outward normal. The picture's own edge is left out."""
    lens, corner = silhouette.lens, (silhouette.left, silhouette.top)
    contours, _ = cv2.findContours(silhouette.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=corner)
    lengths = [len(contour) for contour in contours]
    spacing = max(len(silhouette.mask) / POINTS_PER_HEIGHT, sum(lengths) / _MOST_POINTS, 1.0)
    pixels = np.concatenate(contours).reshape(-1, 2)
    return _sample(pixels, np.array(lengths), spacing, lens.width, lens.height, lens.focal)


@kernel
def _sample(
    pixels: np.ndarray, lengths: np.ndarray, spacing: float, width: int, height: int, focal: float
) -> np.ndarray:
    points, count, start = np.empty((int(len(pixels) / spacing) + 1, 4)), 0, 0
    reach = int(spacing / 2) + 1
    for length in lengths:
        steps = int(length / spacing)
        for step in range(steps if steps >= 8 else 0):  # Shorter loops are pinholes.
            at = step * length // steps
            u, v = pixels[start + at, 0], pixels[start + at, 1]
            if min(u, v, width - 1 - u, height - 1 - v) == 0:
                continue
            mean_u = mean_v = along_u = along_v = 0.0
            for k in range(-reach, reach + 1):
                near = start + (at + k) % length
                mean_u, mean_v = mean_u + pixels[near, 0], mean_v + pixels[near, 1]
                along_u, along_v = along_u + k * pixels[near, 0], along_v + k * pixels[near, 1]
            norm = np.sqrt(along_u**2 + along_v**2)
            if norm > 0:
                # OpenCV keeps the foreground to the walker's left, and its points half a pixel inside.
                out_x, out_y = -along_v / norm, -along_u / norm
                points[count, 0] = (mean_u / (2 * reach + 1) - (width - 1) / 2 + out_x / 2) / focal
                points[count, 1] = ((height - 1) / 2 - mean_v / (2 * reach + 1) + out_y / 2) / focal
                points[count, 2], points[count, 3] = out_x, out_y
                count += 1
        start += length
    return points[:count]
