"""The empty scene, found without help and kept up to date.

A picture is a uint8 array (3, H, W) of Y, U and V at video levels, which is what decoders give for free.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from core.jit import kernel
from core.vision.silhouette import Box

BLACK = 16  # Video levels start here.
_EXPOSURE_GRID = 24
_SPREADS = 3.0  # Quartile spreads that a pixel may stray.
_TREMBLE = 0.12  # The share of an edge's height that a trembling tripod moves.


class Background:
    """`picture`, and `restlessness` (2, H, W): how far luma and chroma stray with nobody there."""

    def __init__(self, samples: Sequence[np.ndarray]) -> None:
        """The median of pictures that show each place empty more often than not."""
        ranked = _sort_pixels(samples)
        middle, reach = len(ranked) // 2, (len(ranked) - 1) // 4
        self.picture = ranked[middle]
        # A passer-by widens the spread on one side only; leaves, flicker and sensor noise widen both.
        spread = np.minimum(self.picture - ranked[middle - reach], ranked[middle + reach] - self.picture)
        luma, chroma = (
            cv2.blur(cv2.convertScaleAbs(plane, alpha=_SPREADS), (5, 5))
            for plane in (spread[0], spread[1:].max(axis=0))
        )
        edges = cv2.morphologyEx(self.picture[0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        self.restlessness = np.stack([cv2.addWeighted(luma, 1, edges, _TREMBLE, 0), chroma])

    def exposure(self, picture: np.ndarray) -> tuple[float, float, float]:
        """The gain on Y and the shifts of U and V that the camera has applied since."""
        return _exposure(picture, self.picture)

    def drift_toward(self, picture: np.ndarray, keep: Box | None) -> None:
        """One step of a running median, which never learns a person who stands still inside `keep`."""
        _drift(self.picture, picture, keep or (0, 0, 0, 0))

    def replace(self, picture: np.ndarray, box: Box) -> None:
        left, top, right, bottom = box
        self.picture[:, top:bottom, left:right] = picture[:, top:bottom, left:right]


def _sort_pixels(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """An odd-even sorting network: it works on whole pictures, where np.sort goes pixel by pixel."""
    ranked = [sample.copy() for sample in samples]
    spare = np.empty_like(ranked[0])
    for round_ in range(len(ranked)):
        for i in range(round_ % 2, len(ranked) - 1, 2):
            np.minimum(ranked[i], ranked[i + 1], out=spare)
            np.maximum(ranked[i], ranked[i + 1], out=ranked[i + 1])
            ranked[i], spare = spare, ranked[i]
    return ranked


@kernel
def _exposure(picture: np.ndarray, empty: np.ndarray) -> tuple:
    """Medians over a grid, by histogram. Gains are counted in steps of 1/100."""
    counts, (_, height, width) = np.zeros((3, 512), dtype=np.int64), picture.shape
    for i in range(_EXPOSURE_GRID):
        for j in range(_EXPOSURE_GRID):
            row, column = (
                (2 * i + 1) * height // (2 * _EXPOSURE_GRID),
                (2 * j + 1) * width // (2 * _EXPOSURE_GRID),
            )
            now, then = float(picture[0, row, column]) - BLACK, float(empty[0, row, column]) - BLACK
            counts[0, min(int(100 * max(now, 4.0) / max(then, 4.0) + 0.5), 511)] += 1
            for plane in (1, 2):
                counts[
                    plane, 256 + np.int64(picture[plane, row, column]) - np.int64(empty[plane, row, column])
                ] += 1
    medians = np.zeros(3)
    for plane in range(3):
        below = 0
        for level in range(512):
            below += counts[plane, level]
            medians[plane] += 2 * below < _EXPOSURE_GRID**2
    return medians[0] / 100, medians[1] - 256, medians[2] - 256


@kernel
def _drift(empty: np.ndarray, picture: np.ndarray, keep: tuple) -> None:
    left, top, right, bottom = keep
    kept = empty[:, top:bottom, left:right].copy()
    old, new = empty.reshape(-1), picture.reshape(-1)
    for i in range(len(old)):
        old[i] += np.uint8(new[i] > old[i]) - np.uint8(new[i] < old[i])
    for plane in range(3):
        for row in range(kept.shape[1]):
            for column in range(kept.shape[2]):
                empty[plane, top + row, left + column] = kept[plane, row, column]
