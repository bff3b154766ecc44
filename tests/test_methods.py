import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from assets import SHIPPED_MODEL
from calibration.lessons import Pairs
from calibration.methods import _central_subspace
from core.body.motion import RATE
from core.body.skeleton import both, pose_of
from core.methods import METHODS, OTHER_METHODS
from core.methods.points import POINT_SIZE, TWIN, decode, encode
from core.methods.stored import SHIPPED_METHODS, unpacked
from core.tracking.flips import Flip
from core.tracking.network import AMENDMENT_SIZE
from tests.mocap_files import bvh_text
from tests.scenes import LENS, made_up_walk, masks_of, pose_error
from tracker_app import InputError, Tracker, load_model, track
from tracker_app.inference import methods_of
from tracker_app.training import train_to_file


def walk_at(degrees, seconds=2.5):
    heading = np.radians(degrees)
    return made_up_walk(seconds, heading, (-1.5 * np.sin(heading), 0, -5.5 - 1.5 * np.cos(heading)))


def filmed(motion, folder):
    for index, mask in enumerate(masks_of(motion)):
        cv2.imwrite(str(folder / f"{index}.png"), mask * np.uint8(255))
    return folder


def live(motion, **options):
    tracker = Tracker(masks=True, fov=LENS.fov, **options)
    return [tracker.update(mask, index / RATE) for index, mask in enumerate(masks_of(motion))]


def off_by(headings, degrees):
    return np.median(np.abs((np.asarray(headings) - degrees + 180) % 360 - 180))


@pytest.fixture(scope="module")
def stored():
    with np.load(SHIPPED_METHODS) as arrays:
        return dict(arrays)


def test_the_shipped_methods_are_small_and_belong_to_the_shipped_model(model):
    assert methods_of(model) == METHODS, "Run `python -m calibration.methods`."
    assert SHIPPED_METHODS.stat().st_size < 4e6


def test_the_mean_of_two_twins_codes_still_holds_both(rng):
    point = rng.normal(size=POINT_SIZE)
    twins = np.array([point, point * TWIN])
    found, chances = decode(np.array([0.8, 0.2]) @ encode(twins))
    assert_allclose(found[np.argsort(-chances)], twins, atol=1e-6)


@pytest.mark.parametrize("degrees", [50, 130])
@pytest.mark.parametrize("method", OTHER_METHODS)
def test_travel_tells_front_from_back_in_an_unseen_walk(model, tmp_path, method, degrees):
    walk = walk_at(degrees)
    found = track(filmed(walk, tmp_path), masks=True, fps=RATE, fov=LENS.fov, model=model, method=method)
    assert pose_error(found.joints, walk.joints()) < 90
    assert off_by(found.heading, degrees) < 25
    assert (found.activity == "walk").mean() > 0.6
    assert (found.space == -1).all()
    assert np.isnan(found.latent).all()


def test_a_flip_turns_another_method_round(model):
    poses = live(walk_at(30, 1.5), model=model, method="gpmkdr", flips=[Flip(0, 9, "front-back")])
    assert off_by([pose.heading for pose in poses[20:]], 150) < 30


def test_the_amending_network_does_none_of_another_methods_work(model):
    network = model.senses.network
    last = network.hand[-1].copy()
    last[-1, : AMENDMENT_SIZE // 2] += 0.3
    meddling = replace(
        model, senses=replace(model.senses, network=replace(network, hand=(*network.hand[:-1], last)))
    )

    def moved(method):
        first, second = (live(walk_at(60, 0.3), model=each, method=method)[-1] for each in (model, meddling))
        return np.abs(first.joints - second.joints).max()

    assert moved("dplsa") > 0.01
    assert moved("gpmkdr") == 0


def test_the_ambiguity_of_a_stride_from_the_side_is_which_leg_leads(model):
    walk = walk_at(90, 1.2)
    ambiguity, truth = live(walk, model=model, insight=True)[33].insight.ambiguity(), walk.joints()[33]
    assert ambiguity.grid.shape == (len(ambiguity.up), len(ambiguity.across))
    assert_allclose(ambiguity.weights.sum(), 1)
    left, right = both("ankle")
    leads = ambiguity.joints[:, left, 0] - ambiguity.joints[:, right, 0]
    assert abs(truth[left, 0] - truth[right, 0]) > 0.4
    assert leads.min() < -0.2 < 0.2 < leads.max()
    column, row = (
        np.abs(ticks - at).argmin() for ticks, at in zip(ambiguity[:2], ambiguity.places[0], strict=True)
    )
    around = ambiguity.grid[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
    assert ambiguity.grid[row, column] > around.max() - 0.2 > np.median(ambiguity.grid)


def test_a_model_without_a_method_says_how_to_add_it(model):
    other = replace(model, states=replace(model.states, latents=model.states.latents + 1e-6))
    with pytest.raises(InputError, match="shadowpose train --model MODEL --method ncca"):
        Tracker(model=other, method="ncca")
    assert live(walk_at(60, 0.1), model=other, insight=True)[-1].insight.ambiguity is None
    with pytest.raises(InputError, match="must be dplsa or mnds"):
        Tracker(method="svm")


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("mnds.version", lambda version: version + 1, "Upgrade Shadowpose"),
        ("mnds.0.first.weights", lambda weights: weights[:-1], "wrong shape"),
        ("mnds.transition", lambda transition: transition * np.nan, "not finite"),
        ("gpmkdr.1.pose.kernel", lambda kernel: -kernel, "not positive"),
        ("gpmkdr.axes", lambda axes: axes[:, :5], "wrong shape"),
        ("ncca.0.latents", lambda latents: latents.astype(str), "wrong type"),
    ],
)
def test_a_spoiled_method_is_refused(model, stored, name, spoil, message):
    with pytest.raises(InputError, match=message):
        Tracker(model=replace(model, methods={name: spoil(stored[name])}), method=name.split(".")[0])


def test_a_method_too_large_to_invert_is_refused(model, stored):
    grown = {
        name: stored[name].repeat(3, axis=0) for name in ("mnds.0.first.centres", "mnds.0.first.weights")
    }
    with pytest.raises(InputError, match="out of range"):
        Tracker(model=replace(model, methods=grown), method="mnds")


def test_tracking_imports_no_fitting_library_and_the_default_no_other_method():
    code = """if True:
        import sys, tracker_app
        tracker_app.Tracker()
        assert "core.methods.choice" not in sys.modules
        for method in ("mnds", "gpmkdr", "ncca"):
            tracker_app.Tracker(method=method)
        assert not {"sklearn", "scipy.optimize", "scipy.sparse"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_old_model_can_be_given_the_methods(tmp_path):
    old, new = Path(__file__).with_name("model_1.npz"), tmp_path / "new.npz"
    train_to_file([], new, lambda *_: None, base=old, methods=["gpmkdr"])
    assert methods_of(load_model(new)) == ("dplsa", "gpmkdr")
    assert {pose.status for pose in live(walk_at(60, 0.3), model=new, method="gpmkdr")} != {"absent"}


@pytest.mark.parametrize(("features", "methods"), [("moments", ["mnds"]), ("hog", ["gpmkdr", "ncca"])])
def test_a_new_motion_is_learned_with_the_papers_features(tmp_path, features, methods):
    def hands_up(walk):
        return replace(
            walk, poses=walk.poses + pose_of(left_shoulder=(0, 0, 2.2), right_shoulder=(0, 0, -2.2))
        )

    take, output = tmp_path / "cheer.bvh", tmp_path / "cheer.npz"
    take.write_text(bvh_text(hands_up(made_up_walk(1.8))))
    report = train_to_file([take], output, lambda *_: None, methods=methods, features=features)
    assert report.count("Tracked on renders") == 1 + len(methods)
    assert load_model(output).senses.projection.shape[1] == {"moments": 10, "hog": 100}[features]

    motion = hands_up(walk_at(50, 1.5))
    filmed(motion, tmp_path)
    for method in ("dplsa", *methods):
        found = track(tmp_path, masks=True, fps=RATE, fov=LENS.fov, model=output, method=method)
        assert pose_error(found.joints, motion.joints()) < 50, method


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give the takes"),
        ({"methods": ["svm"]}, "--method is svm"),
        ({"features": "sift"}, "--features is sift"),
        ({"base": SHIPPED_MODEL, "methods": ["ncca"], "features": "hog"}, "keeps its features"),
    ],
)
def test_a_bad_request_to_train_is_explained(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        train_to_file([], tmp_path / "new.npz", lambda *_: None, **arguments)
    assert not list(tmp_path.iterdir())


def test_gpmkdr_learns_motions_that_look_nothing_alike(rng):
    sides = rng.choice([-1.0, 1.0], (400, 1))
    pairs = Pairs(50 * sides + rng.normal(size=(400, 6)), sides + 0.1 * rng.normal(size=(400, POINT_SIZE)))
    arrays = _central_subspace(pairs, 100)
    codes = unpacked("pose", arrays).predict(unpacked("first", arrays).predict(pairs.inputs))
    assert_allclose(codes[:, :1], sides, atol=0.3)
