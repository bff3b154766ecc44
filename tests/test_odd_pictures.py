"""Pictures and masks of nothing human give no crash, and no NaN beside a pose."""

import numpy as np
import pytest

from core.methods import METHODS
from tests.clips import write_video
from tests.scenes import LENS, follow, made_up_walk, masks_of
from tracker_app import Track, Tracker
from tracker_app.demo import empty_room, film
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WALK = made_up_walk(0.2)


def odd_masks(shape, rng):
    rows, columns = np.indices(shape)
    row, column = rows == shape[0] // 2, columns == shape[1] // 4
    side = min(shape) * 2 // 3
    block = (abs(rows - shape[0] // 2) < side // 2) & (abs(columns - shape[1] // 4) < side // 4)
    checks, noise = (rows + columns) % 2 == 0, rng.random(shape)
    # Those within a block come first: they are of a person's size and place, and so reach the tracker.
    within = [block & checks, block & (noise < 0.5), block & (row | column), block & column, block]
    return [*within, row & column, row, column, checks, noise < 0.1, noise < 0.5, rows >= 0, rows < 0]


def assert_sound(track):
    posed = track.status != "absent"
    for name in ("heading", "joints", "pixels", "sd", "angles", "rotations", "camera"):
        assert np.isfinite(getattr(track, name)[posed]).all(), name


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_odd_masks_in_the_middle_of_a_walk(model, rng, method, causal):
    walk = list(masks_of(WALK))
    odd = odd_masks(walk[0].shape, rng)
    masks = [mask | np.roll(mask, 300, axis=1) for mask in [*walk, *odd, *walk[:2]]]
    track = follow(model, masks, causal=causal, method=method, people=3)
    assert_sound(track)
    assert len(set(track.person)) > 1
    assert (track.status[np.isin(track.frame, len(walk) + np.arange(len(odd)))] != "absent").any()


@pytest.mark.parametrize("shape", [(32, 32), (32, 8192), (8192, 32)])
@pytest.mark.parametrize("masks", [False, True])
def test_odd_pictures_of_the_smallest_and_thinnest_sizes(model, rng, tmp_path, shape, masks):
    pictures = [mask * np.uint8(255) for mask in odd_masks(shape, rng)[::-1] for _ in range(2)]
    pictures += list(rng.integers(0, 256, (8, *shape), np.uint8))
    clip = write_video(tmp_path / "odd.avi", pictures, "rawvideo", "gray")
    options = {"model": model, "masks": masks, "people": 2, "silhouettes": "auto" if masks else "background"}
    live = Tracker(**options)
    for poses in (
        [pose for pose, _ in Pipeline(clip, Options(**options)).results(with_frames=False)],
        [pose for i, picture in enumerate(pictures) for pose in live.update_all(picture, i / 10)],
    ):
        assert_sound(track := Track.of(poses))
        assert np.count_nonzero(track.person == 0) == len(pictures)


def test_odd_pictures_in_the_middle_of_a_film(model, rng):
    room, walk = empty_room(LENS), [picture for _, picture in film(WALK, LENS)]
    odd = [np.where(mask[..., None], 0, room) for mask in odd_masks(room.shape[:2], rng)]
    blank = [room * 0, room | 255, rng.integers(0, 256, room.shape, np.uint8)]
    live = Tracker(model=model, people=2, silhouettes="background")
    pictures = [*[room] * 35, *walk, *odd, *blank, *walk]
    track = Track.of(
        [pose for i, picture in enumerate(pictures) for pose in live.update_all(picture, i / 30)]
    )
    assert_sound(track)
    assert (track.status != "absent").any()
