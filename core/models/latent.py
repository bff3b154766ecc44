"""MAP learning of one latent space under any number of GP-mapped data sets: the core of every GP-LVM here.

One data set without dynamics is the GPLVM; with a MAR prior it is MNDS (Eq. 3.5); two are DPLSA (Eq. 4.13).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from core.models.gp import LOG_BOUNDS, gp_loss
from core.models.kernels import RBF
from core.models.mar import MAR

# An exact AR path would send the precision to infinity.
_LOG_PRECISION_BOUNDS = (0.0, np.log(2e3))
_FIRST_PRECISION = 30.0
# L-BFGS takes all parameters as equally sensitive, but a kernel's and an inducing point's touch every frame.
_SHARED_STEP = 0.05


@dataclass(frozen=True, eq=False)
class Observed:
    """Centred targets (N, R) that stand for n_outputs columns of unit variance, and their weight."""

    targets: np.ndarray
    n_outputs: int
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Embedding:
    """latents (N, Q), with a mean square of one; inducing (M, Q) or None; a kernel for each data set."""

    latents: np.ndarray
    inducing: np.ndarray | None
    kernels: list[RBF]
    precision: float


class LatentObjective:
    """The negative log-posterior per frame, as a function of one flat vector."""

    def __init__(self, observed: Sequence[Observed], dynamics: MAR | None, start: Embedding) -> None:
        self._observed, self._dynamics = observed, dynamics
        self._shape = start.latents.shape
        inducing = np.empty(0) if start.inducing is None else start.inducing.ravel()
        logs = np.concatenate([*(kernel.logs() for kernel in start.kernels), [np.log(start.precision)]])
        self._splits = np.cumsum([start.latents.size, inducing.size])
        self.start = np.concatenate([start.latents.ravel(), inducing, logs / _SHARED_STEP])
        log_bounds = np.array(LOG_BOUNDS * len(observed) + [_LOG_PRECISION_BOUNDS]) / _SHARED_STEP
        self.bounds = np.vstack([np.tile([-np.inf, np.inf], (self._splits[1], 1)), log_bounds])

    def unpack(self, vector: np.ndarray) -> Embedding:
        free, inducing, steps = np.split(vector, self._splits)
        logs = _SHARED_STEP * steps
        return Embedding(
            # Left free, the latents would shrink without end: the dynamics gain and the GPs lose nothing.
            latents=free.reshape(self._shape) / np.sqrt(np.mean(free**2)),
            inducing=inducing.reshape(-1, self._shape[1]) if inducing.size else None,
            kernels=[RBF.from_logs(row) for row in logs[:-1].reshape(-1, 3)],
            precision=float(np.exp(logs[-1])),
        )

    def symmetrised(self, vector: np.ndarray, signs: np.ndarray | None) -> np.ndarray:
        """The nearest vector whose second half of latents, and of inducing points, is the first times signs.

        Mirrored data have a mirrored optimum, but the optimiser would magnify rounding until it left it.
        """
        if signs is None:
            return vector
        *points, steps = np.split(vector, self._splits)
        halves = (block.reshape(2, block.size // (2 * len(signs)), len(signs)) for block in points)
        firsts = [(first + signs * second) / 2 for first, second in halves]
        return np.concatenate([*(np.append(first, signs * first) for first in firsts), steps])

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        at = self.unpack(vector)
        value, by_latents, by_precision = 0.0, np.zeros(self._shape), 0.0
        if self._dynamics:  # Otherwise the prior is Gaussian, and constant at a pinned scale.
            value, by_latents, by_precision = self._dynamics.loss(at.latents, at.precision)
        by_inducing, by_logs = np.zeros(self._splits[1] - self._splits[0]), []
        for data, kernel in zip(self._observed, at.kernels, strict=True):
            loss = gp_loss(at.latents, data.targets, kernel, at.inducing, data.n_outputs)
            value += data.weight * loss.value
            by_latents += data.weight * loss.by_inputs
            by_inducing += data.weight * loss.by_inducing.ravel()
            by_logs.append(data.weight * loss.by_kernel)

        scale = np.sqrt(np.mean(vector[: self._splits[0]] ** 2))
        by_free = (by_latents - at.latents * np.mean(by_latents * at.latents)) / scale
        by_steps = _SHARED_STEP * np.concatenate([*by_logs, [by_precision]])
        gradient = np.concatenate([by_free.ravel(), by_inducing, by_steps])
        return value / len(by_free), gradient / len(by_free)


def learn_embedding(
    observed: Sequence[Observed],
    dynamics: MAR | None,
    latents: np.ndarray,
    inducing: np.ndarray | None,
    max_iter: int,
    on_iteration: Callable[[], None],
    mirrored: bool,
) -> tuple[Embedding, float, int]:
    """Start from latents (N, Q) and inducing (M, Q). Returns the mode, its loss per frame and the steps."""
    scale = np.sqrt(np.mean(latents**2))
    kernel = RBF(lengthscale=np.sqrt(latents.shape[1]))
    start = Embedding(
        latents / scale,
        None if inducing is None else inducing / scale,
        [kernel] * len(observed),
        _FIRST_PRECISION,
    )
    objective = LatentObjective(observed, dynamics, start)
    signs = np.sign(np.prod(np.split(latents, 2), axis=0).sum(axis=0)) if mirrored else None

    def constrained(vector: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(vector)
        return value, objective.symmetrised(gradient, signs)

    best = minimize(
        constrained,
        objective.symmetrised(objective.start, signs),
        jac=True,
        method="L-BFGS-B",
        bounds=objective.bounds,
        callback=lambda _: on_iteration(),
        options={"maxiter": max_iter, "gtol": 0},
    )
    return objective.unpack(best.x), float(best.fun), int(best.nit)
