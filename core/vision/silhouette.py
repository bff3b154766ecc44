"""People's outlines, picked out of a foreground mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.camera import Lens
from core.jit import kernel
from core.vision.boxes import Box, around, common, overlaps, region, union

SMALLEST = 0.1  # Of the frame's shorter side: a person must be this tall.
_MOST_PIECES = 48
_MOST_FIGURES = 12
_BANNER = 5  # Heights. A long piece that is wider still is a caption, and no part of anybody.
_LONGEST_BRIDGE, _KNEES = 0.2, 0.66  # Of the silhouette's height.


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A 0/1 mask whose corner is at (left, top) of the picture that `lens` describes.

    While `camera_moves`, a change of place in the picture says nothing about travel.
    """

    mask: np.ndarray
    left: int
    top: int
    lens: Lens
    camera_moves: bool = False

    @classmethod
    def cropped(cls, mask: np.ndarray, box: Box, lens: Lens) -> "Silhouette | None":
        """Of a mask that fills `box`, unless it is empty."""
        x, y, width, height = cv2.boundingRect(mask)
        tight = np.ascontiguousarray(mask[y : y + height, x : x + width])
        return cls(tight, box[0] + x, box[1] + y, lens) if height else None

    @cached_property
    def area(self) -> int:
        return cv2.countNonZero(self.mask)

    def within(self, box: Box) -> np.ndarray:
        """The mask over another box."""
        mask = np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8)
        if overlaps(box, self.box):
            shared = common(box, self.box)
            mask[region(shared, box)] = self.mask[region(shared, self.box)]
        return mask

    @property
    def box(self) -> Box:
        return self.left, self.top, self.left + self.mask.shape[1], self.top + self.mask.shape[0]

    def cut_off(self) -> float:
        """How much of the outline is the picture's edge, in heights of the silhouette."""
        left, top, right, bottom = self.box
        edges = (
            (left == 0, self.mask[:, 0]),
            (top == 0, self.mask[0]),
            (right == self.lens.width, self.mask[:, -1]),
            (bottom == self.lens.height, self.mask[-1]),
        )
        return sum(np.count_nonzero(pixels) for touches, pixels in edges if touches) / len(self.mask)


def covered_by(people: Sequence[Silhouette], shape: tuple[int, ...]) -> np.ndarray:
    """A 0/1 mask of the picture: the people, and as much around them as their outlines may have missed."""
    mask = np.zeros(shape[-2:], np.uint8)
    for person in people:
        box, side = around(person.box, 0.01, shape), 2 * round(len(person.mask) / 100) + 3
        mask[region(box)] |= cv2.dilate(person.within(box), np.ones((side, side), np.uint8))
    return mask


def find_figures(
    foreground: np.ndarray, lens: Lens, corner: tuple[int, int] = (0, 0), fewest_rows: int = 20
) -> list[Silhouette]:
    """All that could be a person, in a 0/1 mask of the picture from `corner` on."""
    x, y, width, height = cv2.boundingRect(foreground)
    least = max(SMALLEST * min(lens.width, lens.height), fewest_rows)
    if height < least:
        return []
    left, top = corner[0] + x, corner[1] + y
    count, labels = cv2.connectedComponents(foreground[y : y + height, x : x + width])
    stats = _measured(labels, count)
    largest = 1 + np.argsort(-stats[1:, 4], kind="stable")[:_MOST_PIECES]
    pieces = [
        _Blob([label], (left + a, top + b, left + c, top + d), area)
        for label, (a, b, c, d, area) in zip(largest.tolist(), stats[largest].tolist(), strict=True)
        if c - a < max(_BANNER * (d - b), lens.width / 4)
    ]
    figures = []
    for blob in [blob for blob in _join(pieces) if blob.could_be_person(least, lens)][:_MOST_FIGURES]:
        mask = _mended(labels[region(blob.box, (left, top, 0, 0))], blob.labels, count)
        _fill_bands(mask)
        figures.append(Silhouette(mask, *blob.box[:2], lens))
    return figures


@dataclass
class _Blob:
    labels: list[int]
    box: Box
    area: int

    def could_be_person(self, least_height: float, lens: Lens) -> bool:
        width, height = self.box[2] - self.box[0], self.box[3] - self.box[1]
        solid = 0.025 * height**2 < self.area < 0.6 * lens.width * lens.height
        return height >= least_height and width < 2 * height and solid

    def absorb(self, piece: "_Blob") -> bool:
        """Take in a smaller piece if it lies where a cut-off head, leg or hand would."""
        left, top, right, bottom = self.box
        size = max(bottom - top, 2.4 * self.area**0.5)
        reach = piece.area**0.5
        sideways, upright = round(min(0.06 * size, reach / 2)), round(min(0.3 * size, 1.5 * reach))
        width, height = piece.box[2] - piece.box[0], piece.box[3] - piece.box[1]
        if piece.box[1] >= bottom - 2 and (
            piece.area < 0.025 * self.area or width > max(0.4 * size, 2 * height)
        ):
            upright = 2  # Too small or too long for a foot: what is left of a shadow, or a caption.
        if not overlaps(piece.box, (left - sideways, top - upright, right + sideways, bottom + upright)):
            return False
        if piece.area >= 0.004 * self.area:  # Anything smaller is speckle.
            self.labels += piece.labels
            self.area += piece.area
            self.box = union(self.box, piece.box)
        return True


def _join(pieces: list[_Blob]) -> list[_Blob]:
    """Group pieces, which come largest first."""
    groups = []
    while pieces:
        group, *pieces = pieces
        for _ in range(2):  # A foot is near the body only once its shin has joined.
            pieces = [piece for piece in pieces if not group.absorb(piece)]
        groups.append(group)
    return groups


@kernel
def _measured(labels: np.ndarray, count: int) -> np.ndarray:
    """Each label's box and area, (count, 5). Going by runs is several times faster than OpenCV's own."""
    stats = np.zeros((count, 5), np.int64)
    stats[:, :2] = labels.size
    for row in range(len(labels)):
        line, start = labels[row], 0
        for end in range(1, len(line) + 1):
            if end == len(line) or line[end] != line[start]:
                piece = stats[line[start]]
                piece[0], piece[1] = min(piece[0], start), min(piece[1], row)
                piece[2], piece[3], piece[4] = max(piece[2], end), row + 1, piece[4] + end - start
                start = end
    return stats


def _mended(labels: np.ndarray, pieces: list[int], count: int) -> np.ndarray:
    """The pieces as one 0/1 mask. Above the knees, bridges side by side merge, and lone threads go."""
    if len(pieces) == 1:
        return (labels == pieces[0]).view(np.uint8)
    chosen = np.zeros(count, dtype=np.bool_)
    chosen[pieces] = True
    mask, bridges = _bridged(labels.copy(), chosen)
    trunk = bridges[: round(_KNEES * len(mask))]
    for operation, share in ((cv2.MORPH_CLOSE, 0.1), (cv2.MORPH_OPEN, 0.03)):
        if not trunk.any():
            break
        across = np.ones((1, 2 * round(share * len(mask) / 2) + 1), np.uint8)
        trunk[:] = cv2.morphologyEx(trunk, operation, across, borderValue=0)
    return mask | bridges


@kernel
def _bridged(labels: np.ndarray, chosen: np.ndarray) -> tuple:
    """The chosen pieces, and bridges where one lies just above another: clothes matched the scene."""
    mask, bridges = np.zeros((2, *labels.shape), dtype=np.uint8)
    last_label, last_row = np.zeros((2, labels.shape[1]), dtype=np.int64)
    for row in range(len(labels)):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            if chosen[label]:
                if 0 != last_label[column] != label and row - last_row[column] < _LONGEST_BRIDGE * len(mask):
                    bridges[last_row[column] : row, column] = 1
                mask[row, column], last_label[column], last_row[column] = 1, label, row
    return mask, bridges


def _fill_bands(mask: np.ndarray) -> None:
    """Fill holes that lie across the body. The real ones, between limbs, stand upright."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, parent in zip(contours, hierarchy[0, :, 3].tolist(), strict=True):
        if parent >= 0:
            _, _, width, height = cv2.boundingRect(contour)
            if width > 0.8 * height:
                cv2.fillPoly(mask, [contour], (1,))
