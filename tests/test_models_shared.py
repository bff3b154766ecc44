"""The slides' models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.spatial.distance import pdist

from core.models.cca import Principal
from tests.manifolds import circle, lifted
from tracker_app.models import MVU, NCCA, KernelCCA, SharedGPLVM


def test_linear_canonical_correlations_are_the_cosines_between_the_views(rng):
    x = rng.normal(size=(80, 4))
    y = x[:, :3] @ rng.normal(size=(3, 3)) + rng.normal(size=(80, 3))
    cca = KernelCCA(3, kernel="linear", n_principal=4).fit(x, y)
    assert_allclose(cca.correlations_, np.cos(subspace_angles(x - x.mean(axis=0), y - y.mean(axis=0)))[::-1])
    assert_allclose(cca.embedding_.var(axis=0), (1 + cca.correlations_) / 2)
    given = KernelCCA(3, n_principal=4).fit(x, y, grams=(x @ x.T, y @ y.T))
    assert_allclose(given.correlations_, cca.correlations_)


def test_unrelated_views_do_not_correlate_perfectly(rng):
    assert KernelCCA().fit(rng.normal(size=(80, 9)), rng.normal(size=(80, 9))).correlations_[0] < 0.75


def test_private_directions_solve_the_deflated_eigenproblem(rng):
    view = Principal.of_points(rng.normal(size=(50, 6)) * np.arange(1, 7), "linear", 1.0)
    canonical = rng.normal(size=(6, 2))
    across = np.eye(6) - canonical @ np.linalg.pinv(canonical)
    private, shares = view.split(canonical, 4)
    assert_allclose(
        private.var(axis=0), np.linalg.eigvalsh(across @ np.cov(view.scores.T, ddof=0) @ across)[:1:-1]
    )
    assert shares.sum() == pytest.approx(1)
    fewer, shares = view.split(canonical, 0.8)
    assert shares.sum() >= 0.8 > view.split(canonical, fewer.shape[1] - 1)[1].sum()


def test_ncca_parts_what_is_shared_from_what_is_not(rng):
    causes = rng.uniform(-1, 1, (200, 3))
    x, y = lifted(causes[:, [0, 1]] / 2, 0, 8), lifted(causes[:, [0, 2]] / 2, 1, 8)
    ncca = NCCA(1, n_private=1).fit(x, y)
    assert np.abs(np.diag(np.corrcoef(ncca.embedding_.T, causes.T)[:3, 3:])).min() > 0.85


def shadow(angles, rng):
    """It shows the cosine alone, so two poses fit each."""
    return np.cos(angles)[:, None] * [1, 2, -1] + rng.normal(0, 0.02, (len(angles), 3))


@pytest.mark.parametrize("kind", [NCCA, SharedGPLVM])
def test_both_poses_behind_one_image_are_found(rng, kind):
    angles = 0.21 * np.arange(90)
    poses = lifted(circle(angles) / 2, 0, 8) + rng.normal(0, 0.01, (90, 8))
    fitted = kind(1, n_private=(0, 1)).fit(shadow(angles, rng), poses)
    (modes,) = fitted.predict_modes(shadow(np.array([1.2]), rng))
    gaps = np.abs(modes.poses[:2, None] - lifted(circle(np.array([1.2, -1.2])) / 2, 0, 8)).max(axis=-1)
    assert gaps.min(axis=0).max() < 0.1
    assert modes.weights[1] > 0.2

    grid = np.linspace(-2, 2, 401)[:, None]
    curve = fitted.space_.log_likelihood(modes.latents[0, :1], grid)
    assert np.abs(modes.latents[:2, 1] - grid[curve.argmax()]).min() < 0.05


def test_a_mode_that_no_similar_image_leads_to_is_still_offered(rng):
    angles = np.linspace(0, 2 * np.pi, 150)
    images = np.column_stack([shadow(angles, rng), 0.4 * np.sin(angles)])
    ncca = NCCA(1, n_private=1, n_principal=1).fit(
        images, circle(angles) * [1.2, 1] + rng.normal(0, 0.01, (150, 2))
    )
    (modes,) = ncca.predict_modes(images[[37]])
    assert_allclose(modes.poses[:2], [[0, 1], [0, -1]], atol=0.1)
    assert modes.weights[0] > 0.9


def test_time_chooses_among_the_modes(rng):
    angles, fresh = 0.21 * np.arange(120), 1 + 0.21 * np.arange(60)
    poses = lifted(circle(angles) / 2, 0, 8) + rng.normal(0, 0.01, (120, 8))
    ncca, images = NCCA(1, n_private=(0, 2)).fit(shadow(angles, rng), poses), shadow(fresh, rng)
    truth = lifted(circle(fresh) / 2, 0, 8)
    assert (
        np.abs(ncca.predict_sequence(images) - truth).mean() < np.abs(ncca.predict(images) - truth).mean() / 3
    )

    best = ncca.predict_modes(images[:1])[0].latents[0]
    across, up, heights = ncca.space_.likelihood_map(best, 60)
    assert heights.shape == (60, 60)
    assert heights[np.abs(up - best[2]).argmin(), np.abs(across - best[1]).argmin()] > np.percentile(
        heights, 97
    )


def test_mvu_straightens_a_spiral():
    pytest.importorskip("cvxopt")
    turns = np.sqrt(np.linspace(9, 90, 36))
    spiral = turns[:, None] * circle(turns)
    along = np.append(0, np.linalg.norm(np.diff(spiral, axis=0), axis=1).cumsum())
    mvu = MVU(1, n_neighbors=2).fit(np.vstack([spiral, spiral[:1]]))
    assert mvu.eigenvalues_[0] > 0.99 * np.trace(mvu.kernel_)
    assert_allclose(pdist(mvu.embedding_[:-1]), pdist(along[:, None]), atol=0.02 * along[-1])
    assert_allclose(mvu.transform(spiral[:1]), mvu.embedding_[-1:], atol=0.5)
