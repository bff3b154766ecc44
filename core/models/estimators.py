"""GPLVM, MNDS and DPLSA, in scikit-learn's manner."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_array, check_is_fitted

from core.models.gp import condition
from core.models.latent import Observed, learn_embedding
from core.models.mar import MAR
from core.models.posterior import Posterior

_KEPT_VARIANCE = 1 - 1e-9


class _LatentModel(BaseEstimator):
    n_components: int
    n_inducing: int | ArrayLike | None
    max_iter: int

    def _learn(
        self,
        data: Sequence[np.ndarray],
        weights: Sequence[float],
        dynamics: MAR | None,
        on_iteration: Callable[[], None] = lambda: None,
        mirrored: bool = False,
    ) -> list[Posterior]:
        """Embed the data sets, starting from the last one's PCA, and return the GP that leads to each."""
        if not 0 < self.n_components <= min(len(data[-1]) - 1, data[-1].shape[1]):
            raise ValueError(f"Cannot find {self.n_components} components in data of shape {data[-1].shape}")
        variances = [float(values.var(axis=0).mean()) for values in data]
        if min(variances) == 0:
            raise ValueError("The data are constant")
        observed = [
            Observed(PCA(_KEPT_VARIANCE).fit_transform(values) / np.sqrt(variance), values.shape[1], weight)
            for values, variance, weight in zip(data, variances, weights, strict=True)
        ]
        start = PCA(self.n_components, svd_solver="full").fit_transform(data[-1])
        found, self.loss_, self.n_iter_ = learn_embedding(
            observed, dynamics, start, self._first_inducing(start), self.max_iter, on_iteration, mirrored
        )
        self.embedding_ = found.latents
        if dynamics:
            self.precision_ = found.precision
            self.transition_ = dynamics.transition(found.latents, found.precision)
        return [
            condition(
                found.latents,
                values,
                replace(kernel, variance=kernel.variance * variance, noise=kernel.noise * variance),
                found.inducing,
            )
            for values, variance, kernel in zip(data, variances, found.kernels, strict=True)
        ]

    def _first_inducing(self, latents: np.ndarray) -> np.ndarray | None:
        if self.n_inducing is None:
            return None
        if isinstance(self.n_inducing, int):
            return KMeans(min(self.n_inducing, len(latents)), random_state=0).fit(latents).cluster_centers_
        return latents[np.asarray(self.n_inducing)]

    def _embed(self, values: np.ndarray, mapping: Posterior) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the latent point that explains it best, and its negative log-likelihood there."""
        if values.shape[1] != len(mapping.mean):
            raise ValueError(
                f"X has {values.shape[1]} features, but the model was fitted on {len(mapping.mean)}"
            )
        fitted = mapping.predict(self.embedding_)
        starts = [self.embedding_[((fitted - row) ** 2).sum(axis=1).argmin()] for row in values]
        found = [
            minimize(point_loss, start, (row, mapping), jac=True, method="L-BFGS-B")
            for start, row in zip(starts, values, strict=True)
        ]
        return np.array([best.x for best in found]), np.array([best.fun for best in found])


def point_loss(latent: np.ndarray, row: np.ndarray, mapping: Posterior) -> tuple[float, np.ndarray]:
    """-log P(row | latent) under the predictive Gaussian (Eq. 3.6 and 3.7), and its gradient."""
    cross = mapping.kernel(latent[None], mapping.centres)[0]
    residual, variance = row - mapping.predict(latent[None])[0], mapping.variance(latent[None])[0]
    misfit = residual @ residual / variance
    by_cross = -(mapping.weights @ residual + (len(row) - misfit) * (mapping.explained @ cross)) / variance
    by_latent = mapping.kernel.pull_back(latent[None], mapping.centres, (by_cross * cross)[None])[0][0]
    return float(len(row) * np.log(2 * np.pi * variance) + misfit) / 2, by_latent


def _dynamics(n_frames: int, lengths: Sequence[int] | None, order: int) -> MAR:
    if lengths is not None and sum(lengths) != n_frames:
        raise ValueError(f"The lengths add up to {sum(lengths)}, but there are {n_frames} frames")
    return MAR([n_frames] if lengths is None else lengths, order)


class GPLVM(_LatentModel):
    """The Gaussian-process latent variable model.

    n_inducing makes it sparse: a number of inducing points, or the rows of X at which they start.
    """

    def __init__(
        self, n_components: int = 2, *, n_inducing: int | ArrayLike | None = None, max_iter: int = 200
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        (self.mapping_,) = self._learn([check_array(X, dtype=float)], [1.0], None)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._embed(check_array(X, dtype=float), self.mapping_)[0]

    def inverse_transform(self, latents: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.mapping_.predict(check_array(latents, dtype=float))


class MNDS(GPLVM):
    """The marginal nonlinear dynamic system (Eq. 3.5): a GPLVM under a MAR prior of the given order."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        order: int = 2,
        n_inducing: int | ArrayLike | None = None,
        max_iter: int = 200,
    ) -> None:
        super().__init__(n_components, n_inducing=n_inducing, max_iter=max_iter)
        self.order = order

    def fit(self, X: ArrayLike, y: None = None, *, lengths: Sequence[int] | None = None) -> Self:
        """X (T, D) holds one sequence, or several of the given lengths, end to end."""
        frames = check_array(X, dtype=float)
        (self.mapping_,) = self._learn([frames], [1.0], _dynamics(len(frames), lengths, self.order))
        return self


class DPLSA(_LatentModel):
    """Dynamic probabilistic latent semantic analysis (Eq. 4.10): one latent path behind features and poses.

    feature_weight tempers the features' likelihood, lest many noisy views outvote the pose.
    """

    def __init__(
        self,
        n_components: int = 3,
        *,
        order: int = 2,
        feature_weight: float = 1.0,
        n_inducing: int | ArrayLike | None = None,
        max_iter: int = 200,
    ) -> None:
        self.n_components = n_components
        self.order = order
        self.feature_weight = feature_weight
        self.n_inducing = n_inducing
        self.max_iter = max_iter

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        lengths: Sequence[int] | None = None,
        on_iteration: Callable[[], None] = lambda: None,
        mirrored: bool = False,
    ) -> Self:
        """Features X (T, F), or (T, V, F) for V views of each frame (Eq. 4.19), and poses y (T, D).

        `mirrored` promises that the second half of the frames, and of any inducing rows, is the mirror image
        of the first, and keeps the latent space symmetric.
        """
        features, poses = check_array(X, dtype=float, allow_nd=True), check_array(y, dtype=float)
        if len(features) != len(poses):
            raise ValueError(f"X has {len(features)} frames and y has {len(poses)}")
        self.n_views_ = features.shape[1] if features.ndim == 3 else 1
        # The views share a kernel, so the product over views is one GP with their columns side by side.
        self.feature_mapping_, self.pose_mapping_ = self._learn(
            [features.reshape(len(features), -1), poses],
            [self.feature_weight, 1.0],
            _dynamics(len(poses), lengths, self.order),
            on_iteration,
            mirrored,
        )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The latent points of features (T, F), each seen from an unknown view."""
        latents, losses = self._embed_in_each_view(X)
        return latents[losses.argmin(axis=0), np.arange(losses.shape[1])]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The poses (Eq. 4.15)."""
        latents = self.transform(X)
        return self.pose_mapping_.predict(latents)

    def predict_view_proba(self, X: ArrayLike) -> np.ndarray:
        """(T, V): each view's share of the mixture (Eq. 4.18), frame by frame."""
        return softmax(-self._embed_in_each_view(X)[1], axis=0).T

    def _embed_in_each_view(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        features, stacked = check_array(X, dtype=float), self.feature_mapping_
        views = zip(
            np.hsplit(stacked.weights, self.n_views_), np.split(stacked.mean, self.n_views_), strict=True
        )
        found = [self._embed(features, replace(stacked, weights=w, mean=mean)) for w, mean in views]
        return np.array([latents for latents, _ in found]), np.array([losses for _, losses in found])
