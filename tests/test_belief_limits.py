"""The belief stays small and finite under any model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.tracking.beam import survivors
from core.tracking.belief import _weigh
from core.tracking.motion_model import N_VIEWS


def test_states_that_all_tie_are_thinned_evenly():
    count = 20_000
    belief = np.full((count, N_VIEWS), 1 / count / N_VIEWS, np.float32)
    kept = survivors(np.arange(count), belief, np.zeros(count // 2, int), 80, 6, np.array([0]), 0)
    assert len(kept) < 2200
    assert np.diff(kept).max() < 30


@pytest.mark.parametrize("weight", [0, np.nan, np.inf])
def test_a_frame_that_rules_everything_out_leaves_no_knowledge(rng, weight):
    belief = rng.random((4, N_VIEWS), np.float32)
    _weigh(belief, np.full_like(belief, weight))
    assert_allclose(belief, 1 / belief.size, rtol=1e-6)
