"""Gaussian-process regression: the marginal likelihood, its gradients, and the posterior.

All outputs share one kernel, so one factorisation serves them all. With inducing points the likelihood is
Titsias' variational bound, which costs O(N M^2) instead of O(N^3).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from core.models.kernels import RBF, radius, squared_distances
from core.models.posterior import Posterior
from core.models.threads import serial

JITTER = 1e-5  # Of the kernel's variance, on the inducing points' diagonal: they may drift together.
# On RBF.logs(), for inputs and targets of unit variance. Without a floor on the noise, MAP overfits.
LOG_BOUNDS = [(np.log(low), np.log(high)) for low, high in ((1e-2, 1e2), (5e-2, 5e1), (1e-4, 1e1))]
_FIRST_LENGTHSCALES = (0.1, 0.3, 1.0, 3.0)  # From a poor one, the search ends at "all is noise".
_TUNING_ROWS = 500


class Loss(NamedTuple):
    """A negative log-likelihood; its gradients by the inputs, RBF.logs() and the inducing points; and the
    weights of the Posterior."""

    value: float
    by_inputs: np.ndarray
    by_kernel: np.ndarray
    by_inducing: np.ndarray
    weights: np.ndarray


def gp_loss(
    inputs: np.ndarray,
    targets: np.ndarray,
    kernel: RBF,
    inducing: np.ndarray | None = None,
    n_outputs: float | None = None,
) -> Loss:
    """Eq. 4.5 and 4.8, for inputs (N, Q) and centred targets (N, D).

    The targets matter only through Y Y', so fewer columns with that product may stand for n_outputs.
    """
    n_outputs = n_outputs or targets.shape[1]
    if inducing is not None:
        with serial("scipy"):
            return _sparse_loss(inputs, targets, kernel, inducing, n_outputs)
    with serial("numpy"):
        value, weighted, by_kernel, weights = _exact_loss(kernel(inputs, inputs), targets, kernel, n_outputs)
        # RBF.pull_back for one set of points, in one pass over the triangle.
        sums = blas.dsymm(1.0, weighted.T, np.column_stack([inputs, np.ones(len(inputs))]), lower=True)
        by_inputs = (sums[:, :-1] - sums[:, -1:] * inputs) / kernel.lengthscale**2
        by_kernel[1] = -np.vdot(by_inputs, inputs)
    return Loss(value, by_inputs, by_kernel, np.empty((0, inputs.shape[1])), weights)


def condition(
    inputs: np.ndarray, targets: np.ndarray, kernel: RBF, inducing: np.ndarray | None = None
) -> Posterior:
    mean = targets.mean(axis=0)
    if inducing is None:
        inverse, _ = invert(kernel(inputs, inputs), kernel.noise)
        return Posterior(kernel, inputs.copy(), inverse @ (targets - mean), mean, inverse)
    cross, prior = kernel(inputs, inducing), kernel(inducing, inducing)
    inverse, _ = invert(prior + cross.T @ cross / kernel.noise, JITTER * kernel.variance)
    weights = inverse @ (cross.T @ (targets - mean)) / kernel.noise
    return Posterior(kernel, inducing, weights, mean, invert(prior, JITTER * kernel.variance)[0] - inverse)


def fit_gp(inputs: ArrayLike, targets: ArrayLike, n_inducing: int | None = None) -> Posterior:
    """Regression from inputs (N, Q) to targets (N, D), with the kernel of greatest marginal likelihood.

    With more rows than n_inducing, that many become the centres, and the kernel is chosen on a subset.
    """
    inputs, targets = np.asarray(inputs, dtype=float), np.asarray(targets, dtype=float)
    if inputs.ndim != 2 or targets.ndim != 2 or not 2 <= len(inputs) == len(targets):
        raise ValueError(f"Need arrays (N, Q) and (N, D) with N >= 2, got {inputs.shape} and {targets.shape}")
    if not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
        raise ValueError("The data contain NaN or infinity")
    units = np.array([radius(targets) ** 2 / targets.shape[1], radius(inputs)])[[0, 1, 0]]
    shuffled = np.random.default_rng(0).permutation(len(inputs))
    rows = shuffled[: n_inducing and max(n_inducing, _TUNING_ROWS)]
    squared = squared_distances(inputs[rows], inputs[rows]) / units[1] ** 2
    scaled = (targets[rows] - targets.mean(axis=0)) / np.sqrt(units[0])

    starts = [RBF(lengthscale=lengthscale).logs() for lengthscale in _FIRST_LENGTHSCALES]
    bounds = [LOG_BOUNDS[0], np.log([1e-2, 5e1]), LOG_BOUNDS[2]]
    with serial("numpy"):
        start = min(starts, key=lambda logs: kernel_loss(logs, squared, scaled)[0])
        best = minimize(kernel_loss, start, (squared, scaled), "L-BFGS-B", jac=True, bounds=bounds, tol=1e-6)
    sparse = n_inducing is not None and n_inducing < len(inputs)
    kernel = RBF.from_logs(best.x + np.log(units))
    return condition(inputs, targets, kernel, inputs[shuffled[:n_inducing]] if sparse else None)


def kernel_loss(logs: np.ndarray, squared: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """gp_loss for each entry of targets, and its gradient by RBF.logs(), from fixed squared distances."""
    kernel = RBF.from_logs(logs)
    exponent = squared / (-2 * kernel.lengthscale**2)
    # The floor keeps subnormal numbers, which are very slow, out of the factorisation.
    covariance = kernel.variance * np.exp(np.maximum(exponent, -60))
    value, weighted, by_kernel, _ = _exact_loss(covariance, targets, kernel, targets.shape[1])
    by_kernel[1] = -2 * np.vdot(weighted, exponent)
    return value / targets.size, by_kernel / targets.size


def invert(covariance: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """The inverse and the log-determinant of covariance + ridge I."""
    lower, log_det = _lower_inverse(covariance, ridge)
    return lower + np.tril(lower, -1).T, log_det


def _exact_loss(
    covariance: np.ndarray, targets: np.ndarray, kernel: RBF, n_outputs: float
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The value; dL/dK * K, with each pair summed in one triangle; by_kernel but for its lengthscale; and the
    weights. Working on one triangle, in place, saves half the time."""
    n = len(targets)
    inverse, log_det = _lower_inverse(covariance, kernel.noise)
    weights = blas.dsymm(1.0, inverse, targets, lower=True)
    misfit = np.vdot(weights, targets)
    slope = blas.dsyrk(-1.0, weights, beta=n_outputs, c=inverse, lower=True, overwrite_c=True).T
    by_noise = kernel.noise * np.trace(slope) / 2
    slope *= covariance
    value = (n_outputs * (n * np.log(2 * np.pi) + log_det) + misfit) / 2
    return float(value), slope, np.array([(n_outputs * n - misfit) / 2 - by_noise, 0, by_noise]), weights


def _sparse_loss(
    inputs: np.ndarray, targets: np.ndarray, kernel: RBF, inducing: np.ndarray, n_outputs: float
) -> Loss:
    n, precision, jitter = len(inputs), 1 / kernel.noise, JITTER * kernel.variance
    cross, prior = kernel(inputs, inducing), kernel(inducing, inducing)
    gram, projected = precision * (cross.T @ cross), precision * (cross.T @ targets)
    prior_inverse, prior_log_det = invert(prior, jitter)
    inverse, log_det = invert(prior + gram, jitter)
    weights = inverse @ projected
    weights += inverse @ (projected - (prior + gram) @ weights - jitter * weights)  # Misfit below cancels.
    outer = weights @ weights.T
    # The residuals (N, D) are never formed: that would be a third product as large as the other two.
    misfit = precision * np.vdot(targets, targets) - np.vdot(weights, projected)
    unexplained = precision * n * kernel.variance - np.vdot(prior_inverse, gram)
    value = n_outputs * (n * np.log(2 * np.pi * kernel.noise) + log_det - prior_log_det + unexplained)

    by_gram = n_outputs * (inverse - prior_inverse) + outer
    by_cross = cross @ (precision * by_gram)
    by_cross -= targets @ (precision * weights.T)
    by_cross *= cross
    by_prior = (by_gram + n_outputs * prior_inverse @ gram @ prior_inverse) / 2
    by_inputs, by_inducing, by_kernel = kernel.pull_back(inputs, inducing, by_cross)
    by_left, by_right, through_prior = kernel.pull_back(inducing, inducing, by_prior * prior)
    by_kernel += through_prior
    by_kernel[0] += jitter * np.trace(by_prior) + n_outputs * precision * n * kernel.variance / 2
    by_kernel[2] = n_outputs * (n - np.vdot(inverse, gram) - unexplained) / 2
    by_kernel[2] -= (misfit - np.vdot(outer, prior) - jitter * np.trace(outer)) / 2
    return Loss(float(value + misfit) / 2, by_inputs, by_kernel, by_inducing + by_left + by_right, weights)


def _lower_inverse(covariance: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    shifted = covariance.copy()
    shifted.flat[:: len(shifted) + 1] += ridge
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite")
    log_det = 2 * np.log(np.diag(factor)).sum()
    return lapack.dpotri(factor, lower=True, overwrite_c=True)[0], float(log_det)
