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
    sources, (cell_u, cell_v) = _sources(lens)
    rows, columns = np.nonzero(
        (np.abs(cell_u - (left + right) / 2) < (right - left) / 2 + _CELL)
        & (np.abs(cell_v - (top + bottom) / 2) < (bottom - top) / 2 + _CELL)
    )
    if not len(rows):
        return silhouette
    corner = _CELL * np.array([columns.min(), rows.min()])
    sources = sources[corner[1] : _CELL * (rows.max() + 1), corner[0] : _CELL * (columns.max() + 1)]
    shifted = cv2.subtract(sources, np.array([left, top, 0.0, 0.0]))
    mask = (cv2.remap(silhouette.mask * np.uint8(255), shifted, np.empty(0), cv2.INTER_LINEAR) > 127).view(
        np.uint8
    )

    size = np.array(_ideal_size(lens))
    corner -= size // 2  # From here on, about the optical axis.
    for axis, (first, last, extent) in enumerate(((left, right, lens.width), (top, bottom, lens.height))):
        if first == 0 or last == extent:
            on_edge = (np.abs(sources[..., axis] - (extent - 1) / 2) > extent / 2 - 1.5) & (mask > 0)
            places = np.nonzero(on_edge)[1 - axis] + corner[axis]
            size[axis] = np.abs(2 * places + 1).min(initial=size[axis] - 1) + 1
    corner += size // 2
    start, end = np.maximum(-corner, 0), np.maximum(size - corner, 0)
    mask = mask[start[1] : end[1], start[0] : end[0]]
    if not mask.any():
        return silhouette
    x, y, width, height = cv2.boundingRect(mask)
    left, top = (corner + start + (x, y)).tolist()
    ideal = Lens(*size.tolist(), fov=fov_of(lens.focal, *size.tolist()), mount=lens.mount)
    return replace(
        silhouette, mask=mask[y : y + height, x : x + width].copy(), left=left, top=top, lens=ideal
    )


def _ideal_size(lens: Lens) -> tuple[int, int]:
    return 2 * round(_ROOM * lens.width / 2), 2 * round(_ROOM * lens.height / 2)


@lru_cache(maxsize=2)
def _sources(lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    """The real pixel (H, W, 2) behind each ideal one, and (2, h, w) behind the middle of each cell."""
    x, y = ((np.arange(n, dtype=np.float32) - (n - 1) / 2) / lens.focal for n in _ideal_size(lens))
    sources = lens.to_pixels(np.stack(np.meshgrid(x, -y), axis=-1)).astype(np.float32)
    return sources, np.moveaxis(sources[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL], -1, 0).copy()
