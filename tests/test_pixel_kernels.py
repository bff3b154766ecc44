"""The kernels for pixels and digits against OpenCV, SciPy and Python, at sizes on either side of a block."""

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from core.vision.runs import pieces_of, runs_of
from core.vision.silhouette import _fill_bands
from core.vision.subtraction import BLACK
from core.vision.trimming import trim_blur, vote
from tracker_app.exports.decimals import lines
from tracker_app.sources.frame import Frame


def masks(rng, widths=(1, 2, 63, 64, 65, 128, 131)):
    for width in widths:
        for height in (1, 2, 23):
            yield np.uint8(np.indices((height, width)).sum(axis=0) % 2)
            yield from (np.uint8(rng.random((height, width)) < share) for share in (0, 0.1, 0.5, 0.85, 1))


def test_runs_are_the_stretches_that_are_not_zero(rng):
    for mask in masks(rng):
        rows, edges = np.nonzero(np.diff(np.pad(mask, [(0, 0), (1, 1)])))
        levels = mask * rng.integers(1, 256, mask.shape, np.uint8)
        assert_array_equal(runs_of(levels), np.column_stack([rows[::2], edges[::2], edges[1::2]]))


@pytest.mark.parametrize("diagonal", [0, 1])
def test_pieces_are_the_connected_components(rng, diagonal):
    for mask in masks(rng):
        expected, _ = ndimage.label(mask, ndimage.generate_binary_structure(2, 1 + diagonal))
        (runs, labels, pieces), found = pieces_of(mask, diagonal), np.zeros_like(expected)
        for (row, start, end), label in zip(runs, labels, strict=True):
            found[row, start:end] = label + 1
        assert_array_equal(found, expected)
        boxes = zip(ndimage.find_objects(expected), np.bincount(expected.ravel())[1:], strict=True)
        assert pieces.tolist() == [[x.start, y.start, x.stop, y.stop, area] for (y, x), area in boxes]


def test_only_enclosed_holes_that_lie_across_are_filled(rng):
    for mask in masks(rng):
        holes, expected = ndimage.label(ndimage.binary_fill_holes(mask) > mask)[0], mask.copy()
        for label, (y, x) in enumerate(ndimage.find_objects(holes), 1):
            expected[holes == label] = x.stop - x.start + 2 > 0.8 * (y.stop - y.start + 2)
        _fill_bands(mask)
        assert_array_equal(mask, expected)


@pytest.mark.parametrize("reach", range(4))
def test_a_vote_is_a_box_filter(rng, reach):
    side = 2 * reach + 1
    for mask in masks(rng, widths=(16, 17, 31, 32, 45)):
        if len(mask) > reach:  # A person is a hundred times as tall.
            counts = cv2.boxFilter(mask, -1, (side, side), normalize=False)
            assert_array_equal(vote(mask, reach), counts >= 0.45 * side**2)


@pytest.mark.parametrize("margins", [(0, 0), (0, 3), (3, 0), (1, 1)])
def test_blur_is_trimmed_half_way_up_an_edge(rng, margins):
    square, gain = np.ones((3, 3), np.uint8), 1.25
    for mask in masks(rng, widths=(16, 17, 32, 45)):
        luma, empty = rng.integers(0, rng.choice([24, 256]), (2, *np.add(mask.shape, sum(margins))), np.uint8)
        change = cv2.absdiff(luma, cv2.convertScaleAbs(empty, alpha=gain, beta=BLACK * (1 - gain)))
        halfway = np.rint(0.4 * cv2.dilate(change, square))
        faint = ((halfway >= 8) & (change < halfway))[margins[0] :, margins[0] :]
        expected = np.where(faint[: len(mask), : mask.shape[1]], cv2.erode(mask, square), mask)
        assert_array_equal(trim_blur(mask, luma, empty, gain, margins[0], margins[0]), expected)


@pytest.mark.parametrize("size", [(32, 32), (33, 47), (640, 360)])
def test_halving_is_opencvs(rng, size):
    image = av.VideoFrame(2 * size[0], 2 * size[1], "yuv420p")
    planes = []
    for plane in image.planes:
        plane.update(levels := rng.integers(0, 256, (plane.height, plane.line_size), np.uint8))
        planes.append(cv2.resize(levels[:, : plane.width], size, interpolation=cv2.INTER_AREA))
    assert_array_equal(Frame(0.0, image).picture(size), planes)


def test_decimals_are_pythons(rng):
    table = rng.normal(size=(300, 7)) * 10.0 ** rng.integers(-8, 6, (300, 7))
    table[:7] = np.array([0, -0.0, -1e-9, 0.99999999, -9.9999999, -1e12, np.nan])[:, None]
    expected = (";".join(f"{value:z.{places}f}" for places, value in enumerate(row)) for row in table)
    assert lines(table, np.arange(7), ";").decode().split("\n") == [*expected, ""]
    assert lines(table[:0], np.arange(7), ";") == b""


def test_the_longest_decimals_fit_their_room():
    assert lines(np.full((9, 1), -np.inf), np.array([6]), ",") == b"-1000000000000.000000\n" * 9
