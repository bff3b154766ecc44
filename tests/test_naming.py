import numpy as np
import pytest

from core.tracking.naming import Namer

NAMES = ["stand", "sit", "squat", "walk"]


def frames(*bouts, rate=30):
    votes = np.concatenate([[NAMES.index(name)] * round(seconds * rate) for name, seconds in bouts]).tolist()
    return (np.arange(len(votes)) / rate).tolist(), votes


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_the_way_into_a_squat_is_a_squat_and_the_pause_after_it_stays(rate):
    seen = [("stand", 1), *[("sit", 0.3), ("squat", 1.4), ("sit", 0.3), ("stand", 0.5)] * 2]
    wanted = [("stand", 1), *[("squat", 2), ("stand", 0.5)] * 2]
    assert Namer(NAMES)(*frames(*seen, rate=rate)) == frames(*wanted, rate=rate)[1]


def test_a_change_of_activity_stays_where_it_is():
    times, votes = frames(("walk", 4), ("sit", 4), ("walk", 4))
    assert Namer(NAMES)(times, votes) == votes


def test_a_call_remembers_the_frames_before_it_once():
    times, votes = frames(("walk", 2), ("sit", 0.5), ("walk", 0.5), ("squat", 1.2), ("walk", 2))
    name = Namer(NAMES)
    name(times[:130], votes[:130])
    assert name(times[60:], votes[60:]) == Namer(NAMES)(times, votes)[60:]
