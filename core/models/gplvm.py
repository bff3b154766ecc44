"""The GP-LVMs of one data set: GPLVM, and MNDS, which adds dynamics."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar

from core.models.base import Embedder, deviation, sequence_lengths
from core.models.dynamics import AR, Dynamics, sample_path
from core.models.filters import ParticleFilter, System
from core.models.gp import condition
from core.models.inference import embed, latent_covariance, misfit
from core.models.kernels import radius
from core.models.latent import Observed, learn_embedding
from core.models.mar import PRIORS, Prior
from core.models.posterior import Posterior

_KEPT_VARIANCE = 1 - 1e-9


class LatentModel(Embedder):
    n_components: int
    n_inducing: int | ArrayLike | None
    max_iter: int

    def _learn(
        self,
        data: Sequence[np.ndarray],
        weights: Sequence[float],
        prior: Prior | None,
        start: np.ndarray | None = None,
        axes: Sequence[np.ndarray | slice] = (),
        **how: Any,
    ) -> list[Posterior]:
        """Embed the data sets, each behind some axes, and return the GP that leads to each."""
        variances = [radius(values) ** 2 / values.shape[1] for values in data]
        axes = axes or [slice(None)] * len(data)
        observed = []
        for values, variance, weight, own in zip(data, variances, weights, axes, strict=True):
            scores = np.ascontiguousarray(PCA(_KEPT_VARIANCE).fit_transform(values)) / np.sqrt(variance)
            observed.append(Observed(scores, values.shape[1], weight, own))
        start = self._principal_start(data) if start is None else start
        found, self.loss_curve_ = learn_embedding(
            observed, prior, start, self._first_inducing(start), self.max_iter, **how
        )
        self.embedding_, self.loss_, self.n_iter_ = found.latents, self.loss_curve_[-1], len(self.loss_curve_)
        if prior:
            self.prior_parameters_, self.precision_ = found.dynamics, found.dynamics[0]
            self.dynamics_ = prior.explicit(found.latents, *found.dynamics)
            self.transition_ = self.dynamics_.transition if isinstance(self.dynamics_, AR) else None
        return [
            condition(
                found.latents[:, own],
                values,
                replace(kernel, variance=kernel.variance * variance, noise=kernel.noise * variance),
                None if found.inducing is None else found.inducing[:, own],
            )
            for values, variance, kernel, own in zip(data, variances, found.kernels, axes, strict=True)
        ]

    def _principal_start(self, data: Sequence[np.ndarray]) -> np.ndarray:
        """PCA of the last data set, or of all if it is too narrow."""
        wide = data[-1].shape[1] >= self.n_components
        values = data[-1] if wide else np.hstack([values / radius(values) for values in data])
        if self.n_components > min(len(values) - 1, values.shape[1]):
            raise ValueError(
                f"Cannot find {self.n_components} components with n_samples={len(values)} and "
                f"n_features={data[0].shape[1]}"
            )
        return PCA(self.n_components, svd_solver="full").fit_transform(values)

    def _first_inducing(self, latents: np.ndarray) -> np.ndarray | None:
        if self.n_inducing is None:
            return None
        if isinstance(self.n_inducing, Integral):
            return (
                KMeans(min(int(self.n_inducing), len(latents)), random_state=0).fit(latents).cluster_centers_
            )
        return latents[np.asarray(self.n_inducing)]


class DynamicModel(LatentModel):
    """The parameters of every GP-LVM under a MAR prior.

    dynamics is "linear", "periodic" or "nonlinear". The solver "em" alternates as Sec. 3.2.3 does. The prior
    is raised to the power `balance`. At 1, the thesis' value, many outputs outvote it and tear the path;
    None stands for the number of outputs for each latent axis.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        order: int = 2,
        dynamics: str = "linear",
        balance: float | None = None,
        solver: str = "joint",
        n_inducing: int | ArrayLike | None = None,
        max_iter: int = 200,
    ) -> None:
        self.n_components = n_components
        self.order = order
        self.dynamics = dynamics
        self.balance = balance
        self.solver = solver
        self.n_inducing = n_inducing
        self.max_iter = max_iter

    def _learn_sequences(
        self,
        data: Sequence[np.ndarray],
        weights: Sequence[float],
        lengths: Sequence[int] | None,
        features: np.ndarray,
        **how: Any,
    ) -> tuple[tuple[Dynamics, np.ndarray, np.ndarray, Posterior], list[Posterior]]:
        """The fields that begin a System, given each frame's features (T, V, F); and the GPs."""
        self.lengths_ = sequence_lengths(len(features), lengths)
        prior = PRIORS[self.dynamics](self.lengths_, self.order)
        balance = self.balance or max(data[-1].shape[1] / self.n_components, 1)
        mappings = self._learn(data, weights, prior, alternate=self.solver == "em", balance=balance, **how)
        return (self.dynamics_, prior.lagged(self.embedding_), features[prior.rows], mappings[-1]), mappings

    def sample(self, n_frames: int, random_state: int | np.random.Generator | None = None) -> np.ndarray:
        """New motion (n_frames, D), which goes on from a random training frame."""
        check_is_fitted(self)
        check_scalar(n_frames, "n_frames", Integral, min_val=1)
        rng, system = np.random.default_rng(random_state), self.system_
        path = sample_path(system.dynamics, system.pose, rng.choice(system.states), n_frames, rng)
        return system.pose.predict(path)


class _OneView(LatentModel):
    mapping_: Posterior

    def transform(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The most probable latent point of each row alone, and if asked its standard deviations."""
        rows = self._new_data(X)
        latents, _ = embed(self.mapping_, self.embedding_, rows)
        if return_std:
            return latents, np.sqrt(np.diagonal(latent_covariance(self.mapping_, latents), axis1=1, axis2=2))
        return latents

    def inverse_transform(self, latents: ArrayLike, return_std: bool = False) -> Any:
        """Eq. 3.6, and if asked the root of Eq. 3.7."""
        check_is_fitted(self)
        points = check_array(latents, dtype=float)
        if points.shape[1] != self._n_features_out:
            raise ValueError(f"The latents have {points.shape[1]} axes, and the model {self._n_features_out}")
        mean = self.mapping_.predict(points)
        return (mean, deviation(mean, self.mapping_.variance(points))) if return_std else mean

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Each row as the model rebuilds it."""
        rows = self._new_data(X)
        return self.inverse_transform(embed(self.mapping_, self.embedding_, rows)[0], return_std)

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-density of a row together with its latent point."""
        rows = self._new_data(X)
        return -float(embed(self.mapping_, self.embedding_, rows)[1].mean())


class GPLVM(_OneView):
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
        (self.mapping_,) = self._learn([self._training_data(X)], [1.0], None)
        return self


class MNDS(_OneView, DynamicModel):
    """The marginal nonlinear dynamic system (Eq. 3.5, Algorithm 1): a GPLVM under a MAR prior."""

    def fit(self, X: ArrayLike, y: None = None, *, lengths: Sequence[int] | None = None) -> Self:
        """X (T, D) holds one sequence, or several of the given lengths, end to end."""
        frames = self._training_data(X)
        fields, (self.mapping_,) = self._learn_sequences([frames], [1.0], lengths, frames[:, None])
        self.system_ = System(*fields)
        return self

    def transform_sequence(self, X: ArrayLike, smooth: bool = True, **options: Any) -> np.ndarray:
        """The latent path of one new sequence, by a ParticleFilter with the options (Sec. 3.2.5).

        `smooth` goes on to the mode of the whole path (Sec. 3.2.2), under the prior that the training left.
        """
        frames = self._new_data(X)
        follower = ParticleFilter(self.system_, **options)
        path = np.array([follower.update(frame).latent for frame in frames])
        if not smooth:
            return path
        best = minimize(self._path_loss(frames), path.ravel(), jac=True, method="L-BFGS-B", tol=1e-7)
        return best.x.reshape(path.shape)

    def _path_loss(self, frames: np.ndarray) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        prior = PRIORS[self.dynamics]([*self.lengths_, len(frames)], self.order)

        def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
            path = vector.reshape(len(frames), -1)
            value, by_all, *_ = prior.loss(np.vstack([self.embedding_, path]), *self.prior_parameters_)
            losses, gradients, _ = misfit(self.mapping_, path, frames)
            return value + losses.sum(), (by_all[-len(path) :] + gradients).ravel()

        return loss
