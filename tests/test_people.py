import numpy as np
import pytest

from core.vision.hints import Hint
from tests.clips import write_video
from tests.sets import (
    BLUE,
    GREEN,
    LENS,
    NOBODY,
    RATE,
    RED,
    colourful,
    crossing,
    frames_of,
    marching,
    overlaps,
    shot,
    view,
    watch,
)
from tracker_app import InputError, Tracker, track
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline
from tracker_app.sources.source import Source

NEAR, FAR = crossing(-2.0, 4.5), crossing(2.0, 5.5)
PASSING = [shot((far, BLUE), (near, RED)) for near, far in zip(NEAR, FAR, strict=True)]
APART = np.r_[:18, 32 : len(NEAR)]


@pytest.fixture(params=["background", "network"])
def silhouettes(request, monkeypatch):
    monkeypatch.setattr("tracker_app.silhouette_choice.cached_network", lambda: b"the stand-in")
    monkeypatch.setattr("tracker_app.silhouette_choice.load_network", lambda _: colourful)
    return request.param


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("people") / "passing.mp4", PASSING, ticks=range(0, 2 * len(PASSING), 2)
    )


def test_two_people_keep_their_numbers_as_they_pass(silhouettes):
    views, _ = watch(PASSING, people=3, silhouettes=silhouettes)
    assert overlaps(views, NEAR, 0)[APART].min() > 0.75
    assert overlaps(views, FAR, 1)[APART].min() > 0.7
    assert not any(2 in each.people for each in views)
    assert Hint.OVERLAP in {each.people[0].trouble for each in views}


def test_people_in_masks_are_told_apart_by_their_motion():
    views, _ = watch([near | far for near, far in zip(NEAR, FAR, strict=True)], masks=True, people=2)
    assert overlaps(views, NEAR, 0)[APART].min() > 0.95
    assert overlaps(views, FAR, 1)[APART].min() > 0.95


def test_a_larger_passer_by_does_not_take_over(silhouettes):
    passer = [NOBODY] * 49 + crossing(2.0, 3.0)
    main = (marching() * 2)[: len(passer)]
    images = [view()] * 18 + [
        shot((one, RED), (other, GREEN)) for one, other in zip(main, passer, strict=True)
    ]
    views = watch(images, live=True, silhouettes=silhouettes)[0][18:]
    sound = [0 in each.people and not each.people[0].trouble for each in views]
    assert np.mean(sound) > 0.75
    assert np.percentile(overlaps(views, main)[sound], 5) > 0.7
    assert all(sound[-10:])


def test_the_main_person_of_a_file_need_not_come_first():
    main = [NOBODY] * 10 + NEAR
    other = FAR[:15] + [NOBODY] * (len(main) - 15)
    views, _ = watch([shot((far, BLUE), (near, RED)) for near, far in zip(main, other, strict=True)])
    assert overlaps(views, main)[14:].min() > 0.85


def test_number_0_is_kept_for_the_main_person_of_a_file():
    main, other = [NOBODY] * 10 + NEAR, FAR[:15] + [NOBODY] * (len(NEAR) - 5)
    views, _ = watch(
        [shot((far, BLUE), (near, RED)) for near, far in zip(main, other, strict=True)], people=2
    )
    assert overlaps(views, main, 0).min() > 0.85
    assert overlaps(views, other, 1).min() > 0.8


def test_somebody_who_comes_back_gets_their_number_back():
    gone = [NOBODY] * 30
    reds, blues = NEAR[:12] + gone + [NOBODY] * 8 + NEAR[:12], FAR[:12] + gone + FAR[:20]
    images = [view()] * 18 + [shot((blue, BLUE), (red, RED)) for red, blue in zip(reds, blues, strict=True)]
    views = watch(images, live=True, people=2)[0][18:]
    assert overlaps(views, reds, 0).min() > 0.85
    assert overlaps(views, blues, 1).min() > 0.8


def test_a_pillar_hides_the_person_without_changing_who_they_are(silhouettes):
    pillar = NOBODY.copy()
    pillar[:, 140:185] = True
    views, _ = watch([shot((mask, RED), (pillar, (70, 70, 70))) for mask in NEAR], silhouettes=silhouettes)
    assert len({each.people[0].who for each in views if each.people}) == 1
    for each, mask in zip(views, NEAR, strict=True):
        if (mask & pillar).sum() > 0.55 * mask.sum():
            assert not each.people or each.people[0].trouble is Hint.HIDDEN
    assert overlaps(views, NEAR)[-12:].min() > 0.75


def test_rows_come_frame_by_frame_with_person_0_first(passing, model):
    found = track(passing, people=2, fov=LENS.fov, model=model)
    rows = list(zip(found.frame.tolist(), found.person.tolist(), strict=True))
    assert rows == sorted(set(rows))
    assert found.frame[found.person == 0].tolist() == list(range(len(PASSING)))
    assert "absent" not in found.status[found.person == 1]
    for person, (start, end) in enumerate([(-2, 1.7), (2, -1.7)]):
        across = found.joints[found.person == person, 0, 0]
        assert np.abs(across[[0, -1]] - (start, end)).max() < 0.3
    assert "unsure" in found.status[(found.person == 0) & (abs(found.frame - 26) < 4)]


def test_a_pick_in_a_file_holds_from_the_start(passing, model, silhouettes):
    rows, columns = FAR[40].nonzero()
    found = track(
        passing,
        pick=(columns.mean(), rows.mean(), 40 / RATE),
        silhouettes=silhouettes,
        fov=LENS.fov,
        model=model,
    )
    assert found.joints[0, 0, 0] > 1.5
    assert found.joints[-1, 0, 0] < -1.3
    with pytest.raises(InputError, match="Nobody is at pixel 5, 5"):
        track(passing, pick=(5, 5, 1), model=model)


def test_a_pick_in_a_live_picture_holds_from_then_on(model):
    class Camera(Source):
        live = True

        def frames(self):
            yield from frames_of([view()] * 18 + PASSING)

    pipeline, places = Pipeline(Camera("camera"), Options(model=model, fov=LENS.fov)), []
    for pose, frame in pipeline.results(with_frames=True):
        assert pose.time == frame.time
        places.append(pose.joints[0, 0])
        if pose.frame == 18 + 8:
            pipeline.pick(*(along.mean() for along in FAR[8].nonzero()[::-1]))
    assert places[18 + 8] < -1 < 1 < places[18 + 10]
    assert places[-1] < -1.3
    assert pipeline.silhouette_method == "background subtraction"


def test_a_tracker_gives_the_main_person_or_everybody(model):
    one, everybody = (Tracker(masks=True, people=2, model=model) for _ in range(2))
    for i in range(5):
        main, poses = one.update(NEAR[i] | FAR[i], i / RATE), everybody.update_all(NEAR[i] | FAR[i], i / RATE)
    assert [pose.person for pose in poses] == [0, 1]
    assert np.array_equal(main.joints, poses[0].joints)
