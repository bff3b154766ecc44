"""The slides' estimators: kernel CCA, NCCA, and the GP-LVM with shared and private spaces."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from core.models.ambiguity import Modes, SharedSpace, choose_modes
from core.models.base import PairedEmbedder, sequence_lengths
from core.models.cca import Principal, canonical_directions
from core.models.dynamics import AR
from core.models.gp import fit_gp
from core.models.gplvm import LatentModel
from core.models.mar import MAR
from core.models.posterior import Posterior

Grams = tuple[ArrayLike | None, ArrayLike | None]


class KernelCCA(PairedEmbedder):
    """CCA between the leading n_principal kernel-PCA components of each view.

    kernel is "rbf", whose lengthscale is `width` times the view's radius, "linear" or "mvu". `embedding_` is
    the mean of the two views' canonical scores (the slides' Eq. 1). New points come through a GP.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        kernel: str = "rbf",
        width: float = 1.0,
        n_principal: int | None = None,
        n_inducing: int | None = 500,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.width = width
        self.n_principal = n_principal
        self.n_inducing = n_inducing

    def fit(self, X: ArrayLike, y: ArrayLike, *, grams: Grams = (None, None)) -> Self:
        """grams may give either view's kernel matrix (N, N), in place of `kernel`."""
        features, targets = self._training_pairs(X, y)
        self.embedding_, _ = self._correlate((features, targets), grams)
        self.encoder_ = fit_gp(features, self.embedding_, self.n_inducing)
        self.mapping_ = fit_gp(self.embedding_, targets, self.n_inducing)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        features = self._new_data(X)
        return self.encoder_.predict(features)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """y, as far as the shared space tells it."""
        features = self._new_data(X)
        latents, doubt = self.encoder_.predict(features), self.encoder_.variance(features)
        covariance = doubt[:, None, None] * np.eye(self.n_components)
        variance = self.mapping_.spread(latents, covariance) if return_std else None
        return self._answer(self.mapping_.predict(latents), variance)

    def _correlate(
        self, views: Sequence[np.ndarray], grams: Grams
    ) -> tuple[np.ndarray, list[tuple[Principal, np.ndarray]]]:
        """The shared scores, and for each view its kernel PCA and canonical directions."""
        principals = []
        for view, gram in zip(views, grams, strict=True):
            if gram is None:
                principals.append(Principal.of_points(view, self.kernel, self.width))
            elif np.shape(gram) == (len(view), len(view)):
                principals.append(Principal.of_gram(check_array(gram, dtype=np.float64)))
            else:
                raise ValueError(f"A kernel matrix must be {len(view)} x {len(view)}, not {np.shape(gram)}")
        left, right = (view.dominant(self.n_principal, self.n_components) for view in principals)
        *directions, self.correlations_ = canonical_directions(left, right, self.n_components)
        return (left @ directions[0] + right @ directions[1]) / 2, list(
            zip(principals, directions, strict=True)
        )


class NCCA(KernelCCA):
    """Non-consolidating components analysis: n_components shared axes, and private axes for each view.

    n_private is their number, or the share of the view's variance to reach, or a pair of these for X and y.
    `embedding_` holds the shared axes, then X's, then y's. GPs from there to each view make it a GP-LVM, in
    which one row of X leaves several modes of y.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        n_private: float | tuple[float, float] = 2,
        kernel: str = "rbf",
        width: float = 1.0,
        n_principal: int | None = None,
        n_inducing: int | None = 500,
        n_starts: int = 20,
    ) -> None:
        super().__init__(
            n_components, kernel=kernel, width=width, n_principal=n_principal, n_inducing=n_inducing
        )
        self.n_private = n_private
        self.n_starts = n_starts

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, grams: Grams = (None, None), lengths: Sequence[int] | None = None
    ) -> Self:
        """`lengths` splits the rows into sequences, and matters to predict_sequence alone."""
        views = self._training_pairs(X, y)
        counts = np.ravel(self.n_private)
        if len(counts) > 2 or not all(0 <= count < 1 or (count > 0 and count % 1 == 0) for count in counts):
            raise ValueError(f"n_private must be a count, a share below 1, or a pair, not {self.n_private!r}")
        prior = MAR(sequence_lengths(len(views[0]), lengths))
        shared, sides = self._correlate(views, grams)
        privates, shares = zip(
            *(view.split(own, count) for (view, own), count in zip(sides, counts[[0, -1]], strict=True)),
            strict=True,
        )
        self.explained_variance_ratio_ = np.array(shares)
        self.n_private_ = tuple(private.shape[1] for private in privates)
        # One lengthscale serves all axes, so each private space is brought to the shared one's scale.
        self.embedding_ = np.hstack([shared, *(private / private[:, :1].std(axis=0) for private in privates)])
        common, *own = np.split(
            np.arange(self.embedding_.shape[1]), np.cumsum([self.n_components, self.n_private_[0]])
        )
        axes = [np.append(common, private) for private in own]

        appearance, pose, encoder = self._fit_mappings(views, axes)
        seen, wanted = (self.embedding_[:, own] for own in axes)
        transition = prior.transition(wanted, 1e3)
        dynamics = AR(
            transition, float(np.mean((wanted[prior.rows] - prior.lagged(wanted) @ transition) ** 2))
        )
        self.space_ = SharedSpace(
            self.n_components, views[0].copy(), seen, wanted, appearance, pose, encoder, dynamics
        )
        return self

    @property
    def _n_features_out(self) -> int:
        return self.space_.n_shared

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The shared axes: X tells nothing of y's private ones."""
        return np.array([modes.latents[0, : self.n_components] for modes in self.predict_modes(X)])

    def predict_modes(self, X: ArrayLike) -> list[Modes]:
        """For each row, all the values of y that fit it."""
        return [self.space_.modes(row, self.n_starts) for row in self._new_data(X)]

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Each row's best supported mode. The deviation counts the distance to the other modes."""
        frames = self.predict_modes(X)
        return self._read(frames, [0] * len(frames), return_std)

    def predict_sequence(self, X: ArrayLike, return_std: bool = False) -> Any:
        """For the rows of one sequence, the modes that follow each other best."""
        frames = self.predict_modes(X)
        return self._read(frames, choose_modes(frames, self.space_.dynamics), return_std)

    def _read(self, frames: Sequence[Modes], choices: Sequence[int], return_std: bool) -> Any:
        poses = np.array([modes.poses[choice] for modes, choice in zip(frames, choices, strict=True)])
        variances = [
            modes.weights @ (modes.variances[:, None] + (modes.poses - pose) ** 2)
            for modes, pose in zip(frames, poses, strict=True)
        ]
        return self._answer(poses, np.array(variances) if return_std else None)

    def _fit_mappings(
        self, views: Sequence[np.ndarray], axes: Sequence[np.ndarray]
    ) -> tuple[Posterior, Posterior, Posterior | None]:
        """The GPs to X and to y, and the one from X to the shared axes."""
        appearance, pose = (
            fit_gp(self.embedding_[:, own], view, self.n_inducing)
            for view, own in zip(views, axes, strict=True)
        )
        return appearance, pose, fit_gp(views[0], self.embedding_[:, : self.n_components], self.n_inducing)


class SharedGPLVM(NCCA, LatentModel):
    """NCCA's embedding, refined by the GP-LVM objective. With n_private=0 it is the plain shared GP-LVM.

    The shared point of a new row comes from X's likelihood, and may itself have several modes.
    """

    n_inducing: int | None

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_private: float | tuple[float, float] = 1,
        kernel: str = "rbf",
        width: float = 1.0,
        n_principal: int | None = None,
        n_inducing: int | None = 500,
        n_starts: int = 20,
        max_iter: int = 100,
    ) -> None:
        super().__init__(
            n_components,
            n_private=n_private,
            kernel=kernel,
            width=width,
            n_principal=n_principal,
            n_inducing=n_inducing,
            n_starts=n_starts,
        )
        self.max_iter = max_iter

    def _first_inducing(self, latents: np.ndarray) -> np.ndarray | None:
        return super()._first_inducing(latents) if len(latents) > (self.n_inducing or np.inf) else None

    def _fit_mappings(
        self, views: Sequence[np.ndarray], axes: Sequence[np.ndarray]
    ) -> tuple[Posterior, Posterior, None]:
        appearance, pose = self._learn(views, [1.0, 1.0], None, self.embedding_, axes)
        return appearance, pose, None
