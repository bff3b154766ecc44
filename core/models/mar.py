"""The marginal auto-regressive prior (Eq. 3.3): an AR process with its transition matrix integrated out."""

from collections.abc import Sequence

import numpy as np


class MAR:
    """Of a given order, over sequences that are stacked in one array and share one transition matrix.

    Each sequence is conditioned on its first `order` frames, so that no lag reaches across a join.
    """

    def __init__(self, lengths: Sequence[int], order: int = 1) -> None:
        if order < 1 or max(lengths) <= order:
            raise ValueError(f"A MAR prior of order {order} needs order >= 1 and a longer sequence than that")
        self.order = order
        self._rows = np.flatnonzero(np.concatenate([np.arange(length) >= order for length in lengths]))

    def transition(self, latents: np.ndarray, precision: float) -> np.ndarray:
        """The posterior mean A (order * Q, Q), for x[t] = [x[t - 1], ..., x[t - order]] A (Sec. 3.2.4)."""
        lagged, gram = self._regressors(latents, precision)
        return np.linalg.solve(gram, lagged.T @ latents[self._rows])

    def loss(self, latents: np.ndarray, precision: float) -> tuple[float, np.ndarray, float]:
        """The negative log-density, and its gradients by latents (T, Q) and by log(precision).

        Woodbury's identity takes the T x T kernel of Eq. 3.4 down to (order * Q) x (order * Q).
        """
        n, q = len(self._rows), latents.shape[1]
        lagged, gram = self._regressors(latents, precision)
        inverse, transition = np.linalg.inv(gram), self.transition(latents, precision)
        residual = latents[self._rows] - lagged @ transition
        misfit, free = precision * np.vdot(residual, residual), n - len(gram)
        value = q * (n * np.log(2 * np.pi) + np.linalg.slogdet(gram)[1] - free * np.log(precision))
        value += misfit + np.vdot(transition, transition)

        by_latents = np.zeros_like(latents)
        by_latents[self._rows] = precision * residual
        by_lagged = q * lagged @ inverse - precision * residual @ transition.T
        for lag, block in enumerate(np.hsplit(by_lagged, self.order), 1):
            by_latents[self._rows - lag] += block
        by_precision = misfit - q * (free + np.trace(inverse) / precision)
        return float(value / 2), by_latents, float(by_precision / 2)

    def _regressors(self, latents: np.ndarray, precision: float) -> tuple[np.ndarray, np.ndarray]:
        lagged = np.hstack([latents[self._rows - lag] for lag in range(1, self.order + 1)])
        return lagged, lagged.T @ lagged + np.eye(lagged.shape[1]) / precision
