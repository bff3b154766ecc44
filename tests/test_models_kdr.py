"""Chapter 5, against the dense equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.optimize import minimize
from sklearn.datasets import make_swiss_roll
from sklearn.metrics.pairwise import rbf_kernel

from core.models import graph
from core.models.graph import laplacian_eigenmap
from core.models.kdr import kdr_loss, mkdr_loss
from tests.numerics import central_differences
from tracker_app.models import GPMKDR, KDR, MKDR

N, M = 60, 6
CENTRING = np.eye(N) - 1 / N


@pytest.fixture
def problem(rng):
    """Points, targets, their centred kernel, and the eigenmap as U (M, N)."""
    points = rng.normal(size=(N, 3))
    targets = np.sin(points[:, :2])
    gram = rbf_kernel(targets, gamma=1 / (2 * targets.var(axis=0).sum()))
    return points, targets, CENTRING @ gram @ CENTRING, laplacian_eigenmap(points, M, None).T


def test_the_closed_form_is_the_minimum_of_the_dense_objective(problem, rng):
    points, targets, gram, u = problem

    def objective(phi):
        covariance = u.T @ (phi := phi.reshape(M, -1)) @ phi.T @ u + N * 1e-3 * np.eye(N)
        return np.trace(np.linalg.solve(covariance, gram)) + M * np.linalg.slogdet(covariance)[1]

    fitted = GPMKDR(2, n_eigenvectors=M, epsilon=1e-3).fit(points, targets)
    searched = minimize(objective, rng.normal(size=2 * M)).fun
    assert objective(fitted.projection_) == pytest.approx(searched, abs=1e-5)


def test_iteration_reaches_the_closed_form_of_its_own_objective(problem):
    points, targets, gram, u = problem
    values, vectors = np.linalg.eigh(u @ gram @ u.T)
    scales = np.linspace(0, 1, 200_001)[:, None]
    weights = np.maximum(scales * np.sqrt(values) - N * 1e-3, 0)
    expected = vectors * weights[np.abs(weights.sum(axis=1) - 1).argmin()] @ vectors.T
    phi = MKDR(M, n_eigenvectors=M).fit(points, targets).projection_
    assert_allclose(phi @ phi.T, expected, atol=1e-4)


def test_the_gradients_match_central_differences(problem, rng):
    points, _, gram, u = problem
    for loss, size in (
        (lambda v: kdr_loss(v, points, gram, 0.3), 6),
        (lambda v: mkdr_loss(v, u @ gram @ u.T, 0.3), M * M),
    ):
        start = rng.normal(size=size)
        assert_allclose(
            loss(start)[1], central_differences(lambda v, f=loss: f(v)[0], start), rtol=1e-5, atol=1e-9
        )


def test_kdr_finds_directions_that_no_linear_regression_sees(rng):
    points, hidden = rng.normal(size=(200, 6)), np.linalg.qr(rng.normal(size=(6, 2)))[0]
    kdr = KDR(2).fit(points, np.linalg.norm(points @ hidden, axis=1))
    assert np.degrees(subspace_angles(kdr.components_.T, hidden).max()) < 6


@pytest.mark.parametrize(
    "estimator",
    [GPMKDR(2, n_inducing=200), MKDR(1, n_eigenvectors=30, regressor="linear", target_kernel="linear")],
    ids=repr,
)
def test_new_points_on_a_rolled_sheet_are_predicted_with_honest_deviations(estimator, rng):
    points, along = make_swiss_roll(900, random_state=0)
    noisy = along + rng.normal(0, 0.5, 900)
    guess, sd = estimator.fit(points[:700], noisy[:700]).predict(points[700:], return_std=True)
    assert np.abs(guess - along[700:]).mean() < 0.25
    assert np.std((guess - noisy[700:]) / sd) == pytest.approx(1, abs=0.25)


def test_labels_give_one_axis_fewer_than_there_are_classes(problem):
    points = problem[0]
    fitted = GPMKDR(4, n_eigenvectors=20, target_kernel="delta").fit(points, points.argmax(axis=1))
    assert (fitted.embedding_.std(axis=0) > 0).tolist() == [True, True, False, False]


def test_the_sparse_eigensolver_agrees_with_the_dense_one(rng, monkeypatch):
    points = rng.normal(size=(200, 2))
    dense = laplacian_eigenmap(points, 8, None)
    monkeypatch.setattr(graph, "_DENSE_UP_TO", 0)
    assert_allclose(laplacian_eigenmap(points, 8, None), dense, atol=1e-5)
    assert_allclose(dense.T @ dense, np.eye(8), atol=1e-10)
