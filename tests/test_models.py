"""The numerical core, against dense formulas and finite differences."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.stats import multivariate_normal, norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from core.models.dynamics import AR
from core.models.gp import condition, gp_loss, kernel_loss
from core.models.inference import descend, misfit, posterior_loss
from core.models.kernels import RBF, squared_distances
from core.models.latent import Embedding, LatentObjective, Observed
from tests.numerics import central_differences
from tracker_app.models import MAR, NonlinearMAR, PeriodicMAR, fit_gp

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


def test_periodic_mar_equals_the_integral_over_its_coefficient(rng):
    x = rng.normal(size=6)

    def density(a):
        return norm.pdf(a) * norm.pdf(x[2:], a * x[1:-1] - x[:-2], 0.5**0.5).prod()

    expected = -np.log(quad(density, -8, 8, epsabs=0)[0])
    assert PeriodicMAR([6]).loss(x[:, None], 2.0)[0] == pytest.approx(expected)
    wave = np.sin(0.4 * np.arange(50))[:, None]
    assert_allclose(PeriodicMAR([50]).transition(wave, 1e5), [[2 * np.cos(0.4)], [-1]], atol=1e-4)


@pytest.mark.parametrize("n_inducing", [500, 15])
def test_nonlinear_mar_learns_the_logistic_map(n_inducing):
    x = [0.3]
    for _ in range(80):
        x.append(3.8 * x[-1] * (1 - x[-1]))
    dynamics = NonlinearMAR([81], 1, n_inducing).explicit(np.array(x)[:, None], 1e4, 1.0, 0.5)
    assert_allclose(dynamics.predict(np.array([[0.25], [0.6]])), [[0.7125], [0.912]], atol=3e-3)


def test_a_growing_process_is_damped_until_it_only_just_keeps_going():
    turn = 1.1 * np.exp(0.5j)
    stable = AR(np.array([[2 * turn.real], [-(1.1**2)]]), 1.0).stable()
    assert_allclose(stable.transition, [[2 * np.cos(0.5)], [-1]])


PRIORS = {
    "none": None,
    "first order": MAR([7, 6], 1),
    "third order": MAR([7, 6], 3),
    "periodic": PeriodicMAR([7, 6]),
    "nonlinear": NonlinearMAR([7, 6], 2),
    "sparse nonlinear": NonlinearMAR([7, 6], 2, n_inducing=4),
}


@pytest.mark.parametrize("n_inducing", [None, 4])
@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_the_whole_gradient_matches_central_differences(rng, prior, n_inducing):
    observed = [
        Observed(rng.normal(size=(13, 4)), 6, 0.7),
        Observed(rng.normal(size=(13, 5)), 7, 1.7, [0, 2]),
    ]
    inducing = n_inducing and rng.normal(size=(n_inducing, 3))
    start = Embedding(1.4 * rng.normal(size=(13, 3)), inducing, [KERNEL] * 2, prior.first if prior else ())
    objective = LatentObjective(observed, prior, start, balance=1.6)
    numeric = central_differences(lambda vector: objective(vector)[0], objective.start)
    assert_allclose(objective(objective.start)[1], numeric, rtol=1e-5, atol=1e-7)


def test_the_gradient_by_the_kernel_matches_central_differences(data):
    loss = partial(kernel_loss, squared=squared_distances(data[0], data[0]), targets=data[1])
    assert loss(KERNEL.logs())[0] * data[1].size == pytest.approx(gp_loss(*data, KERNEL).value)
    assert_allclose(
        loss(KERNEL.logs())[1], central_differences(lambda v: loss(v)[0], KERNEL.logs()), rtol=1e-5
    )


@pytest.mark.parametrize(("width", "doubt"), [(6, 0), (6, 0.4), (2, 0), (None, 0)])
def test_the_gradient_of_a_new_point_matches_central_differences(data, rng, width, doubt):
    mapping, latent = condition(data[0], rng.normal(size=(11, 6)), KERNEL), rng.normal(size=3)
    likelihood = partial(misfit, mapping, seen=width and rng.normal(size=width), doubt=doubt)
    loss = partial(posterior_loss, likelihood=likelihood, mean=0.3, variance=0.7)
    numeric = central_differences(lambda point: loss(point[None])[0][0], latent)
    assert_allclose(loss(latent[None])[1][0], numeric, rtol=1e-5)
    numeric = central_differences(lambda point: mapping.predict(point[None])[0], latent)
    assert_allclose(mapping.jacobian(latent[None])[0], numeric.T, rtol=1e-5)


def test_an_unknown_view_is_a_mixture_of_gaussians(data, rng):
    mapping, points, seen = (
        condition(data[0], rng.normal(size=(11, 6)), KERNEL),
        data[0][:1],
        rng.normal(size=2),
    )
    means, sd = mapping.predict(points).reshape(3, 2), np.sqrt(mapping.variance(points))
    densities = norm.pdf(seen, means, sd).prod(axis=1)
    found = misfit(mapping, points, seen)
    assert found.losses[0] == pytest.approx(-np.log(densities.mean()))
    assert_allclose(found.views[0], densities / densities.sum())


def test_each_start_descends_into_its_own_valley():
    def wells(points):
        x, y = points.T
        return (x**2 - 1) ** 2 + 20 * (y - x) ** 2, np.column_stack(
            [4 * x * (x**2 - 1) - 40 * (y - x), 40 * (y - x)]
        )

    found = descend(wells, np.array([[0.3, 0.5], [-2.0, -1.0], [1.0, 1.0]]), tolerance=1e-10)
    assert_allclose(found.points, [[1, 1], [-1, -1], [1, 1]], atol=1e-4)
    assert found.evaluations[2] == 1
