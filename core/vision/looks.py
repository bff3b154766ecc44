"""Telling people apart by their colours."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from core.vision.boxes import Box, region
from core.vision.silhouette import Silhouette

_LUMA = np.digitize(np.arange(256), [45, 75, 115, 165]).astype(np.uint8)
_CHROMA = np.digitize(np.arange(256), [108, 122, 135, 149]).astype(np.uint8)
_COLOURS = 5**3


class Wanted(NamedTuple):
    """Somebody's look, and the square root of their usual area."""

    look: np.ndarray
    size: float


def look_of(figure: Silhouette, picture: np.ndarray) -> np.ndarray:
    """The shares (2, colours) of each colour in the upper and the lower half. They sum to one."""
    step = len(figure.mask) // 48 + 1
    colours, mask = _colours(picture[region(figure.box)][:, ::step, ::step]), figure.mask[::step, ::step] > 0
    colours[len(colours) // 2 :] += _COLOURS
    counts = np.bincount(colours[mask], minlength=2 * _COLOURS).reshape(2, -1) + 1e-3
    return counts / counts.sum()


def likeness(a: np.ndarray, b: np.ndarray) -> float:
    """The Bhattacharyya coefficient: 1 for the same look, and 0 with no colour in common."""
    return float(np.sqrt(a * b).sum())


def main_person(pictures: Sequence[np.ndarray], seen: Sequence[list[Silhouette]]) -> Wanted | None:
    """Whoever is in most of the pictures, and largest."""
    sizes = np.array([figure.area**0.5 for figures in seen for figure in figures])
    if not len(sizes):
        return None
    looks = np.array(
        [look_of(f, picture) for picture, some in zip(pictures, seen, strict=True) for f in some]
    )
    roots = np.sqrt(looks).reshape(len(looks), -1)
    weights = (roots @ roots.T) ** 8 * sizes
    main = weights[weights.sum(axis=1).argmax()]
    main /= main.sum()
    return Wanted(np.tensordot(main, looks, 1), float(main @ sizes))


def divide(
    figure: Silhouette, picture: np.ndarray, people: Sequence[tuple[np.ndarray, Box]]
) -> list[Silhouette | None]:
    """Share a figure out among people who have run together, each with a look and an expected box."""
    colours, (left, top, right, bottom) = _colours(picture[region(figure.box)]), figure.box
    columns, rows = np.arange(left, right), np.arange(top, bottom)[:, None]
    claims = []
    for look, box in people:
        side = (box[3] - box[1]) // 30 + 1
        outside = np.maximum(np.maximum(box[1] - rows, rows - box[3]), 0) / side
        off_centre = (2 * columns - box[0] - box[2]) / max(box[2] - box[0], 1)
        suits = np.log(look.sum(axis=0) + 0.004).astype(np.float32)[colours] * figure.mask
        claims.append(cv2.blur(suits, (side, side)) - outside**2 - 0.7 * off_centre**2)
    owner = np.argmax(claims, axis=0)
    return [
        Silhouette.cropped(figure.mask & (owner == i), figure.box, figure.lens) for i in range(len(people))
    ]


def _colours(pixels: np.ndarray) -> np.ndarray:
    return 25 * _LUMA.take(pixels[0]) + 5 * _CHROMA.take(pixels[1]) + _CHROMA.take(pixels[2])
