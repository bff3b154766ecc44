"""The GP-LVMs, and tracking with them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import minimize
from scipy.stats import norm

from tests.manifolds import circle, lifted
from tests.numerics import central_differences
from tracker_app.models import DPLSA, GPLVM, MNDS, MNDSRegressor, ParticleFilter

ANGLES = 0.2 * np.arange(70)


@pytest.mark.parametrize(
    "estimator", [GPLVM(2), GPLVM(2, n_inducing=12), MNDS(2), MNDS(2, solver="em")], ids=repr
)
def test_a_loop_is_embedded_and_new_points_are_rebuilt(estimator, rng):
    loop, fresh = circle(0.2 * np.arange(70)), lifted(circle(rng.uniform(0, 6, 5)), 0, 8)
    estimator.fit(lifted(loop, 0, 8) + rng.normal(0, 0.02, (70, 8)))
    assert np.mean(estimator.embedding_**2) == pytest.approx(1)
    turned = estimator.embedding_ @ orthogonal_procrustes(estimator.embedding_, loop)[0]
    assert np.corrcoef(turned.ravel(), loop.ravel())[0, 1] > 0.9
    assert_allclose(estimator.inverse_transform(estimator.transform(fresh)), fresh, atol=0.06)


def test_mirrored_data_keep_a_mirrored_latent_space(rng):
    poses = lifted(circle(0.25 * np.arange(30)), 0, 6) + rng.normal(0, 0.05, (30, 6))
    poses = np.vstack([poses, poses * (1, 1, 1, -1, -1, -1)])
    dplsa = DPLSA(3, n_inducing=[2, 9, 17, 32, 39, 47]).fit(poses**3, poses, lengths=[30, 30], mirrored=True)
    assert_allclose(*np.split(np.abs(dplsa.embedding_), 2), atol=1e-9)


def test_dynamics_smooth_a_noisy_path(rng):
    frames = lifted(circle(0.2 * np.arange(70)), 0, 8) + rng.normal(0, 0.15, (70, 8))
    plain, dynamic = (
        np.abs(np.diff(e.fit(frames).embedding_, 2, axis=0)).mean() for e in (GPLVM(2), MNDS(2))
    )
    assert dynamic < plain / 2


def test_dplsa_finds_the_pose_from_an_unknown_view(rng):
    def seen(points):
        return np.stack([lifted(points, 1 + view, 6) for view in range(3)], axis=1)

    loop, fresh, views = circle(0.25 * np.arange(60)), circle(rng.uniform(0, 6, 6)), [0, 1, 2, 2, 1, 0]
    dplsa = DPLSA(2).fit(seen(loop) + rng.normal(0, 0.02, (60, 3, 6)), lifted(loop, 0, 7), lengths=[35, 25])
    features = seen(fresh)[np.arange(6), views]
    assert dplsa.predict_view_proba(features).argmax(axis=1).tolist() == views
    assert_allclose(dplsa.predict(features), lifted(fresh, 0, 7), atol=0.06)


def test_a_balanced_prior_holds_a_path_together_against_many_outputs(rng):
    waves = np.column_stack([circle(ANGLES), 0.6 * circle(2.3 * ANGLES), 0.4 * circle(3.1 * ANGLES)])
    frames = waves @ rng.normal(size=(6, 60)) + rng.normal(0, 0.05, (70, 60))
    thesis, balanced = (
        np.abs(np.diff(MNDS(2, balance=b).fit(frames).embedding_, 2, axis=0)).max() for b in (1, None)
    )
    assert balanced < thesis / 2


def test_em_lowers_the_loss_at_every_step(rng):
    frames = lifted(circle(ANGLES), 0, 8) + rng.normal(0, 0.05, (70, 8))
    joint, em = (MNDS(2, solver=solver).fit(frames) for solver in ("joint", "em"))
    assert em.n_iter_ <= 200
    assert (np.diff(em.loss_curve_) <= 0).all()
    assert em.loss_ == pytest.approx(joint.loss_, rel=0.1)


@pytest.mark.parametrize("dynamics", ["linear", "periodic", "nonlinear"])
def test_new_motion_keeps_to_the_loop_and_its_pace(rng, dynamics):
    mnds = MNDS(2, dynamics=dynamics).fit(lifted(circle(ANGLES), 0, 8) + rng.normal(0, 0.02, (70, 8)))
    fine = np.linspace(0, 2 * np.pi, 500)
    gaps = np.linalg.norm(mnds.sample(200, 0)[:, None] - lifted(circle(fine), 0, 8), axis=-1)
    assert gaps.min(axis=1).max() < 0.3
    assert np.diff(np.unwrap(fine[gaps.argmin(axis=1)])).mean() == pytest.approx(0.2, rel=0.15)


def test_a_new_sequence_is_inferred_better_with_dynamics_and_best_with_hindsight(rng):
    mnds = MNDS(2).fit(lifted(circle(ANGLES), 0, 8) + rng.normal(0, 0.1, (70, 8)))
    clean = lifted(circle(1 + ANGLES[:50]), 0, 8)
    noisy = clean + rng.normal(0, 0.1, clean.shape)
    paths = (
        mnds.transform(noisy),
        mnds.transform_sequence(noisy, smooth=False),
        mnds.transform_sequence(noisy),
    )
    alone, filtered, smoothed = (np.abs(mnds.inverse_transform(path) - clean).mean() for path in paths)
    assert smoothed < min(filtered, alone)
    loss, start = mnds._path_loss(noisy[:5]), rng.normal(size=10)
    assert_allclose(loss(start)[1], central_differences(lambda v: loss(v)[0], start), rtol=1e-5)


def test_the_deviations_match_the_errors_and_grow_away_from_the_data(rng):
    gplvm = GPLVM(2).fit(lifted(circle(ANGLES), 0, 20) + rng.normal(0, 0.05, (70, 20)))
    sd = gplvm.inverse_transform([gplvm.embedding_[9], [9, 9]], return_std=True)[1]
    assert sd[0, 0] == pytest.approx(0.05, rel=0.3)
    assert sd[1, 0] > 5 * sd[0, 0]
    copies = lifted(circle(np.ones(200)), 0, 20) + rng.normal(0, 0.05, (200, 20))
    latents, sd = gplvm.transform(copies, return_std=True)
    assert_allclose(latents.std(axis=0), sd.mean(axis=0), rtol=0.5)


def crossing(angles):
    """A figure of eight: at its middle, the two halves of the cycle look the same."""
    return lifted(np.column_stack([np.sin(angles), np.sin(2 * angles)]), 3, 6)


# A regression gives the mean of the two poses there, so Algorithm 3 must not trust it much.
@pytest.mark.parametrize(("estimator", "trust"), [(DPLSA(2), 1), (MNDSRegressor(2), 0.02)], ids=repr)
def test_the_dynamics_carry_a_track_through_an_ambiguous_frame(rng, estimator, trust):
    angles, fresh = np.pi / 15 * np.arange(90), np.pi / 15 * np.arange(5, 35)
    poses = lifted(circle(angles), 0, 7) + rng.normal(0, 0.02, (90, 7))
    estimator.fit(crossing(angles) + rng.normal(0, 0.03, (90, 6)), poses)
    truth, features = lifted(circle(fresh), 0, 7), crossing(fresh)
    assert np.abs(estimator.predict(features) - truth).max() > 0.5
    assert np.abs(estimator.predict_sequence(features, trust=trust) - truth).max() < 0.25


def test_a_lost_track_restarts_and_the_view_is_inferred(rng):
    seen = np.stack([lifted(circle(ANGLES), 1 + view, 6) for view in range(3)], axis=1)
    poses = lifted(circle(ANGLES), 0, 7)
    system = DPLSA(2).fit(seen + rng.normal(0, 0.03, seen.shape), poses).system_
    follower = ParticleFilter(system, restart=1e-3, view_memory=0.9)
    for frame, view in [(5, 0), (6, 0), (7, 0), (23, 2), (24, 2)]:
        estimate = follower.update(seen[frame, view])
        assert estimate.views.argmax() == view
        assert_allclose(estimate.pose, poses[frame], atol=0.1)


def test_the_closed_form_pose_is_the_optimum_of_the_joint_search(rng):
    features, poses = crossing(ANGLES) + rng.normal(0, 0.1, (70, 6)), lifted(circle(ANGLES), 0, 4)
    system = MNDSRegressor(2, max_iter=20).fit(features, poses + rng.normal(0, 0.1, (70, 4))).system_
    latent, row = np.array([[0.4, 1.0]]), features[[3]]
    factors = [
        (gp.predict(at)[0], gp.variance(at)[0] ** 0.5)
        for gp, at in ((system.pose, latent), (system.regression, row))
    ]
    best = minimize(lambda pose: -sum(norm.logpdf(pose, *factor).sum() for factor in factors), np.zeros(4))
    assert_allclose(system.read(latent, row[0])[0][0], best.x, atol=1e-5)
    constant = 4 * np.log(np.sqrt(2 * np.pi) * factors[1][1])
    assert system.likelihood(row[0])(latent).losses[0] + constant == pytest.approx(best.fun)
