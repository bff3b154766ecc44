import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from assets import SHIPPED_MODEL, SHIPPED_RECIPE
from calibration.drills import drills
from calibration.labelling import unsagged
from calibration.recipe import Excerpt, recipe_for
from core.body.motion import POSE, Motion
from core.body.skeleton import INDEX, both, mirror_pose, pose_of
from core.tracking.model_file import write_model
from tests.mocap_files import bvh_text
from tests.scenes import ARMS_DOWN, LENS, follow, made_up_walk, masks_of, pose_error, shadowpose
from tracker_app import InputError, load_model, track
from tracker_app.training import train_to_file


def test_a_new_motion_is_learned_and_then_tracked(tmp_path):
    def hands_up(walk):
        return replace(
            walk, poses=walk.poses + pose_of(left_shoulder=(0, 0, 2.2), right_shoulder=(0, 0, -2.2))
        )

    (tmp_path / "cheer.bvh").write_text(bvh_text(hands_up(made_up_walk(4))))
    done = shadowpose("train", "cheer.bvh", "-o", "cheer.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Learning the latent space" in done.stderr
    assert "held out of training" in done.stderr
    frames, error, named = re.search(r"^All +(\d+) +(\d+) +(\d+)$", done.stderr, re.MULTILINE).groups()
    assert (int(frames), int(named)) == (3 * 24, 100)
    assert 10 < int(error) < 150

    motion = hands_up(made_up_walk(2, heading=-0.7, start=(1, 0, -6)))
    for index, mask in enumerate(masks_of(motion)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), mask * np.uint8(255))
    found = track(tmp_path, masks=True, fps=30, fov=LENS.fov, model=tmp_path / "cheer.npz")
    assert set(found.activity) == {"cheer"}
    assert (found.status == "tracking").mean() > 0.9
    assert pose_error(found.joints, motion.joints()) < 35


def test_a_motion_is_added_to_the_repertoire(model, tmp_path):
    def hunched(walk):
        return replace(walk, poses=walk.poses + pose_of(spine=(0.9, 0, 0), neck=(-0.5, 0, 0)))

    (tmp_path / "stoop.bvh").write_text(bvh_text(hunched(made_up_walk(3))))
    train_to_file([tmp_path / "stoop.bvh"], tmp_path / "more.npz", lambda *_: None, extend=True)
    more = load_model(tmp_path / "more.npz")
    assert (more.activities, more.credit) == ((*model.activities, "stoop"), model.credit)
    for motion, activity in ((hunched(made_up_walk(2, heading=1)), "stoop"), (made_up_walk(2), "walk")):
        found = follow(more, masks_of(motion))
        assert set(found.activity) == {activity}
        assert pose_error(found.joints, motion.joints()) < 50


def test_cancelled_training_leaves_the_old_file(tmp_path):
    def cancel(stage, done):
        if stage.startswith("Rendering"):
            raise KeyboardInterrupt

    (tmp_path / "a.bvh").write_text(bvh_text(made_up_walk(1)))
    (tmp_path / "a.npz").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        train_to_file([tmp_path / "a.bvh"], tmp_path / "a.npz", cancel)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.bvh", "a.npz"]
    assert (tmp_path / "a.npz").read_text() == "old"


@pytest.mark.parametrize("causal", [False, True])
def test_a_model_of_version_1_still_tracks(causal):
    """It was trained on `made_up_walk(2.4)`."""
    walk = made_up_walk(2, heading=-0.7, start=(1, 0, -6))
    found = follow(load_model(Path(__file__).with_name("model_1.npz")), masks_of(walk), causal=causal)
    assert set(found.activity) == {"stroll"}
    assert (found.status == "tracking").mean() > 0.8
    assert pose_error(found.joints[15:], walk.joints()[15:]) < 35


def test_sagging_knees_are_straightened_only_at_rest_and_only_a_little():
    walk = made_up_walk(2)
    assert_allclose(unsagged(walk, 0.3).poses, walk.poses)
    for bent, left in ((0.42, 0.12), (1.5, 1.5)):
        still = Motion(np.tile(pose_of(left_knee=(bent, 0, 0)), (30, 1)), np.zeros(30), np.zeros((30, 3)))
        assert unsagged(still, 0.3).poses[:, 3 * INDEX["left_knee"]] == pytest.approx(left)


def test_drills_keep_the_feet_down_and_name_their_frames():
    made = [drill for _, drill in drills(ARMS_DOWN)]
    assert {name for _, names in made for name in names} == {
        "stand",
        "squat",
        "sit",
        "wave",
        "raise arms",
        "box",
        "knee raise",
        "jog in place",
        "walk sideways",
    }
    for motion, names in made:
        joints = motion.joints()
        if "squat" in names or "sit" in names:
            assert np.ptp(joints[:, both("ankle")].mean(axis=1), axis=0).max() < 0.05
            assert joints[names != "stand", 0, 1].min() < 0.78 < joints[names == "stand", 0, 1].min()
        if "raise arms" in names:
            assert joints[:, INDEX["left_wrist"], 1].max() > 1.75


def test_the_shipped_model_is_small_credited_and_even_handed(model):
    assert SHIPPED_MODEL.stat().st_size < 25e6
    assert "CMU" in model.credit
    assert model.credit == recipe_for([SHIPPED_RECIPE]).credit
    assert set(model.activities) == {excerpt.activity for excerpt in recipe_for([SHIPPED_RECIPE]).excerpts}
    poses = model.state_frames[:, POSE]
    assert_allclose(poses[::2], mirror_pose(poses[1::2]), atol=1e-4)


def test_a_model_survives_the_round_trip(model, tmp_path):
    with (tmp_path / "copy.npz").open("wb") as file:
        write_model(model, file)
    with np.load(SHIPPED_MODEL, allow_pickle=False) as original, np.load(tmp_path / "copy.npz") as copy:
        assert set(original.files) <= set(copy.files)
        for name in original.files:
            assert_array_equal(copy[name], original[name], name)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("format", lambda _: "other", "something else"),
        ("credit", lambda _: np.array([print], dtype=object), "allow_pickle"),
        ("noise", lambda noise: -noise, "positive definite"),
        ("spaces.1.motion.weights", lambda weights: weights[:-1], "wrong shape"),
        ("spaces.0.motion.mean", lambda mean: mean * np.nan, "not finite"),
        ("states.successors", lambda successors: successors + 1, "points outside"),
        ("states.successors", lambda successors: successors * 1.0, "wrong type"),
        ("senses.network.eye.1", lambda layer: layer[1:], "do not fit together"),
        ("senses.network.hand.2", lambda layer: layer[:, 1:], "wrong shape"),
        ("states.spaces", lambda spaces: spaces[::-1], "order of its spaces"),
        ("states.chances", lambda chances: 2 * chances, "not probabilities"),
    ],
)
def test_a_spoiled_model_never_reaches_a_kernel(tmp_path, name, spoil, message):
    with np.load(SHIPPED_MODEL) as stored:
        np.savez(tmp_path / "spoiled.npz", **{**stored, name: spoil(stored[name])})
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "spoiled.npz")


def test_a_recipe_picks_stretches_and_rates(tmp_path):
    (tmp_path / "a.bvh").write_text(bvh_text(made_up_walk(4)))
    text = '\ufeffversion = 1\r\ntakes = [{activity="go", files=["a.bvh"], rate=60, seconds=[0.5, 1.5]}]'
    (tmp_path / "r.toml").write_bytes(text.encode())
    (excerpt,) = recipe_for([tmp_path / "r.toml"]).excerpts
    assert excerpt == Excerpt(tmp_path / "a.bvh", "go", (0.5, 1.5), 60)
    assert_allclose(excerpt.load().path, made_up_walk(4).path[30:90:2], atol=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = ", "Cannot read the recipe"),
        ("version = 2\nnew = 1", "newer Shadowpose"),
        ("version = 1\ntakes = []", "lists no takes"),
        ('version = 1\ntakes = [{ files = ["a.bvh"] }]', "lacks"),
        ('version = 1\ntakes = [{ files = ["a.bvh"], activity = "a", second = 1 }]', "`second` is unknown"),
        ('version = 1\ntakes = [{ files = ["a.bvh"], activity = "a", seconds = [2, 1] }]', "a later end"),
        ('version = 1\nrare = ["b"]\ntakes = [{ files = ["a.bvh"], activity = "a" }]', "list of activities"),
        ('version = 1\nknee_sag = 90\ntakes = [{ files = ["a.bvh"], activity = "a" }]', "from 0 to 30"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        recipe_for([tmp_path / "r.toml"])
