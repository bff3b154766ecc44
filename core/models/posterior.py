"""A fitted Gaussian process, exact or sparse, and a fitted plane, in the form that prediction needs."""

from dataclasses import dataclass

import numpy as np

from core.models.kernels import RBF


class _Mapping:
    def variance(self, query: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def jacobian(self, query: np.ndarray) -> np.ndarray:
        """The derivative (N, Q, D) of the mean."""
        raise NotImplementedError

    def spread(self, query: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """The variance (N, D) of the outputs, to first order, at a query of covariance (N, Q, Q)."""
        jacobian = self.jacobian(query)
        return self.variance(query).reshape(len(query), -1) + (jacobian * (covariance @ jacobian)).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Posterior(_Mapping):
    """From Q inputs to D outputs, through M centres (the training inputs, or the inducing points).

    centres (M, Q); weights (M, D); mean (D,); explained (M, M), for which k' explained k is the prior
    variance that the data remove.
    """

    kernel: RBF
    centres: np.ndarray
    weights: np.ndarray
    mean: np.ndarray
    explained: np.ndarray

    def predict(self, query: np.ndarray) -> np.ndarray:
        """The mean (N, D) at query (N, Q): Eq. 3.6 and 4.15."""
        return self.mean + self.kernel(query, self.centres) @ self.weights

    def variance(self, query: np.ndarray) -> np.ndarray:
        """The variance (N,) of each output, noise included: Eq. 3.7 and 4.16."""
        cross = self.kernel(query, self.centres)
        remaining = self.kernel.variance - ((cross @ self.explained) * cross).sum(axis=1)
        return np.maximum(remaining, 0) + self.kernel.noise

    def jacobian(self, query: np.ndarray) -> np.ndarray:
        toward = (self.centres.T - query[:, :, None]) / self.kernel.lengthscale**2
        return (toward * self.kernel(query, self.centres)[:, None]) @ self.weights


@dataclass(frozen=True, eq=False)
class Linear(_Mapping):
    """Least squares from Q inputs to D outputs: slopes (Q, D), intercept (D,), residual variance (D,)."""

    slopes: np.ndarray
    intercept: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray, targets: np.ndarray) -> "Linear":
        slopes = np.linalg.lstsq(inputs - inputs.mean(axis=0), targets, rcond=1e-7)[0]
        residuals = targets - inputs @ slopes
        return cls(slopes, residuals.mean(axis=0), residuals.var(axis=0))

    def predict(self, query: np.ndarray) -> np.ndarray:
        return self.intercept + query @ self.slopes

    def variance(self, query: np.ndarray) -> np.ndarray:
        return np.tile(self.noise, (len(query), 1))

    def jacobian(self, query: np.ndarray) -> np.ndarray:
        return self.slopes[None]
