"""Lanes, and the products that are made of them, against NumPy."""

import numpy as np
import pytest
from numba import njit
from numba.core.errors import NumbaError
from numpy.testing import assert_allclose, assert_array_equal

from core import lanes
from core.lanes import any_above, if_less, least, load, most, plus_product, shuffled, spread, store, summed
from core.matrices import add_product, inverse, times


@pytest.mark.parametrize(("count", "dtype"), [(1, np.float64), (7, np.float64), (24, np.float32)])
def test_lanes_do_what_arrays_do(rng, count, dtype):
    order = tuple(rng.permutation(count).tolist())

    @njit
    def work(given, out):
        a, b = load(given, (0, 1), count), load(given, (1, 1), count)
        store(out, (0, 1), (a + b) * (2 - a) / (b - 0.5))
        store(out, (1, 1), max(min(a, b), -6) + np.sqrt(abs(a)) + np.rint(b))
        store(out, (2, 1), plus_product(a, b, 3) + spread(given[0, 0], a))
        store(out, (3, 1), if_less(a, b, shuffled(a, order), 7))
        # All are negative, so the zeros in spare lanes would show.
        return summed(a + 1), least(abs(a)), most(a), any_above(a, -1), any_above(a, most(a) - 0.01)

    given, out = rng.uniform(-9, -2, (2, count + 2)).astype(dtype), np.full((4, count + 2), 99, dtype)
    found, (a, b) = work(given, out), given[:, 1:-1]
    expected = [
        (a + b) * (2 - a) / (b - 0.5),
        np.maximum(np.minimum(a, b), -6) + np.sqrt(-a) + np.rint(b),
        a + 3 * b + given[0, 0],
        np.where(a < b, a[list(order)], 7),
    ]
    assert_allclose(out, np.pad(expected, [(0, 0), (1, 1)], constant_values=99), rtol=1e-5)
    assert_allclose(found, [(a + 1).sum(), -a.max(), a.max(), False, True], rtol=1e-5)


def copy(source, start, target, place):
    store(target, (0, place), load(source, (0, start), 5))


@pytest.mark.parametrize("values", [np.uint8([[0, 1, 127, 128, 255]]), np.int16([[-32768, -1, 0, 1, 32767]])])
def test_small_integers_keep_their_sign(values):
    wide, narrow, copying = np.zeros((1, 5), np.float32), np.zeros_like(values), njit(copy)
    copying(values, 0, wide, 0)
    copying(wide, 0, narrow, 0)
    assert_array_equal([wide, narrow], [values, values])


def test_lanes_honour_bounds_checking():
    checked, source, target = njit(boundscheck=True)(copy), np.ones((2, 8)), np.zeros((2, 8))
    for start, place in [(4, 0), (0, 4), (-1, 0), (0, -1)]:
        with pytest.raises(IndexError):
            checked(source, start, target, place)
    assert not target.any()
    checked(source, 3, target, 3)
    assert target.sum() == 5

    bits = njit(boundscheck=True)(lambda pixels, start: lanes.nonzero_bits(pixels, start))
    assert bits(np.uint8([9, 0, 200] + [0] * 61 + [1]), 1) == 2 + 2**63
    with pytest.raises(IndexError):
        bits(np.zeros(65, np.uint8), 2)


@pytest.mark.parametrize("target", [np.zeros((2, 8), order="F"), np.zeros((2, 8), np.float32)])
def test_lanes_refuse_another_order_or_precision(target):
    with pytest.raises((TypeError, NumbaError), match=r"C-contiguous|store"):
        njit(copy)(np.ones((2, 8)), 0, target, 0)


def test_products_and_inverses_of_every_odd_size(rng):
    @njit
    def work(out, left, right, square):
        add_product(out, left, right)
        return times(left, right[:-1, 0].copy()), inverse(square)

    for size in (1, 2, 7, 8, 9, 15, 16, 17, 63, 64, 65, 72, 137):
        inner = size + int(rng.integers(3))
        out, right = rng.normal(size=(3, size)), rng.normal(size=(inner + 1, size))
        left = rng.normal(size=(3, inner)) * (rng.random((3, inner)) < [[0], [0.5], [1]])
        square, expected = right.T @ right + np.eye(size), out + left @ right[:-1]
        product, inverted = work(out, left, right, square)
        assert_allclose(out, expected, atol=1e-10)
        assert_allclose(product, left @ right[:-1, 0], atol=1e-10)
        assert_allclose(inverted, np.linalg.inv(square), atol=1e-10)
