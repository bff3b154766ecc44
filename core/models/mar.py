"""The marginal auto-regressive priors (Sec. 3.1): AR processes with their transition integrated out.

Sequences are stacked in one array and share one transition. Each is conditioned on its first `order` frames,
so that no lag reaches across a join.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.models.dynamics import AR, Dynamics
from core.models.gp import LOG_BOUNDS, condition, gp_loss
from core.models.kernels import RBF

_LOG_PRECISION_BOUNDS = (0.0, np.log(2e3))  # An exact AR path would send the precision to infinity.


class Prior:
    """What learning needs of a prior: its `first` parameters, precision foremost, and their `log_bounds`."""

    first: tuple[float, ...] = (30.0,)
    log_bounds: tuple[tuple[float, float], ...] = (_LOG_PRECISION_BOUNDS,)

    def __init__(self, lengths: Sequence[int], order: int = 1) -> None:
        if order < 1 or max(lengths) <= order:
            raise ValueError(f"A MAR prior of order {order} needs order >= 1 and a longer sequence than that")
        self.order = order
        self.rows = np.flatnonzero(np.concatenate([np.arange(length) >= order for length in lengths]))

    def lagged(self, latents: np.ndarray) -> np.ndarray:
        """[x[t - 1], ..., x[t - order]], for each t in `rows`."""
        return np.hstack([latents[self.rows - lag] for lag in range(1, self.order + 1)])

    def loss(self, latents: np.ndarray, precision: float, *more: float) -> tuple:
        """The negative log-density, its gradient by latents (T, Q), and those by each parameter's log."""
        raise NotImplementedError

    def explicit(self, latents: np.ndarray, precision: float, *more: float) -> Dynamics:
        """The process that the latents make most probable (Sec. 3.2.4)."""
        raise NotImplementedError

    def _scatter(self, by_targets: np.ndarray, by_lagged: np.ndarray, latents: np.ndarray) -> np.ndarray:
        """The gradient by the latents, from those by their present and their delayed copies (Eq. A.2)."""
        by_latents = np.zeros_like(latents)
        for lag, block in enumerate([by_targets, *np.hsplit(by_lagged, self.order)]):
            by_latents[self.rows - lag] += block
        return by_latents


class MAR(Prior):
    """Linear, of any order (Eq. 3.3)."""

    def transition(self, latents: np.ndarray, precision: float) -> np.ndarray:
        """The posterior mean A (order * Q, Q), for x[t] = [x[t - 1], ..., x[t - order]] A (Sec. 3.2.4)."""
        return _regress(self.lagged(latents), latents[self.rows], precision)[0]

    def explicit(self, latents: np.ndarray, precision: float, *_: float) -> Dynamics:
        return AR(self.transition(latents, precision), 1 / precision)

    def loss(self, latents: np.ndarray, precision: float, *_: float) -> tuple:
        value, by_targets, by_lagged, by_precision = _linear_loss(
            self.lagged(latents), latents[self.rows], precision
        )
        return value, self._scatter(by_targets, by_lagged, latents), by_precision


class PeriodicMAR(MAR):
    """x[t] = x[t - 1] A - x[t - 2] (Sec. 3.1.2): undamped, if A has real eigenvalues between -2 and 2."""

    def __init__(self, lengths: Sequence[int], order: int = 2) -> None:
        if order != 2:
            raise ValueError(f"Periodic dynamics are of order 2, not {order}")
        super().__init__(lengths, order)

    def transition(self, latents: np.ndarray, precision: float) -> np.ndarray:
        return np.vstack([_regress(*self._pairs(latents), precision)[0], -np.eye(latents.shape[1])])

    def loss(self, latents: np.ndarray, precision: float, *_: float) -> tuple:
        value, by_sums, by_last, by_precision = _linear_loss(*self._pairs(latents), precision)
        return value, self._scatter(by_sums, np.hstack([by_last, by_sums]), latents), by_precision

    def _pairs(self, latents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return latents[self.rows - 1], latents[self.rows] + latents[self.rows - 2]


class NonlinearMAR(Prior):
    """An RBF kernel in place of Eq. 3.4 (Sec. 3.1.3, Eq. 4.3). Its variance and lengthscale follow the
    precision as parameters. Beyond n_inducing frames, that many evenly spaced ones make it sparse."""

    first = (*Prior.first, 1.0, 2.0)
    log_bounds = (_LOG_PRECISION_BOUNDS, *LOG_BOUNDS[:2])

    def __init__(self, lengths: Sequence[int], order: int = 1, n_inducing: int = 500) -> None:
        super().__init__(lengths, order)
        sparse = len(self.rows) > n_inducing
        self._inducing = np.linspace(0, len(self.rows) - 1, n_inducing).astype(int) if sparse else None

    def explicit(self, latents: np.ndarray, precision: float, *more: float) -> Dynamics:
        arguments = self._regression(latents, precision, *more)
        return replace(
            condition(*arguments), weights=gp_loss(*arguments).weights, mean=np.zeros(latents.shape[1])
        )

    def loss(self, latents: np.ndarray, precision: float, *more: float) -> tuple:
        lagged, targets, kernel, inducing = self._regression(latents, precision, *more)
        loss = gp_loss(lagged, targets, kernel, inducing)
        residual = targets - kernel(lagged, lagged if inducing is None else inducing) @ loss.weights
        if inducing is not None:
            loss.by_inputs[self._inducing] += loss.by_inducing
        by_latents = self._scatter(precision * residual, loss.by_inputs, latents)
        return loss.value, by_latents, -loss.by_kernel[2], *loss.by_kernel[:2]

    def _regression(
        self, latents: np.ndarray, precision: float, variance: float = first[1], lengthscale: float = first[2]
    ) -> tuple[np.ndarray, np.ndarray, RBF, np.ndarray | None]:
        lagged = self.lagged(latents)
        inducing = None if self._inducing is None else lagged[self._inducing]
        return lagged, latents[self.rows], RBF(variance, lengthscale, 1 / precision), inducing


PRIORS: dict[str, type[Prior]] = {"linear": MAR, "periodic": PeriodicMAR, "nonlinear": NonlinearMAR}


def _regress(lagged: np.ndarray, targets: np.ndarray, precision: float) -> tuple[np.ndarray, np.ndarray]:
    gram = lagged.T @ lagged + np.eye(lagged.shape[1]) / precision
    return np.linalg.solve(gram, lagged.T @ targets), gram


def _linear_loss(
    lagged: np.ndarray, targets: np.ndarray, precision: float
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Eq. A.1 and its gradients by targets, lagged and log(precision).

    Woodbury's identity takes the T x T kernel of Eq. 3.4 down to the width of lagged.
    """
    (n, q), (transition, gram) = targets.shape, _regress(lagged, targets, precision)
    inverse, residual = np.linalg.inv(gram), targets - lagged @ transition
    misfit, free = precision * np.vdot(residual, residual), n - len(gram)
    value = q * (n * np.log(2 * np.pi) + np.linalg.slogdet(gram)[1] - free * np.log(precision))
    value += misfit + np.vdot(transition, transition)
    by_lagged = q * lagged @ inverse - precision * residual @ transition.T
    by_precision = misfit - q * (free + np.trace(inverse) / precision)
    return float(value / 2), precision * residual, by_lagged, float(by_precision / 2)
