"""What the models see of a silhouette, and the networks that look at it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from calibration import network_training
from calibration.examples import Repertoire
from calibration.layers import Layers
from calibration.shots import Shots
from calibration.synthesis import render
from core.body.kinematics import stand
from core.body.skeleton import MIRRORED, POSE_SIZE, mirror_pose
from core.tracking.network import (
    AMENDMENT_SIZE,
    ERRORS,
    GATES,
    HYPOTHESIS_SIZE,
    TURN,
    USUAL_ERROR,
    amend,
    perceive,
)
from core.vision import features
from core.vision.moments import (
    MEAN_U,
    MEAN_V,
    N_EXTENTS,
    SD_U,
    SD_V,
    alt_moments,
    exponents,
    find_runs,
    run_extents,
)
from tests.numerics import central_differences
from tests.scenes import ARMS_DOWN, made_up_walk, pose_error, silhouettes_of

WALK = made_up_walk(1)


@pytest.fixture(scope="module")
def mask():
    return list(silhouettes_of(WALK))[20].mask


def described(mask, cuts=(0, 0, 0, 0)):
    runs = find_runs(np.ascontiguousarray(mask), 0.0)
    extents = run_extents(runs)
    return features.shape_features(runs, extents, 1.0), features.shape_grid(runs, extents, 1.0, cuts)


def plainly(layers, values):
    for depth, layer in enumerate(layers):
        values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
    return values


@pytest.mark.parametrize(("order", "taper", "lean"), [(4, np.inf, 0.0), (8, np.inf, 0.0), (10, 1.2, 0.1)])
def test_alt_moments_match_their_definition(mask, order, taper, lean):
    fine = 16  # Samples across each pixel.
    v, u = np.nonzero(mask.repeat(fine, axis=1))
    u = (u + 0.5) / fine - 0.5 - lean * v
    extents = [mask.sum(), u.mean() + lean * v.mean(), v.mean(), u.std(), np.sqrt(v.var() + 1 / 12)]
    u, v = (u - u.mean()) / extents[3], (v - v.mean()) / extents[4]
    weights = np.exp(-(u**2 + v**2) / (2 * taper**2))
    expected = [np.mean(weights * u**p * v**q) for p, q in exponents(order)]
    found = alt_moments(mask, order, taper, lean)
    assert_allclose(found[:N_EXTENTS], extents, rtol=1e-4)
    assert_allclose(found[N_EXTENTS:], expected, rtol=2e-3, atol=2e-3)


def test_the_grid_holds_the_share_of_each_cell_that_is_covered(mask):
    extents, fine = alt_moments(mask, 2), (np.arange(20) + 0.5) / 20
    radius, reach, fovea = np.hypot(extents[SD_U], extents[SD_V]), features._REACH, features._FOVEA
    warped = (
        (2 * (np.arange(features.COLUMNS)[:, None] + fine) / features.COLUMNS - 1) * reach / (reach + fovea)
    )
    u = extents[MEAN_U] + radius * fovea * warped / (1 - np.abs(warped))
    v = extents[MEAN_V] + radius * reach * (
        2 * (np.arange(features.ROWS)[:, None] + fine) / features.ROWS - 1
    )
    sampled = np.pad(mask, 200)[np.round(200 + v).astype(int)[..., None, None], np.round(200 + u).astype(int)]
    assert_allclose(described(mask)[1][:-4], sampled.mean(axis=(1, 3)).ravel(), atol=0.05)


def test_features_ignore_size_and_mirror_by_their_signs(mask):
    moments, grid = described(mask, (5, 1, 0, 2))
    larger = described(mask.repeat(3, axis=0).repeat(3, axis=1), (15, 3, 0, 6))
    mirrored = described(mask[:, ::-1], (0, 1, 5, 2))
    assert_allclose(np.concatenate(larger), np.append(moments, grid), atol=0.01)
    assert_allclose(mirrored[0], moments * features.MIRROR_SIGNS, atol=1e-6)
    assert_allclose(mirrored[1], grid[features.MIRRORED_GRID], atol=1e-5)


def test_the_networks_are_plain_layers_run_on_both_mirror_images(model, mask):
    network, grid, pose, view = model.senses.network, described(mask)[1], WALK.poses[14], 1.1
    percept = perceive(network.eye, grid)
    assert_allclose(percept, plainly(network.eye, np.array([grid, grid[features.MIRRORED_GRID]])), atol=1e-3)

    poses, views = np.array([pose, mirror_pose(pose)]), np.array([view, -view])
    harmonics = [wave(k * views) for k in (1, 2) for wave in (np.cos, np.sin)]
    out = plainly(network.hand, np.column_stack([percept, 0.25 * percept, poses, *harmonics]))
    amended = poses + expit(out[:, GATES:ERRORS]).repeat(3, axis=1) * (out[:, :POSE_SIZE] - poses)
    errors = USUAL_ERROR * np.exp(out[:, ERRORS:])
    found = amend(network.hand, percept, 0.75 * percept, pose, view)
    assert_allclose(found[0], (amended[0] + mirror_pose(amended[1])) / 2, atol=1e-4)
    assert found[1] == pytest.approx((out[0, TURN] - out[1, TURN]) / 2, abs=1e-4)
    assert_allclose(found[2][1:], (errors[0] + errors[1, MIRRORED])[1:] / 2, rtol=1e-3)


def test_back_propagation_matches_central_differences(rng):
    layers, inputs, slope = Layers((5, 7, 6, 3), rng), rng.normal(size=(4, 5)), rng.normal(size=(4, 3))
    first, *rest = layers.weights = [layer.astype(float) for layer in layers.weights]
    assert_allclose(layers.forward(inputs), plainly(layers.weights, inputs))
    by_input, by_layers = layers.backward(slope)

    def loss(layer, values):
        return np.vdot(slope, plainly([layer.reshape(first.shape), *rest], values.reshape(inputs.shape)))

    assert_allclose(
        by_input.ravel(), central_differences(lambda x: loss(first, x), inputs.ravel()), atol=1e-6
    )
    assert_allclose(
        by_layers[0].ravel(), central_differences(lambda w: loss(w, inputs), first.ravel()), atol=1e-6
    )


def test_the_gradient_of_the_joints_error_matches_central_differences(rng, monkeypatch):
    monkeypatch.setattr(network_training, "_TWIST_WEIGHT", 0)
    hypothesis, truth = rng.normal(0, 0.4, (1, HYPOTHESIS_SIZE)), rng.normal(0, 0.4, (1, POSE_SIZE + 1))
    out = rng.normal(0, 0.4, AMENDMENT_SIZE)
    numeric = central_differences(lambda x: network_training.hand_loss(x[None], hypothesis, truth)[0], out)
    assert_allclose(
        network_training.hand_loss(out[None], hypothesis, truth)[1][0, :ERRORS], numeric[:ERRORS], atol=1e-5
    )


def test_a_little_training_lets_the_hand_improve_on_what_it_is_told(monkeypatch, rng):
    for name, small in {"_SHOTS": 200, "_BATCH": 256, "_FRESH": 128, "_KEPT": 20_000}.items():
        monkeypatch.setattr(network_training, name, small)
    repertoire = Repertoire([WALK], np.zeros(len(WALK), int), np.ones(len(WALK), bool), ARMS_DOWN)
    repertoire.travelling[:] = False
    network = network_training.train_network(repertoire, 80, lambda done: None)

    examples, shots = (
        repertoire.examples(200, np.zeros(200, bool), rng),
        Shots.random(np.zeros(200, bool), rng),
    )
    percepts = [
        perceive(network.eye, g)
        for g in render(examples.shown, examples.views, shots, np.arange(200), rng).grids
    ]
    amended = [
        amend(network.hand, p, p, *told)[0]
        for p, *told in zip(percepts, examples.guesses, examples.views, strict=True)
    ]
    before, after = (
        pose_error(stand(poses)[0], stand(examples.shown)[0]) for poses in (examples.guesses, amended)
    )
    assert after < 0.9 * before
