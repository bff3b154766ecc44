import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from core.models.estimators import point_loss
from core.models.gp import condition, gp_loss
from core.models.kernels import RBF
from core.models.latent import Embedding, LatentObjective, Observed
from tests.numerics import central_differences
from tracker_app.models import DPLSA, GPLVM, MAR, MNDS, fit_gp

KERNEL = RBF(variance=1.7, lengthscale=0.8, noise=0.2)


@pytest.fixture
def data(rng):
    return rng.normal(size=(11, 3)), rng.normal(size=(11, 5))


def test_gp_agrees_with_scikit_learn(data, rng):
    inputs, targets = data
    targets -= targets.mean(axis=0)
    kernel = KERNEL.variance * kernels.RBF(KERNEL.lengthscale) + kernels.WhiteKernel(KERNEL.noise)
    reference = GaussianProcessRegressor(kernel, optimizer=None).fit(inputs, targets)
    query, posterior = rng.normal(size=(4, 3)), condition(inputs, targets, KERNEL)
    mean, sd = reference.predict(query, return_std=True)
    assert gp_loss(inputs, targets, KERNEL).value == pytest.approx(-reference.log_marginal_likelihood())
    assert_allclose(posterior.predict(query), mean, atol=1e-8)
    assert_allclose(posterior.variance(query), sd[:, 0] ** 2, atol=1e-8)


def test_sparse_gp_is_a_bound_that_is_tight_with_every_point(data, rng):
    inputs, targets = data
    exact, query = gp_loss(inputs, targets, KERNEL).value, rng.normal(size=(4, 3))
    assert gp_loss(inputs, targets, KERNEL, inputs).value == pytest.approx(exact, rel=1e-4)
    assert gp_loss(inputs, targets, KERNEL, inputs[:5]).value > exact
    sparse, full = condition(inputs, targets, KERNEL, inputs), condition(inputs, targets, KERNEL)
    assert_allclose(sparse.predict(query), full.predict(query), atol=1e-3)
    assert_allclose(sparse.variance(query), full.variance(query), atol=1e-3)


def test_regression_finds_the_function_and_the_noise_in_any_units(rng):
    inputs = rng.uniform(0, 600, (80, 1))
    posterior = fit_gp(inputs, 500 + 40 * np.sin(inputs / 100) + rng.normal(0, 2, inputs.shape))
    query = np.linspace(50, 550, 9)[:, None]
    assert_allclose(posterior.predict(query), 500 + 40 * np.sin(query / 100), atol=2)
    assert np.sqrt(posterior.kernel.noise) == pytest.approx(2, rel=0.25)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_mar_equals_the_dense_density_and_never_lags_across_a_join(rng, order):
    sequences, precision = [rng.normal(size=(n, 2)) for n in (9, 6)], 3.0
    pairs = [(x[t], x[t - order : t].ravel()) for x in sequences for t in range(order, len(x))]
    targets, lagged = map(np.array, zip(*pairs, strict=True))
    dense = multivariate_normal(cov=lagged @ lagged.T + np.eye(len(lagged)) / precision)
    assert MAR([9, 6], order).loss(np.vstack(sequences), precision)[0] == pytest.approx(
        -dense.logpdf(targets.T).sum()
    )


def test_mar_recovers_a_rotation():
    angles = 0.3 * np.arange(60)
    transition = MAR([60]).transition(np.column_stack([np.cos(angles), np.sin(angles)]), 1e4)
    assert_allclose(transition, [[np.cos(0.3), np.sin(0.3)], [-np.sin(0.3), np.cos(0.3)]], atol=1e-4)


@pytest.mark.parametrize("n_inducing", [None, 4])
@pytest.mark.parametrize(
    ("order", "n_sets"), [(None, 1), (1, 1), (3, 1), (2, 2)], ids=["gplvm", "mnds1", "mnds3", "dplsa"]
)
def test_the_whole_gradient_matches_central_differences(rng, order, n_sets, n_inducing):
    observed = [Observed(rng.normal(size=(13, 4 + i)), 6 + i, 0.7 + i) for i in range(n_sets)]
    inducing = n_inducing and rng.normal(size=(n_inducing, 3))
    start = Embedding(1.4 * rng.normal(size=(13, 3)), inducing, [KERNEL] * n_sets, precision=4.0)
    objective = LatentObjective(observed, order and MAR([7, 6], order), start)
    numeric = central_differences(lambda vector: objective(vector)[0], objective.start)
    assert_allclose(objective(objective.start)[1], numeric, rtol=1e-5, atol=1e-7)


def test_the_gradient_of_a_new_point_matches_central_differences(data, rng):
    mapping, row, latent = condition(*data, KERNEL), rng.normal(size=5), rng.normal(size=3)
    numeric = central_differences(lambda point: point_loss(point, row, mapping)[0], latent)
    assert_allclose(point_loss(latent, row, mapping)[1], numeric, rtol=1e-5)


def circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def lifted(points, seed, width):
    return np.tanh(points @ np.random.default_rng(seed).normal(size=(2, width)))


@pytest.mark.parametrize("estimator", [GPLVM(2), GPLVM(2, n_inducing=12), MNDS(2)], ids=repr)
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


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda x: GPLVM(9).fit(x), "Cannot find 9 components"),
        (lambda x: GPLVM().fit(0 * x), "constant"),
        (lambda x: GPLVM().fit(np.nan * x), "NaN"),
        (lambda x: MNDS().fit(x, lengths=[3, 3]), "add up to 6"),
        (lambda x: DPLSA().fit(x, x[1:]), "11 frames"),
    ],
)
def test_unusable_data_are_named(data, fit, message):
    with pytest.raises(ValueError, match=message):
        fit(data[1])
