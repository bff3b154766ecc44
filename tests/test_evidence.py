"""The kernel that remembers the last moments, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from core.body.motion import RATE
from core.tracking.evidence import _remember
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES


@pytest.mark.parametrize("n_features", [1, 8, 11])
@pytest.mark.parametrize("step", [5, 60])
def test_change_travel_and_novelty(rng, n_features, step):
    times = 0.007 * np.cumsum(step + rng.integers(-2, 3, 25))  # None is within the slack of a limit.
    moments = np.column_stack([times, rng.normal(size=(len(times), 4 + n_features))])
    recent = moments[:0]
    for count, now in enumerate(moments, 1):
        recent, shape, since, spread, velocity, receding, lift, novelty = _remember(
            recent, tuple(now[:5]), now[5:]
        )
        older = np.count_nonzero(now[0] - times > (TRAVEL_FRAMES - 0.1) / RATE)
        assert_array_equal(recent, kept := moments[max(older - 1, 0) : count])

        then = now[0] - CHANGE_FRAMES / RATE
        change = now - [np.interp(then, kept[:, 0], column, left=np.nan) for column in kept.T]
        assert_allclose([lift, *shape], [change[4], *now[5:], *np.nan_to_num(change[5:])], atol=1e-6)
        if not (half := len(kept) // 2):
            assert (since, spread, velocity, receding, novelty) == (0, 0, 0, 0, 1)
            continue
        slopes = np.polyfit(kept[:, 0], kept[:, 1:4], 1)[0]
        assert_allclose([velocity.real, velocity.imag, receding], slopes)
        assert_allclose([since, spread], [now[0] - kept[-2, 0], len(kept) * kept[:, 0].var()])
        stir = np.sum((kept[-half:, 5:13] - kept[:half, 5:13]).mean(axis=0) ** 2)
        assert novelty == pytest.approx(max(stir / (stir + 1), 0.02))
