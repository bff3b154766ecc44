"""The RBF kernel, with its gradients."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RBF:
    """variance * exp(-distance^2 / (2 lengthscale^2)), and the variance of the noise on observations."""

    variance: float = 1.0
    lengthscale: float = 1.0
    noise: float = 0.1

    @classmethod
    def from_logs(cls, logs: np.ndarray) -> "RBF":
        return cls(*np.exp(logs).tolist())

    def logs(self) -> np.ndarray:
        return np.log([self.variance, self.lengthscale, self.noise])

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The noise-free covariance (N, M) between points (N, Q) and (M, Q)."""
        left, right = left / self.lengthscale, right / self.lengthscale
        left_terms = np.log(self.variance) - (left**2).sum(axis=1) / 2
        # Two extra columns let one matrix product add the squared norms too.
        exponent = np.column_stack([left, left_terms, np.ones(len(left))]) @ np.vstack(
            [right.T, np.ones(len(right)), -(right**2).sum(axis=1) / 2]
        )
        return np.exp(exponent, out=exponent)

    def pull_back(
        self, left: np.ndarray, right: np.ndarray, weighted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Gradients by left, right and logs(), given weighted = dL/dK * K for K = self(left, right)."""
        rows, columns = weighted.sum(axis=1), weighted.sum(axis=0)
        by_left = (weighted @ right - rows[:, None] * left) / self.lengthscale**2
        by_right = (weighted.T @ left - columns[:, None] * right) / self.lengthscale**2
        # Stretching the lengthscale is the same as shrinking both sets of points.
        by_lengthscale = -np.vdot(by_left, left) - np.vdot(by_right, right)
        return by_left, by_right, np.array([rows.sum(), by_lengthscale, 0.0])
