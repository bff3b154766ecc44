"""Gaussian-process regression: the marginal likelihood, its gradients, and the posterior.

All outputs share one kernel, so one factorisation serves them all. With inducing points the likelihood is
Titsias' variational bound, which costs O(N M^2) instead of O(N^3).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from core.models.kernels import RBF
from core.models.posterior import Posterior

JITTER = 1e-5  # Of the kernel's variance, on the inducing points' diagonal: they may drift together.
# On RBF.logs(), for inputs and targets of unit variance. Without a floor on the noise, MAP overfits.
LOG_BOUNDS = [(np.log(low), np.log(high)) for low, high in ((1e-2, 1e2), (5e-2, 5e1), (1e-4, 1e1))]


class Loss(NamedTuple):
    """A negative log-likelihood, and its gradients by the inputs, RBF.logs() and the inducing points."""

    value: float
    by_inputs: np.ndarray
    by_kernel: np.ndarray
    by_inducing: np.ndarray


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
    if inducing is None:
        return _exact_loss(inputs, targets, kernel, n_outputs)
    return _sparse_loss(inputs, targets, kernel, inducing, n_outputs)


def condition(
    inputs: np.ndarray, targets: np.ndarray, kernel: RBF, inducing: np.ndarray | None = None
) -> Posterior:
    mean = targets.mean(axis=0)
    if inducing is None:
        inverse, _ = _invert(kernel(inputs, inputs), kernel.noise)
        return Posterior(kernel, inputs, inverse @ (targets - mean), mean, inverse)
    cross, prior = kernel(inputs, inducing), kernel(inducing, inducing)
    inverse, _ = _invert(prior + cross.T @ cross / kernel.noise, JITTER * kernel.variance)
    weights = inverse @ (cross.T @ (targets - mean)) / kernel.noise
    return Posterior(kernel, inducing, weights, mean, _invert(prior, JITTER * kernel.variance)[0] - inverse)


def fit_gp(inputs: np.ndarray, targets: np.ndarray) -> Posterior:
    """Regression with the kernel that maximises the marginal likelihood."""
    scales = np.log([targets.var(axis=0).mean(), np.sqrt(inputs.var(axis=0).mean())])[[0, 1, 0]]
    centred = targets - targets.mean(axis=0)

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        loss = gp_loss(inputs, centred, RBF.from_logs(logs + scales))
        return loss.value, loss.by_kernel

    best = minimize(objective, RBF().logs(), jac=True, method="L-BFGS-B", bounds=LOG_BOUNDS)
    return condition(inputs, targets, RBF.from_logs(best.x + scales))


def _exact_loss(inputs: np.ndarray, targets: np.ndarray, kernel: RBF, n_outputs: float) -> Loss:
    covariance = kernel(inputs, inputs)
    inverse, log_det = _invert(covariance, kernel.noise)
    weights = inverse @ targets
    value = (n_outputs * (len(inputs) * np.log(2 * np.pi) + log_det) + np.vdot(weights, targets)) / 2
    slope = (n_outputs * inverse - weights @ weights.T) / 2
    by_left, by_right, by_kernel = kernel.pull_back(inputs, inputs, slope * covariance)
    by_kernel[2] = kernel.noise * np.trace(slope)
    return Loss(float(value), by_left + by_right, by_kernel, np.empty((0, inputs.shape[1])))


def _sparse_loss(
    inputs: np.ndarray, targets: np.ndarray, kernel: RBF, inducing: np.ndarray, n_outputs: float
) -> Loss:
    n, precision, jitter = len(inputs), 1 / kernel.noise, JITTER * kernel.variance
    cross, prior = kernel(inputs, inducing), kernel(inducing, inducing)
    gram = precision * (cross.T @ cross)
    prior_inverse, prior_log_det = _invert(prior, jitter)
    inverse, log_det = _invert(prior + gram, jitter)
    weights = inverse @ (precision * (cross.T @ targets))
    residual = targets - cross @ weights
    unexplained = precision * n * kernel.variance - np.vdot(prior_inverse, gram)
    value = n_outputs * (n * np.log(2 * np.pi * kernel.noise) + log_det - prior_log_det + unexplained)
    value += precision * np.vdot(residual, targets)

    by_cross = cross @ (n_outputs * precision * (inverse - prior_inverse))
    by_cross -= residual @ (precision * weights.T)
    by_cross *= cross
    by_prior = n_outputs * (inverse - prior_inverse + prior_inverse @ gram @ prior_inverse)
    by_prior = (by_prior + weights @ weights.T) / 2
    by_inputs, by_inducing, by_kernel = kernel.pull_back(inputs, inducing, by_cross)
    by_left, by_right, through_prior = kernel.pull_back(inducing, inducing, by_prior * prior)
    by_kernel += through_prior
    by_kernel[0] += jitter * np.trace(by_prior) + n_outputs * precision * n * kernel.variance / 2
    by_kernel[2] = n_outputs * (n - np.vdot(inverse, gram) - unexplained) / 2
    by_kernel[2] -= precision * np.vdot(residual, residual) / 2
    return Loss(float(value / 2), by_inputs, by_kernel, by_inducing + by_left + by_right)


def _invert(covariance: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """The inverse and the log-determinant of covariance + ridge I."""
    shifted = covariance.copy()
    shifted.flat[:: len(shifted) + 1] += ridge
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite")
    log_det = 2 * np.log(np.diag(factor)).sum()
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    return lower + np.tril(lower, -1).T, float(log_det)
