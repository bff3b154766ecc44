import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from core.camera import Lens
from core.vision.background import Background
from core.vision.extractor import Extractor
from core.vision.outline import outline_points
from core.vision.people import Roster
from core.vision.silhouette import Silhouette, find_figures
from core.vision.subtraction import FAINT, STRONG, changes, peel_shadows
from tests.scenes import LENS, made_up_walk, masks_of, picture_of
from tracker_app.demo import empty_room

ROOM = empty_room(LENS)


@pytest.fixture(scope="module")
def masks():
    return list(masks_of(made_up_walk(start=(-1.5, 0, -4.5))))


def overlap(person, truth):
    found = np.zeros_like(truth)
    left, top, right, bottom = person.box
    found[top:bottom, left:right] = person.mask
    return (found & truth).sum() / (found | truth).sum()


def extractor(samples=()):
    extract = Extractor(LENS, Roster(1), Background(samples) if samples else None)
    return lambda time, picture: (main := extract(time, picture).people.get(0)) and main.silhouette


def dressed(mask, colour=(60, 70, 170), room=ROOM):
    return picture_of(np.where(mask[..., None], np.uint8(colour), room))


def test_outline_points_lie_on_a_ring_and_face_out_of_it():
    lens = Lens(201, 201)
    radii = np.hypot(*np.mgrid[-80:81, -80:81])
    points = outline_points(Silhouette(((radii <= 80) & (radii > 40)).view(np.uint8), 20, 20, lens))
    found = np.hypot(*points[:, :2].T)
    outer = found * lens.focal > 60
    assert 0.6 < outer.mean() < 0.72
    assert_allclose(found * lens.focal, np.where(outer, 80, 40), atol=0.7)
    assert_allclose((points[:, :2] * points[:, 2:]).sum(axis=1) / found, np.where(outer, 1, -1), atol=0.05)


def test_a_broken_figure_is_mended_and_litter_is_left(masks):
    mask = masks[20].astype(np.uint8)
    top = mask.any(axis=1).argmax()
    mask[top + 60 : top + 72] = 0
    mask[5:40, 600:620] = mask[300, ::7] = 1
    assert overlap(find_figures(mask, LENS)[0], masks[20]) > 0.95


def test_the_picture_edge_is_not_outline(masks):
    waist = masks[20].any(axis=1).argmax() + 90
    lens = Lens(LENS.width, int(waist))
    person = find_figures(masks[20][:waist].view(np.uint8), lens)[0]
    assert person.cut_off() > 0.2
    assert (outline_points(person)[:, 3] < -0.95).sum() < 3


@pytest.mark.parametrize("count", [1, 2, 8, 21])
def test_the_background_is_the_median(rng, count):
    samples = rng.integers(0, 256, (count, 3, 9, 11), dtype=np.uint8)
    assert_array_equal(Background(list(samples)).picture, np.sort(samples, axis=0)[count // 2])


def test_the_background_drifts_one_level_except_under_the_person(rng):
    old, new = rng.integers(0, 256, (2, 3, 9, 11), dtype=np.uint8)
    background, expected = Background([old]), old + np.sign(gap := new.astype(int) - old) * (abs(gap) > 2)
    expected[:, 2:5, 1:7] = old[:, 2:5, 1:7]
    free = np.ones((9, 11), np.uint8)
    free[2:5, 1:7] = 0
    background.learn(new, free, 1)
    assert_array_equal(background.picture, expected)


def test_changes_are_sorted_into_none_faint_and_strong():
    empty = np.tile(np.uint8([116, 128, 128])[:, None, None], (1, 1, 18))
    same, noise, shadow, black, bright, red = (
        (116, 128, 128),
        (120, 130, 127),
        (86, 128, 128),
        (30, 128, 128),
        (170, 128, 128),
        (116, 120, 150),
    )
    picture = np.ascontiguousarray(np.uint8([same, noise, shadow, black, bright, red] * 3).T[:, None])
    found = changes(picture, empty, np.zeros((2, 1, 18), np.uint8), (1.0, 0.0, 0.0), (0, 0, 18, 1), 1)
    assert found.tolist() == [[0, 0, FAINT, STRONG, STRONG, STRONG] * 3]


def test_an_unchanged_picture_has_no_changes_whatever_its_colours(rng):
    picture = rng.integers(0, 256, (3, 40, 50), dtype=np.uint8)
    assert not changes(
        picture, picture, np.zeros((2, 40, 50), np.uint8), (1.0, 0.0, 0.0), (0, 0, 50, 40), 1
    ).any()


def test_peeling_matches_a_plain_search(rng):
    changed = rng.choice(np.uint8([0, FAINT, STRONG]), (20, 25), p=[0.1, 0.65, 0.25])
    flat = np.full(changed.shape, 100, np.uint8)

    def is_open(ray):
        return STRONG not in ray[: [*ray.tolist(), 0].index(0)]

    expected = [
        [not any(map(is_open, (line[x:], line[x::-1], changed[y:, x]))) for x in range(25)]
        for y, line in enumerate(changed)
    ]
    assert_array_equal(peel_shadows(changed, flat, flat, 0 * flat, 0, 0), expected)


@pytest.mark.parametrize(
    ("colour", "darkness"),
    [((60, 70, 170), 0.35), ((60, 70, 170), 0.62), ((120, 126, 130), 0.35)],
    ids=["red", "on a glossy floor", "the grey of a shadow"],
)
def test_shadow_reflection_and_exposure_are_left_out(masks, colour, darkness):
    truth = masks[30]
    floor = len(truth) - truth.any(axis=1)[::-1].argmax()
    shade = np.zeros(truth.shape, np.float32)
    shade[floor:] = truth[floor - 1 :: -1][: len(truth) - floor]
    cv2.ellipse(shade, (int(truth.nonzero()[1].mean()) + 50, int(floor) - 6), (70, 9), 0, 0, 360, 1, -1)
    room = np.uint8(0.88 * ROOM * (1 - darkness * cv2.GaussianBlur(shade, (0, 0), 14 * darkness))[..., None])
    extract = extractor([dressed(mask, colour) for mask in masks[::5]])
    person = extract(0.0, dressed(truth, colour, room))
    assert overlap(person, truth) > 0.8
    assert person.box[2] <= truth.nonzero()[1].max() + 3
    assert person.box[3] <= floor + 2


def test_sensor_noise_is_learned(masks, rng):
    def noisy(mask):
        return np.uint8(np.clip(dressed(mask) + rng.normal(0, 5, (3, *mask.shape)), 0, 255))

    extract = extractor([noisy(mask) for mask in masks[::4]])
    assert extract(0.0, noisy(np.zeros_like(masks[0]))) is None
    assert overlap(extract(0.1, noisy(masks[30])), masks[30]) > 0.9
