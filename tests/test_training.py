from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from assets import SHIPPED_MODEL, SHIPPED_RECIPE
from calibration.recipe import Excerpt, recipe_for
from core.body.motion import POSE
from core.body.skeleton import mirror_pose, pose_of
from core.tracking.model_file import write_model
from tests.mocap_files import bvh_text
from tests.scenes import LENS, made_up_walk, masks_of, pose_error, shadowpose
from tracker_app import InputError, load_model, track


def test_a_new_motion_is_learned_and_then_tracked(tmp_path):
    def hands_up(walk):
        return replace(
            walk, poses=walk.poses + pose_of(left_shoulder=(0, 0, 2.2), right_shoulder=(0, 0, -2.2))
        )

    (tmp_path / "cheer.bvh").write_text(bvh_text(hands_up(made_up_walk(4))))
    done = shadowpose("train", "cheer.bvh", "-o", "cheer.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Learning the latent space" in done.stderr

    motion = hands_up(made_up_walk(2, heading=-0.7, start=(1, 0, -6)))
    for index, mask in enumerate(masks_of(motion)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), mask * np.uint8(255))
    found = track(tmp_path, masks=True, fps=30, fov=LENS.fov, model=tmp_path / "cheer.npz")
    assert set(found.activity) == {"cheer"}
    assert (found.status == "tracking").mean() > 0.9
    assert pose_error(found.joints, motion.joints()) < 35


def test_the_shipped_model_is_small_credited_and_even_handed(model):
    assert SHIPPED_MODEL.stat().st_size < 15e6
    assert "CMU" in model.credit
    assert model.credit == recipe_for([SHIPPED_RECIPE]).credit
    assert set(model.activities) == {"stand", "walk", "run"}
    poses = model.spaces[0].motion.predict(model.states.latents)[:, POSE]
    assert_allclose(poses[::2], mirror_pose(poses[1::2]), atol=1e-4)


def test_a_model_survives_the_round_trip(model, tmp_path):
    with (tmp_path / "copy.npz").open("wb") as file:
        write_model(model, file)
    with np.load(SHIPPED_MODEL, allow_pickle=False) as original, np.load(tmp_path / "copy.npz") as copy:
        assert original.files == copy.files
        for name in original.files:
            assert_array_equal(copy[name], original[name], name)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("format", lambda _: "other", "something else"),
        ("credit", lambda _: np.array([print], dtype=object), "allow_pickle"),
        ("noise", lambda noise: -noise, "positive definite"),
        ("motion.weights", lambda weights: weights[:-1], "wrong shape"),
        ("motion.mean", lambda mean: mean * np.nan, "not finite"),
        ("states.successors", lambda successors: successors + 1, "points outside"),
        ("states.successors", lambda successors: successors * 1.0, "wrong type"),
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
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        recipe_for([tmp_path / "r.toml"])
