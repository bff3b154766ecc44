"""People's outlines, picked out of a foreground mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.camera import Lens
from core.jit import kernel
from core.vision.boxes import Box, around, common, overlaps, region, union
from core.vision.features import edge_cuts
from core.vision.runs import paint, pieces_of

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

    @property
    def touches(self) -> tuple[bool, bool, bool, bool]:
        """The picture's left, top, right and bottom edge."""
        left, top, right, bottom = self.box
        return left == 0, top == 0, right == self.lens.width, bottom == self.lens.height

    def cut_off(self) -> float:
        """How much of the outline is the picture's edge, in heights of the silhouette."""
        return sum(edge_cuts(self.mask, self.touches)) / len(self.mask)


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
    least, (left, top) = max(SMALLEST * min(lens.width, lens.height), fewest_rows), corner
    runs, labels, measured = _largest_pieces(np.ascontiguousarray(foreground), lens.width)
    pieces = [_Blob([label], (a, b, c, d), area) for a, b, c, d, area, label in measured.tolist()]
    figures = []
    for blob in [blob for blob in _join(pieces) if blob.could_be_person(least, lens)][:_MOST_FIGURES]:
        mask = _mended(*_bridged(runs, labels, np.array(blob.labels), blob.box))
        _fill_bands(mask)
        figures.append(Silhouette(mask, left + blob.box[0], top + blob.box[1], lens))
    return figures


@kernel
def _largest_pieces(mask: np.ndarray, width: int) -> tuple:
    """As `pieces_of`, but with the pieces' labels too, largest first, and without captions."""
    runs, labels, pieces = pieces_of(mask, np.True_)
    largest, count = np.empty((_MOST_PIECES, 6), np.int64), 0
    for _ in range(min(len(pieces), _MOST_PIECES)):
        best = 0
        for p in range(len(pieces)):
            best = p if pieces[p, 4] > pieces[best, 4] else best
        for column in range(5):
            largest[count, column] = pieces[best, column]
        largest[count, 5], pieces[best, 4] = best, -1
        count += pieces[best, 2] - pieces[best, 0] < max(
            _BANNER * (pieces[best, 3] - pieces[best, 1]), width / 4
        )
    return runs, labels, largest[:count]


@dataclass(slots=True)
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


def _mended(mask: np.ndarray, bridges: np.ndarray, highest_bridge: int) -> np.ndarray:
    """Above the knees, bridges side by side merge, and lone threads go."""
    if highest_bridge == len(mask):
        return mask
    trunk = bridges[: round(_KNEES * len(mask))]
    if highest_bridge < len(trunk):
        for operation, share in ((cv2.MORPH_CLOSE, 0.1), (cv2.MORPH_OPEN, 0.03)):
            across = np.ones((1, 2 * round(share * len(mask) / 2) + 1), np.uint8)
            trunk[:] = cv2.morphologyEx(trunk, operation, across, borderValue=0)
    return mask | bridges


@kernel
def _bridged(runs: np.ndarray, labels: np.ndarray, pieces: np.ndarray, box: tuple) -> tuple:
    """Over a box: the pieces; bridges where one lies just above another, as clothes matched the scene; and
    the first row that has a bridge.
    """
    left, top, right, bottom = box
    mask, bridges = (
        np.zeros((bottom - top, right - left), np.uint8),
        np.zeros((bottom - top, right - left), np.uint8),
    )
    chosen, highest = np.zeros(len(runs), np.bool_), len(mask)
    for piece in pieces:
        chosen[piece] = True
    last_label, last_row = np.full(right - left, -1), np.zeros(right - left, np.int64)
    for r in range(len(runs)):
        if not chosen[labels[r]]:
            continue
        label, row, start, end = np.int64(labels[r]), runs[r, 0] - top, runs[r, 1] - left, runs[r, 2] - left
        paint(mask, row, start, end)
        for column in range(np.uintp(start), np.uintp(end if len(pieces) > 1 else start)):
            if -1 != last_label[column] != label and row - last_row[column] < _LONGEST_BRIDGE * len(mask):
                highest = min(highest, last_row[column])
                for between in range(last_row[column], row):
                    bridges[between, column] = 1
            last_label[column], last_row[column] = label, row
    return mask, bridges, highest


@kernel
def _fill_bands(mask: np.ndarray) -> None:
    """Fill holes that lie across the body. The real ones, between limbs, stand upright."""
    empty = mask.copy()
    flat = empty.reshape(-1)
    for i in range(len(flat)):
        flat[i] = flat[i] == 0
    runs, labels, gaps = pieces_of(empty, np.False_)
    for r in range(len(runs)):
        left, top, right, bottom = (
            gaps[labels[r], 0],
            gaps[labels[r], 1],
            gaps[labels[r], 2],
            gaps[labels[r], 3],
        )
        enclosed = min(left, top, mask.shape[1] - right, len(mask) - bottom) > 0
        if enclosed and right - left + 2 > 0.8 * (bottom - top + 2):
            paint(mask, runs[r, 0], runs[r, 1], runs[r, 2])
