"""Each compiled stage of the tracker against the plain mathematics."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from core.body.motion import CLEARANCE, FRAME_SIZE, POSE, SPEED_FRONT
from core.body.shape import CAPSULES
from core.body.skeleton import POSE_SIZE
from core.tracking import beam, body_image, chain, corrections, guess, likelihood, particles, refine
from core.tracking.evidence import Evidence, Travel
from core.tracking.fixed_lag import FixedLag
from core.tracking.looseness import looseness
from core.tracking.modes import Mode, ModeFinder
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, expected_features
from core.tracking.outline_match import match_outline
from core.tracking.sighting import sight
from tests.numerics import central_differences
from tests.scenes import made_up_walk, pose_error, silhouettes_of

WALK = made_up_walk(seconds=0.5)


@pytest.fixture(scope="module")
def sightings(model):
    return [sight(i / 30, silhouette, model) for i, silhouette in enumerate(silhouettes_of(WALK))]


@pytest.fixture(scope="module")
def expected(model):
    appearance = model.spaces[0].appearance_in(0, model.senses.projection.shape[2])
    return expected_features(appearance, model.states.latents[:1000], model.states.earlier[:1000])


def true_scene(index):
    scene = np.zeros(body_image.SCENE_SIZE)
    scene[POSE], scene[body_image.X : body_image.Z + 1] = WALK.poses[index], WALK.path[index]
    scene[[body_image.HEADING, body_image.CAMERA_HEIGHT, body_image.PITCH]] = WALK.headings[index], 1.2, 0.06
    return scene


def evidence_of(shape, parts=2, rooted=False, travel=None, centre=0.0):
    return Evidence(
        0, shape.astype(np.float32), parts, 1.0, rooted, 0.0, travel or Travel(), (centre, centre)
    )


@pytest.mark.parametrize("parts", [1, 2])
def test_likelihoods_are_the_tempered_student_t(model, expected, rng, monkeypatch, parts):
    monkeypatch.setattr(likelihood, "_BLIND", np.zeros_like(likelihood._BLIND))
    aloft = model.state_frames[: len(expected), CLEARANCE].argmax() & ~1
    states = np.array([4, 5, 100, 101, aloft, aloft + 1])
    size, noise = model.senses.projection.shape[2], model.noise[0]
    shape = expected[100, 7] + rng.normal(0, 0.5, 2 * size)
    distances, log_dets = [0], [0]
    for n in (size, 2 * size):  # The change is scored given the shape.
        gaps = (expected[states] - shape)[..., :n]
        distances.append(np.einsum("svi,vij,svj->sv", gaps, np.linalg.inv(noise[:, :n, :n]), gaps))
        log_dets.append(np.linalg.slogdet(noise[:, :n, :n])[1])
    widths, wanted = (likelihood._SHAPE_WIDTH, likelihood._CHANGE_WIDTH)[:parts], 1
    for width, distance, log_det in zip(
        widths,
        np.diff(distances[1:], axis=0, prepend=0),
        np.diff(log_dets[1:], axis=0, prepend=0),
        strict=False,
    ):
        wanted = (
            wanted * ((1 + distance / width) * np.exp(log_det / (width + size))) ** -likelihood._SHAPE_POWER
        )
    left, front = model.states.travel[states].T[..., None]
    velocity = (front + 1j * left) * np.exp(1j * VIEW_STEP * np.arange(N_VIEWS))
    misses = 9 * (velocity.imag - 0.4) ** 2 + 3 * (velocity.real + 0.7) ** 2
    wanted *= (1 + misses / likelihood._TRAVEL_WIDTH) ** -likelihood._TRAVEL_POWER + likelihood._TRAVEL_FLOOR
    height, rise = model.states.centres[states].T[..., None]
    flight = np.maximum(model.state_frames[states, CLEARANCE, None], 0)
    wanted /= 1 + ((0.15 - likelihood._ALOFT - 2 * flight).clip(0) / likelihood._FLIGHT_SD) ** 2
    wanted /= 1 + ((np.abs(height - flight - 0.5) - likelihood._HEIGHT_LEEWAY) / likelihood._HEIGHT_SD) ** 2
    wanted /= (1 + 20 * (rise - 0.3) ** 2 / likelihood._RISE_WIDTH) ** 2
    evidence = evidence_of(shape, parts, travel=Travel(0.4, -0.7, 0.3, 9, 3, 20, -0.7), centre=0.5)
    found, strangeness = likelihood.Likelihood(model, 0)(replace(evidence, flight=0.15), states)
    assert_allclose(found / found.max(), wanted / wanted.max(), rtol=5e-3, atol=1e-7)
    assert strangeness == pytest.approx(distances[1].min() / size, rel=2e-3)


def test_shape_does_not_tell_front_from_back_for_a_person_who_stays_put(model, expected):
    found, _ = likelihood.Likelihood(model, 0)(
        evidence_of(expected[100, 3], rooted=True), np.array([100, 101])
    )
    assert_allclose(found[0], found[1, REFLECTED_VIEWS], rtol=1e-4)


def test_lasting_travel_counts_against_all_that_is_done_on_the_spot(model, expected):
    names = np.array(model.activities)[model.states.activities]
    states = np.add.outer([np.argmax(names == name) for name in ("walk", "squat")], [0, 1]).ravel()
    score, evidence = likelihood.Likelihood(model, 0), evidence_of(expected[100, 3])
    ratios = score(replace(evidence, pace=1.2), states)[0] / score(evidence, states)[0]
    assert_allclose(ratios[:2], 1)
    assert ratios[2:].max() < 0.01


@pytest.mark.parametrize("state", [100, 901])
def test_a_state_is_suggested_for_its_own_looks(model, expected, state):
    assert state // 2 in likelihood.Likelihood(model, 0).suggest(evidence_of(expected[state, 4]), 4)


def test_the_chain_and_its_transpose_match_a_dense_matrix(rng):
    successors = np.array([rng.permutation(6)[:3] for _ in range(6)], dtype=np.int32)
    chances = rng.dirichlet(np.ones(3), 6).astype(np.float32)
    turns = np.column_stack([rng.uniform(-0.2, 0.2, 6), np.full(6, 0.4)])
    dense = np.zeros((6, N_VIEWS, 6, N_VIEWS))
    for state, (shift, variance) in enumerate(turns + np.array([0.1, 0])):
        taps = np.linalg.solve([[1, 1, 1], [-1, 0, 1], [1, 0, 1]], [1, shift, variance + shift**2])
        turning = sum(
            tap * np.roll(np.eye(N_VIEWS), k, axis=1) for k, tap in zip((-1, 0, 1), taps, strict=True)
        )
        for target, chance in zip(successors[state], chances[state], strict=True):
            dense[state, :, target] = chance * turning
    states, values = np.array([1, 4]), rng.random((2, N_VIEWS), dtype=np.float32)
    reached, carried = chain.advance(states, values, 0.1, successors, chances, turns)
    assert_allclose(carried, np.einsum("sv,svtw->tw", values, dense[states])[reached], rtol=1e-5)
    assert carried.sum() == pytest.approx(values.sum())
    back = chain.retreat(states, values, np.arange(6), 0.1, successors, chances, turns)
    assert_allclose(back, np.einsum("svtw,tw->sv", dense[:, :, states], values), rtol=1e-5)


def test_pruning_keeps_the_heavy_each_activitys_best_the_suggested_and_those_on_the_rota():
    masses = np.float32([0.9, 1e-5, 1e-7, 1e-9, 1e-12])[:, None] * np.full(N_VIEWS, 1 / N_VIEWS, np.float32)
    states, activities = np.array([7, 12, 2, 9, 10]), np.array([0, 0, 0, 0, 1, 1, 0, 0, 0, 0])
    kept = beam.survivors(states, masses, activities, 4, 2, np.array([7]), 9)
    assert kept.tolist() == [6, 7, 8, 9, 12, 13, 14, 15, 18, 19]
    prior = np.full((20, N_VIEWS), 1 / 20 / N_VIEWS, np.float32)
    views = np.eye(N_VIEWS, dtype=np.float32)
    values = beam.carry_over(states, masses, kept, 9, prior, prior.sum(axis=1), views[3])
    jumps = beam._SWITCH / 20 * (views[3] + beam._MISTAKEN * views[REFLECTED_VIEWS[3]])
    assert values[1].sum() == pytest.approx(0.9 + jumps.sum())
    assert values[6] == pytest.approx(jumps)
    assert values[[0, 8]].min() > 0


def test_steadying_takes_out_trembling_and_leaves_no_lag(rng):
    times, frame = np.arange(90) / 30, np.zeros(FRAME_SIZE)
    truth = np.outer(np.clip(times - 1, 0, 1), np.full(POSE_SIZE + 1, 0.6))
    seen, guesses = truth + rng.normal(0, 0.02, truth.shape), []
    for time, angles in zip(times, seen, strict=True):
        found = guess._filter(guesses[-1].angles if guesses else angles, frame, angles, 1 / 30, guess._HELD)
        guesses.append(guess.Guess(time, 0, None, frame, None, 0, *found))
    misses = np.array([np.append(frame[POSE], heading) for frame, heading in guess.steady(guesses)]) - truth
    assert misses.std() < 0.012
    assert abs(misses[35:55].mean()) < 0.005


def test_the_mode_with_most_mass_wins_over_the_tallest_cell(model):
    state = int(model.states.travel[:, 1].argmax())
    weights = np.zeros((1, N_VIEWS), np.float32)
    weights[0, [5, 6, 7, 18]] = 0.2, 0.25, 0.2, 0.35
    mode = ModeFinder(model)(np.array([state]), weights, None)
    assert mode.views == pytest.approx([np.pi / 2], abs=0.02)
    assert mode.share == pytest.approx(0.65, abs=0.03)
    assert model.activities[mode.activity] == "run"


def test_a_particle_climbs_to_the_optimum_and_reads_its_pose_from_the_gp(model, rng):
    state, view, size = 100, 5, model.senses.projection.shape[2]
    start, spread = model.states.latents[state], model.states.spread[state]

    def features(latent):
        return model.spaces[0].appearance.predict(latent[None]).reshape(-1, size)[view]

    seen = features(start + rng.normal(0, 0.1, len(start)))
    whiten = np.linalg.inv(np.linalg.cholesky(model.noise[0, view, :size, :size]))[: particles._AXES]

    def cost(latent):
        return (
            particles._TRUST * np.sum((whiten @ (seen - features(latent))) ** 2)
            + np.sum((latent - start) ** 2) / spread
        )

    mode = Mode(np.array([state]), np.ones(1), np.array([view * VIEW_STEP]), 1.0, np.zeros(1), 0)
    evidence = evidence_of(np.tile(seen, 2), parts=1)
    found, best = particles.ParticleOptimiser(model)(mode, evidence), minimize(cost, start, jac="3-point").x
    assert np.linalg.norm(found.latents[0] - best) < 0.1 * np.linalg.norm(start - best)
    assert_allclose(found.frame, model.spaces[0].motion.predict(found.latents)[0], atol=1e-6)


def test_the_picture_jacobian_matches_central_differences(rng):
    scene = true_scene(3) + rng.normal(0, 0.1, body_image.SCENE_SIZE)
    numeric = central_differences(lambda moved: body_image.body_discs(moved)[0], scene)
    assert_allclose(body_image.body_discs(scene)[1], numeric, atol=1e-6)


def test_matching_pulls_a_shifted_body_back_onto_its_outline(sightings):
    discs, _, depth = body_image.body_discs(true_scene(3))
    shifted = discs + np.array([0.012, -0.008, 0]) / depth
    curvature, pull, explained = match_outline(
        sightings[3].outline, shifted, sightings[3].bounds, depth, 0.06
    )
    together = np.tile(np.eye(3)[:, :2], (CAPSULES.max() + 1, 1))
    assert explained > 0.95
    assert_allclose(
        np.linalg.solve(together.T @ curvature @ together, pull @ together), [-0.012, 0.008], atol=0.003
    )


def test_the_fit_corrects_a_wrong_pose(sightings):
    frames, fits = WALK.frames(), []
    frames[:, [3, 24, 27]] += 0.12  # The spine and both hips.
    for frame, heading, sighting in zip(frames, WALK.headings, sightings, strict=True):
        fits.append(refine.refine(fits[-1] if fits else None, frame, heading, sighting, True))
    joints = np.array([body_image.place(scene)[0] for scene in refine.smooth(fits)])
    assert (
        pose_error(joints, WALK.joints())
        < pose_error(replace(WALK, poses=frames[:, POSE]).joints(), WALK.joints()) / 2
    )
    assert_allclose(joints[:, 0], WALK.joints()[:, 0], atol=0.12)


def test_the_filter_and_its_smoother_are_kalman_and_rauch_tung_striebel(sightings):
    frames = WALK.frames()
    first = refine.refine(None, frames[0], WALK.headings[0], sightings[0], True)
    second = refine.refine(first, frames[1], WALK.headings[1], sightings[1], True)

    loose = looseness(frames[1], second.heading + sightings[1].azimuth, False, False, 0.0)

    def predict(state):
        return refine._predict(
            state,
            first.covariance,
            frames[0],
            frames[1],
            first.heading,
            second.heading,
            1 / 30,
            refine._ABSORBED,
            *loose,
        )

    state, covariance, _ = predict(first.state)
    transition = central_differences(lambda moved: predict(moved)[0], first.state)
    noise = covariance - transition @ first.covariance @ transition.T
    assert_allclose(noise, np.diag(np.diag(noise)), atol=1e-6)
    assert_allclose(
        second.covariance, np.linalg.inv(np.linalg.inv(covariance) + second.information), atol=1e-6
    )
    change = first.covariance @ transition.T @ np.linalg.solve(covariance, second.state - state)
    assert_allclose(
        refine.smooth([first, second])[0] - refine.smooth([first])[0], corrections.BASIS @ change, atol=1e-4
    )


def test_prediction_walks_the_pelvis_along_its_heading():
    frame, size = np.zeros(FRAME_SIZE), len(corrections.SDS)
    frame[SPEED_FRONT] = 1.5
    state = refine._predict(
        np.zeros(size),
        np.eye(size),
        frame,
        frame,
        np.pi / 2,
        np.pi / 2,
        0.1,
        0.0,
        *looseness(frame, 0.0, False, False, 0.0),
    )[0]
    assert_allclose(state[[corrections.X, corrections.Z]], [0.15, 0], atol=1e-12)


def test_a_fixed_lag_releases_everything_once_and_holds_little():
    held = []
    lag = FixedLag(10, lambda items: held.append(len(items)) or [items[-1]] * len(items))
    released = [pair for i in range(200) for pair in lag.push(i, i)] + lag.flush()
    assert [item for item, _ in released] == list(range(200))
    assert all(newest >= min(item + 10, 199) for item, newest in released)
    assert max(held) == 31
