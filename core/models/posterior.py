"""A fitted Gaussian process, exact or sparse, in the one form that prediction needs."""

from dataclasses import dataclass

import numpy as np

from core.models.kernels import RBF


@dataclass(frozen=True, eq=False)
class Posterior:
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
