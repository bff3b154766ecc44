"""The tracker on exact silhouettes of known motion."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.body.motion import Motion
from core.body.skeleton import BONES, OFFSETS, STATURE, both, pose_of
from tests.scenes import ARMS_DOWN, LENS, follow, made_up_walk, masks_of, pose_error
from tests.walks import Gait
from tracker_app import InputError, Track, Tracker


@pytest.mark.parametrize("degrees", [0, 60, 130, 180, 250, 320])
def test_an_unseen_walk_from_any_side(model, degrees):
    walk = Gait().motion(np.radians(degrees), seconds=3)
    track, truth = follow(model, masks_of(walk)), walk.joints()
    assert pose_error(track.joints, truth) < 50
    assert np.abs((track.heading - degrees + 180) % 360 - 180).max() < 25
    assert np.linalg.norm(track.joints[:, 0] - truth[:, 0], axis=1).mean() < 0.15
    assert set(track.activity[20:]) == {"walk"}  # Travel in depth takes a moment to show.
    assert (track.status == "tracking").mean() > 0.9


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("rate", [10, 25, 60, 240, "uneven"])
def test_any_frame_rate(model, walk, rng, rate, causal):
    times = np.cumsum(rng.uniform(0.004, 0.09, 60)) if rate == "uneven" else np.arange(0, 3, 1 / rate)
    motion = walk.at(times)
    track = follow(model, masks_of(motion), times, causal)
    assert pose_error(track.joints[times > 1], motion.joints()[times > 1]) < 35


def test_a_run_is_a_run(model):
    paths = model.spaces[0].paths()
    runs = (Motion.integrate(model.spaces[0].motion.predict(path)) for path in paths)
    run = max(runs, key=lambda motion: motion.path[-1, 2] / len(motion))
    run = replace(run, headings=run.headings + np.pi / 2, path=run.path[:, ::-1] * (1, 1, -1) + (-2.5, 0, -7))
    track = follow(model, masks_of(run))
    assert set(track.activity) == {"run"}
    assert pose_error(track.joints, run.joints()) < 50


def test_bones_are_rigid_and_scaled_to_the_height(model, walk):
    track = follow(model, masks_of(walk), height=1.9)
    for parent, child in BONES:
        lengths = np.linalg.norm(track.joints[:, child] - track.joints[:, parent], axis=1)
        assert_allclose(lengths, np.linalg.norm(OFFSETS[child]) * 1.9 / STATURE)
    lowest = track.joints[:, both("toe") + both("ankle"), 1].min(axis=1)
    assert 0 < lowest.min() < lowest.max() < 0.12


@pytest.mark.parametrize("gap", [0, 4, 30])
def test_it_recovers_from_a_gap_and_from_a_cut(model, gap):
    there = made_up_walk(1.5)
    back = made_up_walk(2.5, heading=4.2, start=there.path[-1])
    nobody = [np.zeros((LENS.height, LENS.width), bool)] * gap
    track = follow(model, [*masks_of(there), *nobody, *masks_of(back)], causal=True)
    assert (track.status == "absent").nonzero()[0].tolist() == list(range(len(there), len(there) + gap))
    assert np.isnan(track.joints[track.status == "absent"]).all()
    assert pose_error(track.joints[-30:], back.joints()[-30:]) < 55


def test_somebody_standing_is_taken_to_face_the_camera(model):
    walk = made_up_walk(heading=0)
    still = replace(
        walk, poses=np.tile(ARMS_DOWN, (len(walk), 1)), path=np.tile([0, 0, -4.0], (len(walk), 1))
    )
    track = follow(model, masks_of(still))
    assert set(track.activity) == {"stand"}
    assert pose_error(track.joints, still.joints()) < 65


def test_unknown_motion_and_a_cut_off_body_are_not_called_tracking(model):
    walk = made_up_walk(2)
    star = pose_of(pelvis=(0, 0, 0.9), right_hip=(0, 0, -0.9), left_hip=(0, 0, 0.9), left_knee=(1.2, 0, 0))
    strange = replace(
        walk,
        poses=np.vstack([walk.poses[:20], np.tile(star, (40, 1))]),
        headings=walk.headings * (np.arange(60) < 20),
    )
    track = follow(model, masks_of(strange))
    assert set(track.status[30:]) == {"unsure"}
    assert track.sd[30:].mean() > 1.5 * track.sd[:15].mean()
    assert (
        "tracking" not in follow(model, masks_of(walk, camera=(1.2, 0.45, 0.0))).status
    )  # No head or chest.


def test_masks_of_nothing_human_give_no_crash_and_no_confidence(model, rng):
    shape = (120, 160)
    dot, line, box = np.zeros((3, *shape), bool)
    dot[5, 5] = line[:, 80] = box[10:110, 30:130] = True
    masks = [np.zeros(shape, bool), np.ones(shape, bool), dot, line, box, *(rng.random((3, *shape)) < 0.45)]
    track = follow(model, [mask for mask in masks for _ in range(5)])
    assert "tracking" not in track.status
    assert np.isfinite(track.joints[track.status != "absent"]).all()


def test_the_frame_by_frame_tracker_is_the_causal_pipeline(model, walk):
    masks, tracker = list(masks_of(walk))[:20], Tracker(masks=True, fov=LENS.fov, model=model)
    poses = [tracker.update(mask.astype(np.uint8), i / 30) for i, mask in enumerate(masks)]
    assert_allclose(Track.of(poses).joints, follow(model, masks, causal=True).joints)
    with pytest.raises(InputError, match="must rise"):
        tracker.update(masks[0], 0.1)
    with pytest.raises(InputError, match="must be uint8"):
        tracker.update(masks[0].astype(float), 9)
