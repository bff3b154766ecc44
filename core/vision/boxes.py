"""Upright rectangles of pixels."""

from collections.abc import Iterable

Box = tuple[int, int, int, int]  # Left, top, right, bottom; the last two are outside it.


def area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def common(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def overlaps(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def share_within(box: Box, other: Box) -> float:
    return area(common(box, other)) / max(area(box), 1)


def similarity(a: Box, b: Box) -> float:
    """From 1 for the same box to 0 for two that are apart."""
    return area(common(a, b)) / max(area(union(a, b)), 1)


def union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def apart(boxes: Iterable[Box]) -> list[Box]:
    """Boxes that cover the same ground, of which no two overlap."""
    kept: list[Box] = []
    for box in boxes:
        while other := next((other for other in kept if overlaps(box, other)), None):
            kept.remove(other)
            box = union(box, other)
        kept.append(box)
    return kept


def around(box: Box, share: float, shape: tuple[int, ...]) -> Box:
    """Grown by a share of its height and a few pixels, within a picture of shape (..., H, W)."""
    margin = round(share * (box[3] - box[1])) + 4
    left, top, right, bottom = box
    return (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, shape[-1]),
        min(bottom + margin, shape[-2]),
    )


def widened(box: Box, least: int, shape: tuple[int, ...]) -> Box:
    """At least so wide, within a picture of shape (..., H, W)."""
    left = max(min(box[0], shape[-1] - least), 0)
    return left, box[1], max(box[2], min(left + least, shape[-1])), box[3]


def whole(shape: tuple[int, ...]) -> Box:
    return 0, 0, shape[-1], shape[-2]


def region(box: Box, within: Box = (0, 0, 0, 0)) -> tuple:
    """The box as an index into a picture (..., H, W), or into the part of one that lies `within` a box."""
    left, top = within[:2]
    return ..., slice(box[1] - top, box[3] - top), slice(box[0] - left, box[2] - left)


def scaled(box: Box, factor: float) -> Box:
    left, top, right, bottom = (round(edge * factor) for edge in box)
    return left, top, right, bottom
