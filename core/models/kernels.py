"""The RBF kernel, with its gradients."""

from dataclasses import dataclass

import numpy as np


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(N, M), between points (N, Q) and (M, Q)."""
    left, right = left - right[0], right - right[0]  # Far from the origin, the sum below would cancel.
    return np.maximum((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T, 0)


def radius(points: np.ndarray) -> float:
    """The root mean square distance of points (N, Q) from their mean: the natural unit of a lengthscale."""
    if not np.ptp(points, axis=0).any():
        raise ValueError("The data are constant")
    return float(np.sqrt(points.var(axis=0).sum()))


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
        left, right = (left - right[0]) / self.lengthscale, (right - right[0]) / self.lengthscale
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
        # A column of ones lets each pass over the big matrix sum it too.
        rows = weighted @ np.column_stack([right, np.ones(len(right))])
        columns = weighted.T @ np.column_stack([left, np.ones(len(left))])
        by_left = (rows[:, :-1] - rows[:, -1:] * left) / self.lengthscale**2
        by_right = (columns[:, :-1] - columns[:, -1:] * right) / self.lengthscale**2
        # Stretching the lengthscale is the same as shrinking both sets of points.
        by_lengthscale = -np.vdot(by_left, left) - np.vdot(by_right, right)
        return by_left, by_right, np.array([rows[:, -1].sum(), by_lengthscale, 0.0])
