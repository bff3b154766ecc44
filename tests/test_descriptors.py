import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.vision.descriptors import DESCRIPTION_SIGNS, HOG, MOMENTS, describe, hog
from core.vision.moments import exponents, find_runs
from tests.scenes import made_up_walk, masks_of


@pytest.fixture(scope="module")
def mask():
    return next(masks_of(made_up_walk(0.1, start=(0, 0, -3)))).astype(np.uint8)


def test_the_ten_moments_are_the_means_of_the_standardised_pixels_powers(mask):
    v, u = ((values - values.mean()) / values.std() for values in np.nonzero(mask))
    expected = [np.mean(u**p * v**q) for p, q in exponents(4)]
    assert len(expected) == 10
    assert_allclose(describe(MOMENTS, find_runs(mask, 0.0), 1.0), expected, atol=0.01)


@pytest.mark.parametrize("descriptor", [MOMENTS, HOG])
def test_a_mirror_changes_only_signs(mask, descriptor):
    own, mirrored = (
        describe(descriptor, find_runs(image.copy(), 0.0), 1.0) for image in (mask, mask[:, ::-1])
    )
    assert np.abs(own - mirrored).max() > 0.1
    assert_allclose(mirrored, own * DESCRIPTION_SIGNS[descriptor], atol=1e-3)


def test_hog_puts_a_level_edge_in_its_own_cell_and_orientation():
    image = np.zeros((50, 40), np.float32)
    image[25:, :] = 1
    sums, differences = hog(image).reshape(2, 5, 2, 5)
    assert_allclose(np.linalg.norm(sums[2, :, 2]), 1)
    assert_allclose(differences, 0, atol=1e-6)
