"""A silhouette as an ideal lens would have seen it, so that the tracker needs to know no other."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from core.camera import Lens, fov_of
from core.vision.silhouette import Silhouette

_ROOM = 1.6  # The ideal picture's size against the real one's: undoing a barrel spreads the picture out.
_CELL = 8  # Pixels.


def straightened(silhouette: Silhouette) -> Silhouette:
    """Where the real picture's edge cuts the person off, the ideal picture ends too."""
    lens, (left, top, right, bottom) = silhouette.lens, silhouette.box
    if lens.ideal:
        return silhouette
    sources, (cell_u, cell_v) = _sources(replace(lens, mount=None))
    near = (
        (cell_u > left - _CELL)
        & (cell_u < right + _CELL)
        & (cell_v > top - _CELL)
        & (cell_v < bottom + _CELL)
    )
    if not near.any():
        return silhouette
    x, y, width, height = (_CELL * cells for cells in cv2.boundingRect(near.view(np.uint8)))
    us, vs = sources[:, y : y + height, x : x + width]
    mask = cv2.remap(silhouette.mask * np.uint8(255), us - left, vs - top, cv2.INTER_LINEAR) > 127

    half_width, half_height = sources.shape[2] // 2, sources.shape[1] // 2
    x, y = x - half_width, y - half_height  # About the optical axis.
    if left == 0 or right == lens.width:
        half_width = _reach(x + np.flatnonzero((mask & _on_edge(us, lens.width)).any(axis=0)), half_width)
    if top == 0 or bottom == lens.height:
        half_height = _reach(y + np.flatnonzero((mask & _on_edge(vs, lens.height)).any(axis=1)), half_height)
    mask = mask[
        max(-half_height - y, 0) : max(half_height - y, 0), max(-half_width - x, 0) : max(half_width - x, 0)
    ]

    size = 2 * half_width, 2 * half_height
    ideal = Lens(*size, fov_of(lens.focal, *size), mount=lens.mount)
    found = mask.any() and Silhouette.cropped(
        mask.view(np.uint8), (max(x + half_width, 0), max(y + half_height, 0), *size), ideal
    )
    return replace(found, camera_moves=silhouette.camera_moves) if found else silhouette


def _on_edge(sources: np.ndarray, extent: int) -> np.ndarray:
    return (sources < 1) | (sources > extent - 2)


def _reach(on_edge: np.ndarray, otherwise: int) -> int:
    """Half the picture's extent, if it ends with the innermost of these rows or columns."""
    return int(np.maximum(on_edge + 1, -on_edge).min(initial=otherwise))


@lru_cache(maxsize=2)
def _sources(lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    """The real u and v (2, H, W) behind each ideal pixel, and (2, h, w) behind the middle of each cell."""
    halves = (round(_ROOM * extent / 2) for extent in (lens.width, lens.height))
    x, y = ((np.arange(-half, half, dtype=np.float32) + 0.5) / lens.focal for half in halves)
    sources = np.moveaxis(lens.to_pixels(np.stack(np.meshgrid(x, -y), axis=-1)), -1, 0).astype(
        np.float32, "C"
    )
    return sources, sources[:, _CELL // 2 :: _CELL, _CELL // 2 :: _CELL].copy()
