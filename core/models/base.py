"""What the estimators have in common: checks on their parameters and data."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from core.models.kernels import radius
from core.models.mar import PRIORS

# A parameter's name means the same in every estimator.
_COUNTS = {"n_components", "order", "max_iter", "n_eigenvectors", "n_starts"}
_OPTIONAL_COUNTS = {"n_neighbors", "n_principal", "n_inducing"}
_POSITIVE = {"epsilon", "feature_weight", "width", "target_width"}
_CHOICES = {
    "dynamics": tuple(PRIORS),
    "solver": ("joint", "em"),
    "kernel": ("rbf", "linear", "mvu"),
    "target_kernel": ("rbf", "linear", "delta"),
    "regressor": ("gp", "linear"),
}
FEWEST_SAMPLES = 4


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An estimator that finds `embedding_`, a row for each training sample."""

    embedding_: np.ndarray

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def _training_data(self, X: ArrayLike, y: Any = "no_validation", **checks: bool) -> Any:
        for name, value in self.get_params().items():
            if name in _COUNTS or (name in _OPTIONAL_COUNTS and np.isscalar(value)):
                check_scalar(value, name, Integral, min_val=1)
            elif name in _POSITIVE or (name == "balance" and value is not None):
                check_scalar(value, name, Real, min_val=0, include_boundaries="neither")
            elif name in _CHOICES and value not in _CHOICES[name]:
                raise ValueError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}")
        return validate_data(self, X, y, dtype=np.float64, ensure_min_samples=FEWEST_SAMPLES, **checks)

    def _new_data(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class PairedEmbedder(RegressorMixin, Embedder):
    """One that learns from two views, X and y, and later predicts y from X."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _training_pairs(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """X (N, F) and y (N, D)."""
        features, targets = self._training_data(X, y, multi_output=True, y_numeric=True)
        self.target_shape_ = targets.shape[1:]
        targets = targets.reshape(len(targets), -1).astype(np.float64)
        if not np.isfinite(targets).all():
            raise ValueError("y contains NaN or infinity")
        radius(features), radius(targets)  # Neither may be constant.
        return features, targets

    def _answer(self, mean: np.ndarray, variance: np.ndarray | None) -> Any:
        """A prediction in the shape of the training targets, with its deviation if there is a variance."""
        shape = (len(mean), *self.target_shape_)
        if variance is None:
            return mean.reshape(shape)
        return mean.reshape(shape), deviation(mean, variance).reshape(shape)


def deviation(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """(N, D) like the mean, from a variance (N,) or (N, D)."""
    return np.sqrt(variance.reshape(len(mean), -1)) * np.ones_like(mean)


def sequence_lengths(n_frames: int, lengths: Sequence[int] | None) -> list[int]:
    if lengths is None:
        return [n_frames]
    if sum(lengths) != n_frames:
        raise ValueError(f"The lengths add up to {sum(lengths)}, but there are {n_frames} frames")
    return [int(check_scalar(length, "Each length", Integral, min_val=1)) for length in lengths]
