"""What several studies compare with, and how they choose its settings."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

from core.models.kernels import radius


def tuned(
    estimator: Any, grid: dict[str, list], features: np.ndarray, targets: np.ndarray, folds: Any
) -> Any:
    """The estimator with the least cross-validated absolute error on these data, fitted to them all."""
    search = GridSearchCV(estimator, grid, scoring="neg_mean_absolute_error", cv=folds, error_score="raise")
    return search.fit(features, targets).best_estimator_


class _NadarayaWatson(KNeighborsRegressor):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        self.n_neighbors = len(X)
        return super().fit(X, y)


def _gaussian(distances: np.ndarray, width: float) -> np.ndarray:
    return np.exp((distances.min(axis=1, keepdims=True) ** 2 - distances**2) / (2 * width**2))


def nadaraya_watson(features: np.ndarray, targets: np.ndarray, folds: Any) -> Any:
    kernels = [partial(_gaussian, width=width) for width in radius(features) * np.geomspace(0.03, 2, 8)]
    return tuned(_NadarayaWatson(algorithm="brute"), {"weights": kernels}, features, targets, folds)


def filter_options(error: Callable[[dict[str, Any]], float], quick: bool) -> dict[str, Any]:
    """The ParticleFilter's slack and trust with the least error, which must not come from test data."""
    grid = [{"slack": slack, "trust": trust} for slack, trust in product((1e-3, 1e-2, 1e-1), (1, 0.1, 0.01))]
    return min(grid[: 1 if quick else None], key=error)


def described(options: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in options.items())
