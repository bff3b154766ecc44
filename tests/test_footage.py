import cv2
import numpy as np
import pytest

from core.vision.hints import Hint
from tests.clips import write_video
from tests.sets import (
    BLUE,
    LENS,
    NOBODY,
    RATE,
    RED,
    colourful,
    crossing,
    marching,
    overlaps,
    shot,
    view,
    watch,
)
from tracker_app import InputError, Tracker, track

ACROSS = np.linspace(0, 1, LENS.width)[None, :, None]


@pytest.fixture
def fetches(monkeypatch):
    """The stand-in can be fetched, and this lists each time that it is."""
    fetched = []
    monkeypatch.setattr("tracker_app.silhouette_choice.fetch_network", fetched.append)
    monkeypatch.setattr("tracker_app.silhouette_choice.load_network", lambda _: colourful)
    return fetched


@pytest.fixture
def cached(fetches, monkeypatch):
    monkeypatch.setattr("tracker_app.silhouette_choice.cached_network", lambda: b"the stand-in")


def lit(image, light):
    return np.uint8(np.clip(image * light, 0, 255))


def handheld(masks):
    turns = [(0.8 * i - 20 + 3 * np.sin(i / 2), 4 * np.cos(i / 3)) for i in range(len(masks))]
    return [shot((mask, RED), scene=view(turned)) for mask, turned in zip(masks, turns, strict=True)]


def captioned(i, mask):
    image = shot((mask, RED))
    return cv2.putText(image, "Lesson 1: walking", (10, 20), 0, 0.7, (255, 255, 255), 2) if i > 20 else image


def bannered(i, mask):
    image = shot((mask, RED))
    return cv2.rectangle(image, (0, 158), (250, 175), (20, 20, 20), -1) if i > 30 else image


def subtitled(i, mask):
    image = shot((mask, RED))
    return (
        cv2.putText(image, "and so on", (190, 165), 0, 0.7, (255, 255, 255), 2)
        if 8 < i < 20 or i > 44
        else image
    )


def sunlit(_, mask):
    foot = mask.any(axis=1).nonzero()[0][-1]
    lying = cv2.warpAffine(
        mask.view(np.uint8), np.array([[1, -0.9, 0.9 * foot], [0, 0.15, 0.85 * foot]]), mask.shape[::-1]
    )
    return shot((mask, RED), scene=lit(view(), 1 - 0.55 * lying[..., None]))


def mirrored(_, mask):
    image = shot((mask, RED))
    small = cv2.resize(mask.view(np.uint8)[:, ::-1], None, fx=0.2, fy=0.2)
    image[: len(small), 100 : 100 + small.shape[1]][small > 0] = RED
    return image


TROUBLES = {
    "none": lambda i, mask: shot((mask, RED)),
    "exposure drifts": lambda i, mask: lit(shot((mask, RED)), 1.25 - i / 70),
    "white balance drifts": lambda i, mask: lit(shot((mask, RED)), 1 + np.array([-1, 0, 1]) * i / 200),
    "lights go down": lambda i, mask: lit(shot((mask, RED)), 0.4 if i > 20 else 1),
    "a lamp comes on": lambda i, mask: lit(shot((mask, RED)), 0.6 + (i > 28) * ACROSS * (0.5, 0.6, 0.7)),
    "the camera is bumped": lambda i, mask: shot((mask, RED), scene=view((7.3, -4.6) if i > 20 else (0, 0))),
    "a hard shadow": sunlit,
    "a caption": captioned,
    "a banner under the feet": bannered,
    "subtitles": subtitled,
    "a mirror": mirrored,
    "grey": lambda i, mask: shot((mask, (45, 45, 45)))[..., 0],
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_background_holds_up_and_needs_no_network(fetches, trouble):
    views, method = watch([TROUBLES[trouble](i, mask) for i, mask in enumerate(crossing())])
    found = overlaps(views, crossing())
    assert (method, fetches) == ("background subtraction", [])
    assert found.mean() > 0.88
    assert found.min() > (0.6 if trouble == "subtitles" else 0.7)  # A new letter can pass for a foot.


@pytest.mark.parametrize("trouble", sorted(TROUBLES.keys() - {"grey", "white balance drifts"}))
def test_the_network_finds_somebody_who_stays_in_one_place(fetches, trouble):
    views, method = watch([TROUBLES[trouble](i, mask) for i, mask in enumerate(marching())])
    assert (method, len(fetches)) == ("the network and a background", 1)
    assert overlaps(views, marching()).mean() > 0.85


def test_a_moment_of_the_empty_room_is_background_enough(fetches):
    masks = [NOBODY] * 5 + marching()
    views, _ = watch([shot((mask, RED)) for mask in masks])
    assert fetches == []
    assert overlaps(views, masks).min() > 0.85


def test_a_handheld_camera_takes_the_network_and_is_reported(fetches):
    views, method = watch(handheld(crossing()))
    assert method == "the network alone"
    assert overlaps(views, crossing()).mean() > 0.85
    assert all(
        each.people[0].silhouette.camera_moves and each.hint is Hint.CAMERA_MOVES
        for each in views[RATE + 3 :]
    )


@pytest.mark.usefixtures("cached")
def test_looking_early_on_another_thread_gives_the_same_outlines():
    views, _ = watch(handheld(crossing()), rate=2 * RATE, coming=3)
    assert (
        overlaps(views, crossing()).mean()
        > overlaps(watch(handheld(crossing()), rate=2 * RATE)[0], crossing()).mean() - 0.02
    )


def test_a_camera_that_is_picked_up_later_takes_the_network_then(fetches):
    masks = [NOBODY] * 20 + crossing()
    views, method = watch([view((-20, 4))] * 20 + handheld(crossing()), live=True)
    assert (method, len(fetches)) == ("the network alone", 1)
    assert overlaps(views, masks)[-25:].min() > 0.75


def test_the_background_gives_back_what_the_network_misses_and_takes_the_chair_away(fetches, monkeypatch):
    chair = NOBODY.copy()
    chair[100:135, 140:150] = True

    def flawed(rgb):
        sure = colourful(rgb)
        furniture = rgb[2] > rgb[0]
        thick = cv2.morphologyEx(sure * ~furniture, cv2.MORPH_OPEN, np.ones((1, 15), np.uint8))
        thick[150:] = (sure * ~furniture)[150:]
        return np.maximum(thick, 0.7 * sure * furniture)

    monkeypatch.setattr("tracker_app.silhouette_choice.load_network", lambda _: flawed)
    masks, scene = crossing()[15:35], shot((chair, BLUE))
    images = [shot((mask, RED), scene=scene) for mask in masks]
    alone = overlaps(watch(images[:RATE], live=True, silhouettes="network")[0], masks[:RATE])
    fused = overlaps(
        watch([scene] * 20 + images, live=True, silhouettes="network")[0][20 : 20 + RATE], masks[:RATE]
    )
    assert alone[5:].mean() < 0.84
    assert fused[5:].mean() > 0.88


@pytest.mark.usefixtures("cached")
def test_live_tracking_starts_with_the_person_in_view(fetches):
    views, _ = watch([shot((mask, RED)) for mask in marching()], live=True)
    assert fetches == []
    assert overlaps(views, marching()).min() > 0.7


@pytest.mark.usefixtures("cached")
def test_a_live_picture_that_starts_empty_goes_by_its_background():
    masks = [NOBODY] * 20 + crossing()
    views, method = watch([shot((mask, (40, 40, 40))) for mask in masks], live=True)
    assert method == "background subtraction"
    assert overlaps(views, masks).min() > 0.85


def test_live_tracking_fetches_the_network_once_it_finds_somebody_in_its_background(fetches):
    views, _ = watch([shot((mask, RED)) for mask in marching()], live=True)
    assert len(fetches) == 1
    assert {each.hint for each in views[:RATE]} == {Hint.LEARNING}
    assert overlaps(views, marching())[RATE + 2 :].min() > 0.7


def test_a_ghost_is_forgotten_once_the_person_leaves_it():
    masks = [crossing()[0]] * 20 + crossing()
    views, _ = watch([shot((mask, RED)) for mask in masks], live=True, silhouettes="background")
    assert overlaps(views, masks)[-25:].min() > 0.85
    assert views[-1].hint is None


def test_somebody_who_stands_still_for_minutes_while_the_light_drifts_does_not_fade():
    masks = [NOBODY] * 3 + [marching()[0]] * 400
    images = [lit(shot((mask, RED)), 1 - i / 1000) for i, mask in enumerate(masks)]
    views, method = watch(images, live=True, rate=2)
    assert method == "background subtraction"
    assert overlaps(views, masks).min() > 0.85


def test_a_starved_encoder_makes_no_ghosts(rng):
    """Each key frame gets the colours of the blocks wrong in another way."""
    errors = rng.integers(-16, 17, (5, 12, 20, 3)).repeat(16, axis=1).repeat(16, axis=2)[:, : LENS.height]
    masks = [NOBODY] * 40 + crossing()
    images = [np.uint8(shot((mask, RED)) + errors[i // 18]) for i, mask in enumerate(masks)]
    views, _ = watch(images, live=True, silhouettes="background")
    assert not any(each.people for each in views[:40])
    assert np.median(overlaps(views, masks)[40:]) > 0.8


@pytest.mark.parametrize("card", [0, 200, None], ids=["black", "white", "another scene"])
@pytest.mark.parametrize("seconds", [0.5, 1.5])
def test_a_title_does_not_spoil_the_background(fetches, card, seconds):
    title = [view((-50, 25))[::-1] if card is None else 0 * view() + np.uint8(card)] * int(seconds * RATE)
    views, _ = watch(title + [shot((mask, RED)) for mask in crossing()])
    assert fetches == []
    assert overlaps(views, [NOBODY] * len(title) + crossing()).min() > 0.85


def test_a_camera_that_starts_black_learns_the_room_again():
    masks = [NOBODY] * 45 + crossing()
    views, _ = watch([shot((mask, RED)) * np.uint8(i > 20) for i, mask in enumerate(masks)], live=True)
    assert overlaps(views, masks).min() > 0.85


@pytest.mark.usefixtures("cached")
def test_a_pan_too_fast_to_follow_still_counts_as_a_move():
    images = [shot((mask, RED), scene=np.roll(view(), 37 * i, axis=1)) for i, mask in enumerate(marching())]
    views, method = watch(images)
    assert method == "the network alone"
    assert all(each.people[0].silhouette.camera_moves for each in views[RATE:])


@pytest.mark.usefixtures("cached")
@pytest.mark.parametrize("shape", [(32, 32), (32, 8192), (3000, 33)])
@pytest.mark.parametrize("silhouettes", ["background", "network"])
def test_pictures_of_any_shape_have_nobody_in_them(rng, shape, silhouettes):
    images = [rng.integers(90, 130, shape, dtype=np.uint8) for _ in range(4)]
    assert not any(each.people for each in watch(images, silhouettes=silhouettes)[0])


def test_darkness_is_named():
    views, _ = watch([lit(view(), 0.1)] * 3, live=True)
    assert views[-1].hint is Hint.DARK


@pytest.mark.parametrize(("moving", "reason"), [(False, "stays in one place"), (True, "the camera moves")])
@pytest.mark.filterwarnings("ignore:This input needs")
def test_offline_a_clip_that_needs_the_network_is_refused_with_the_cures(tmp_path, moving, reason):
    images = handheld(crossing()) if moving else [shot((mask, RED)) for mask in marching()]
    with pytest.raises(InputError, match=f"{reason}.*--segmenter.*--background.*--masks"):
        track(write_video(tmp_path / "clip.mp4", images))


def test_offline_a_live_picture_that_needs_the_network_is_never_sure(model):
    tracker = Tracker(model=model, fov=LENS.fov)
    with pytest.warns(UserWarning, match="network"):
        poses = [tracker.update(shot((mask, RED)), i / RATE) for i, mask in enumerate(marching())]
    assert "tracking" not in {pose.status for pose in poses}
    assert poses[0].hint == Hint.LEARNING
    assert poses[-1].hint == Hint.IN_BACKGROUND
