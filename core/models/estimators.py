"""The two dynamic models of paired sequences: DPLSA, and MNDS behind a regression."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from core.models.base import PairedEmbedder
from core.models.dynamics import normalised
from core.models.filters import ConditionalSystem, GenerativeSystem, ParticleFilter, System
from core.models.gp import fit_gp
from core.models.gplvm import DynamicModel
from core.models.inference import embed, latent_covariance
from core.models.posterior import Posterior


class _PairedSequences(PairedEmbedder, DynamicModel):
    system_: System

    def predict_sequence(self, X: ArrayLike, return_std: bool = False, **options: Any) -> Any:
        """The poses behind one sequence of features (T, F), by a ParticleFilter with the options."""
        frames = self._new_data(X)
        follower = ParticleFilter(self.system_, **options)
        estimates = [follower.update(frame) for frame in frames]
        variances = np.array([estimate.variance for estimate in estimates]) if return_std else None
        return self._answer(np.array([estimate.pose for estimate in estimates]), variances)


class MNDSRegressor(_PairedSequences):
    """Algorithm 2: an MNDS of the poses y, and a GP from the features X to them. It tracks by Algorithm 3."""

    system_: ConditionalSystem

    def fit(self, X: ArrayLike, y: ArrayLike, *, lengths: Sequence[int] | None = None) -> Self:
        features, poses = self._training_pairs(X, y)
        fields, (self.pose_mapping_,) = self._learn_sequences([poses], [1.0], lengths, features[:, None])
        centres = None if self.n_inducing is None else len(self.pose_mapping_.centres)
        self.system_ = ConditionalSystem(*fields, fit_gp(features, poses, centres))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self._embed(self._new_data(X))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Eq. 3.8 for each row alone, without the dynamics."""
        features = self._new_data(X)
        latents = self._embed(features)
        poses, variances = self.system_.read(latents, features)
        if not return_std:
            return self._answer(poses, None)
        # The latent point was fitted to the regression's guess, so it is no surer than that.
        return self._answer(poses, np.maximum(variances, self.system_.regression.variance(features)))

    def _embed(self, features: np.ndarray) -> np.ndarray:
        guesses, doubts = (
            self.system_.regression.predict(features),
            self.system_.regression.variance(features),
        )
        return embed(self.pose_mapping_, self.embedding_, guesses, doubts)[0]

    def _principal_start(self, data: Sequence[np.ndarray]) -> np.ndarray:
        """Poses with fewer columns than the latent space are widened by their own past."""
        (poses,) = data
        delays = range(-(-self.n_components // poses.shape[1]))
        past = [poses[np.maximum(np.arange(len(poses)) - delay, 0)] for delay in delays]
        return super()._principal_start([np.hstack(past)])


class DPLSA(_PairedSequences):
    """Dynamic probabilistic latent semantic analysis (Eq. 4.10): one latent path behind features and poses.

    It tracks by Algorithm 4. feature_weight tempers the features' likelihood in learning, lest many noisy
    views outvote the pose.
    """

    system_: GenerativeSystem

    def __init__(
        self,
        n_components: int = 3,
        *,
        order: int = 2,
        dynamics: str = "linear",
        balance: float | None = 1.0,
        solver: str = "joint",
        feature_weight: float = 1.0,
        n_inducing: int | ArrayLike | None = None,
        max_iter: int = 200,
    ) -> None:
        super().__init__(
            n_components,
            order=order,
            dynamics=dynamics,
            balance=balance,
            solver=solver,
            n_inducing=n_inducing,
            max_iter=max_iter,
        )
        self.feature_weight = feature_weight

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
        stacked = np.asarray(X)
        self.n_views_ = stacked.shape[1] if stacked.ndim == 3 else 1
        # The views share a kernel, so the product over views is one GP with their columns side by side.
        features, poses = self._training_pairs(
            stacked.reshape(len(stacked), -1) if stacked.ndim == 3 else X, y
        )
        self.n_features_in_ = features.shape[1] // self.n_views_
        fields, (self.feature_mapping_, self.pose_mapping_) = self._learn_sequences(
            [features, poses],
            [self.feature_weight, 1.0],
            lengths,
            features.reshape(len(features), self.n_views_, -1),
            on_iteration=on_iteration,
            mirrored=mirrored,
        )
        self.system_ = GenerativeSystem(*fields, self.feature_mapping_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The latent points of features (T, F), each seen from an unknown view."""
        return self._embed(X)[0]

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The pose of each row alone (Eq. 4.15). Its deviation counts the doubt about the latent point."""
        latents, losses = self._embed(X)
        poses = self.pose_mapping_.predict(latents)
        if not return_std:
            return self._answer(poses, None)
        covariances = np.stack([latent_covariance(view, latents) for view in self._views()], axis=1)
        covariance = covariances[np.arange(len(latents)), losses.argmin(axis=1)]
        return self._answer(poses, self.pose_mapping_.spread(latents, covariance))

    def predict_view_proba(self, X: ArrayLike) -> np.ndarray:
        """(T, V): each view's share of the mixture (Eq. 4.18), frame by frame."""
        return normalised(-self._embed(X)[1])[0]

    def _views(self) -> list[Posterior]:
        stacked = self.feature_mapping_
        views = zip(
            np.hsplit(stacked.weights, self.n_views_), np.split(stacked.mean, self.n_views_), strict=True
        )
        return [replace(stacked, weights=weights, mean=mean) for weights, mean in views]

    def _embed(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The latent points (T, Q) in the best view, and each view's loss (T, V)."""
        features = self._new_data(X)
        found = [embed(view, self.embedding_, features) for view in self._views()]
        latents, losses = (np.stack(arrays, axis=1) for arrays in zip(*found, strict=True))
        return latents[np.arange(len(latents)), losses.argmin(axis=1)], losses
