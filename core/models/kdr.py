"""Chapter 5: the few directions of X that tell all that it knows of y."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from core.models.base import PairedEmbedder
from core.models.gp import fit_gp, invert
from core.models.graph import laplacian_eigenmap, leading_eigenvectors
from core.models.kernels import RBF, radius
from core.models.posterior import Linear
from core.models.threads import serial

_BLOCK = 1000  # Rows of the targets' kernel that are in memory at once.


class _CentralSubspace(PairedEmbedder):
    """target_kernel is "rbf", whose lengthscale is target_width times y's radius, "linear", or "delta" for
    class numbers. The regressor, "gp" or "linear", leads from the subspace to y."""

    target_kernel: str
    target_width: float
    regressor: str
    n_inducing: int | None

    def _target_form(self, targets: np.ndarray, basis: np.ndarray) -> np.ndarray:
        """basis' K basis, for the centred kernel K of the targets."""
        basis, scaled = basis - basis.mean(axis=0), (targets - targets.mean(axis=0)) / radius(targets)
        if self.target_kernel == "rbf":
            kernel, blocks = RBF(lengthscale=self.target_width), range(0, len(basis), _BLOCK)
            return basis.T @ np.vstack([kernel(scaled[i : i + _BLOCK], scaled) @ basis for i in blocks])
        if self.target_kernel == "linear":
            sums = scaled.T @ basis
        else:
            classes = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
            sums = np.array([np.bincount(classes, column) for column in basis.T]).T
        return sums.T @ sums

    def _fit_regressor(self, latents: np.ndarray, targets: np.ndarray) -> None:
        linear = self.regressor == "linear"
        self.mapping_ = Linear.fit(latents, targets) if linear else fit_gp(latents, targets, self.n_inducing)


class KDR(_CentralSubspace):
    """Kernel dimension reduction (Eq. 5.4): a linear projection, whose rows are `components_`.

    Its kernel's lengthscale is `width` times the deviation of X along n_components average axes.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        epsilon: float = 1e-3,
        width: float = 1.0,
        target_kernel: str = "rbf",
        target_width: float = 1.0,
        regressor: str = "gp",
        n_inducing: int | None = 1000,
        max_iter: int = 100,
    ) -> None:
        self.n_components = n_components
        self.epsilon = epsilon
        self.width = width
        self.target_kernel = target_kernel
        self.target_width = target_width
        self.regressor = regressor
        self.n_inducing = n_inducing
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, targets = self._training_pairs(X, y)
        n, n_features = features.shape
        if self.n_components > n_features:
            raise ValueError(f"Cannot find {self.n_components} components with n_features={n_features}")
        self.mean_, gram = features.mean(axis=0), self._target_form(targets, np.eye(n))
        centred, ridge = (features - self.mean_) / (self.width * radius(features)), n * self.epsilon
        start = _steepest_directions(centred, gram, ridge, self.n_components)
        arguments = centred * np.sqrt(n_features / self.n_components), gram, ridge
        with serial("scipy"):
            best = minimize(
                kdr_loss, start.ravel(), arguments, "L-BFGS-B", True, options={"maxiter": self.max_iter}
            )
        self.components_ = np.linalg.qr(best.x.reshape(start.shape))[0].T
        self.loss_, self.n_iter_ = float(best.fun), max(int(best.nit), 1)
        self.embedding_ = (features - self.mean_) @ self.components_.T
        self._fit_regressor(self.embedding_, targets)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self._project(X)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        latents = self._project(X)
        return self._answer(
            self.mapping_.predict(latents), self.mapping_.variance(latents) if return_std else None
        )

    def _project(self, X: ArrayLike) -> np.ndarray:
        return (self._new_data(X) - self.mean_) @ self.components_.T


class GPMKDR(_CentralSubspace):
    """Gaussian-process manifold KDR (Algorithm 5): a projection of X's Laplacian eigenmap, in closed form.

    Axes beyond the rank of the targets' kernel are zero. Eq. 5.15 needs a ridge, so new points come through
    the GP `extension_`, which has n_inducing centres at most.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_eigenvectors: int = 100,
        n_neighbors: int | None = None,
        epsilon: float = 1e-6,
        target_kernel: str = "rbf",
        target_width: float = 1.0,
        regressor: str = "gp",
        n_inducing: int | None = 1000,
    ) -> None:
        self.n_components = n_components
        self.n_eigenvectors = n_eigenvectors
        self.n_neighbors = n_neighbors
        self.epsilon = epsilon
        self.target_kernel = target_kernel
        self.target_width = target_width
        self.regressor = regressor
        self.n_inducing = n_inducing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, targets = self._training_pairs(X, y)
        eigenmap = laplacian_eigenmap(features, self.n_eigenvectors, self.n_neighbors)
        if self.n_components > eigenmap.shape[1]:
            raise ValueError(
                f"Cannot find {self.n_components} components with n_samples={len(features)} and "
                f"n_eigenvectors={self.n_eigenvectors}"
            )
        weights, directions = self._solve(self._target_form(targets, eigenmap), len(features) * self.epsilon)
        self.energy_ = weights[: self.n_components] / weights.sum()
        self.projection_ = (directions * np.sqrt(weights))[:, : self.n_components]  # Eq. 5.13.
        self.embedding_ = eigenmap @ self.projection_  # Eq. 5.14.
        self.extension_ = fit_gp(features, self.embedding_, self.n_inducing)
        # The regressor must meet the points as new ones will come: an exact GP would merely repeat its data.
        if len(self.extension_.centres) == len(features):
            variances = 1 / np.diag(self.extension_.explained)
            left_out = self.embedding_ - variances[:, None] * self.extension_.weights
        else:
            left_out, variances = self.extension_.predict(features), self.extension_.variance(features)
        self.usual_variance_ = float(np.median(variances))
        self._fit_regressor(left_out, targets)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Eq. 5.16."""
        features = self._new_data(X)
        return self.extension_.predict(features)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        features = self._new_data(X)
        latents = self.extension_.predict(features)
        if not return_std:
            return self._answer(self.mapping_.predict(latents), None)
        # The regressor has learned the usual doubt already.
        doubt = np.maximum(self.extension_.variance(features) - self.usual_variance_, 0)
        covariance = doubt[:, None, None] * np.eye(latents.shape[1])
        return self._answer(self.mapping_.predict(latents), self.mapping_.spread(latents, covariance))

    def _solve(self, form: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues and eigenvectors of Phi Phi', from U K U' and N epsilon (Eq. 5.12)."""
        self.eigenvalues_, directions = leading_eigenvectors(form / len(form), len(form))
        if self.eigenvalues_[0] <= ridge:
            limit = self.epsilon * self.eigenvalues_[0] / ridge
            raise ValueError(f"The embedding is empty: for these data, epsilon must be below {limit:.2g}")
        return np.maximum(self.eigenvalues_ - ridge, 0), directions


class MKDR(GPMKDR):
    """Manifold KDR (Eq. 5.8), by iteration."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_eigenvectors: int = 100,
        n_neighbors: int | None = None,
        epsilon: float = 1e-3,
        target_kernel: str = "rbf",
        target_width: float = 1.0,
        regressor: str = "gp",
        n_inducing: int | None = 1000,
        max_iter: int = 500,
    ) -> None:
        super().__init__(
            n_components,
            n_eigenvectors=n_eigenvectors,
            n_neighbors=n_neighbors,
            epsilon=epsilon,
            target_kernel=target_kernel,
            target_width=target_width,
            regressor=regressor,
            n_inducing=n_inducing,
        )
        self.max_iter = max_iter

    def _solve(self, form: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        start, losses = np.eye(len(form)).ravel(), []
        with serial("scipy"):
            best = minimize(
                mkdr_loss,
                start,
                (form / np.trace(form), ridge),
                "L-BFGS-B",
                jac=True,
                callback=lambda intermediate_result: losses.append(intermediate_result.fun),
                options={"maxiter": self.max_iter, "ftol": 1e-13, "gtol": 0},
            )
        self.loss_curve_, self.n_iter_ = np.array(losses), int(best.nit)
        phi = best.x.reshape(form.shape) / np.linalg.norm(best.x)
        weights, directions = leading_eigenvectors(phi @ phi.T, len(form))
        return np.maximum(weights, 0), directions


def kdr_loss(
    vector: np.ndarray, features: np.ndarray, gram: np.ndarray, ridge: float
) -> tuple[float, np.ndarray]:
    """Eq. 5.4 as a share of its greatest value, and its gradient, for the span of the columns of `vector`."""
    basis, triangle = np.linalg.qr(vector.reshape(features.shape[1], -1))
    latents, kernel = features @ basis, RBF()
    covariance = kernel(latents, latents)
    centred = covariance - covariance.mean(axis=0)
    inverse, _ = invert(centred - centred.mean(axis=1, keepdims=True), ridge)
    solved = inverse @ gram * (ridge / np.trace(gram))
    by_left, by_right, _ = kernel.pull_back(latents, latents, -(solved @ inverse) * covariance)
    by_basis = features.T @ (by_left + by_right)
    by_basis -= basis @ (basis.T @ by_basis)  # A turn within the span changes nothing.
    return float(np.trace(solved)), np.linalg.solve(triangle, by_basis.T).T.ravel()


def mkdr_loss(vector: np.ndarray, form: np.ndarray, ridge: float) -> tuple[float, np.ndarray]:
    """Eq. 5.8 times N epsilon, less a constant, and its gradient. Phi is the vector, scaled to unit length.

    U has orthonormal rows, so the N x N inverse comes down to M x M.
    """
    length = np.linalg.norm(vector)
    phi = vector.reshape(form.shape) / length
    inverse, _ = invert(phi @ phi.T, ridge)
    by_phi = -2 * ridge * inverse @ form @ inverse @ phi
    return ridge * float(np.vdot(form, inverse)), (by_phi - phi * np.vdot(phi, by_phi)).ravel() / length


def _steepest_directions(features: np.ndarray, gram: np.ndarray, ridge: float, count: int) -> np.ndarray:
    """Where a kernel regression of the targets changes most: a start that Eq. 5.4's local minima need."""
    covariance = RBF()(features, features)
    inverse, _ = invert(covariance, ridge)
    inner = inverse @ gram @ inverse
    mixed = covariance * (covariance @ inner)
    middle = inner * (covariance @ covariance) - mixed - mixed.T + np.diag(mixed.sum(axis=1))
    return leading_eigenvectors(features.T @ middle @ features, count)[1]
