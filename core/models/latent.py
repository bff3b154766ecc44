"""MAP learning of one latent space under any number of GP-mapped data sets: the core of every GP-LVM here.

One data set without dynamics is the GPLVM; with a MAR prior it is MNDS (Eq. 3.5); two are DPLSA (Eq. 4.13).
Two that each see only some of the axes are the shared/private GP-LVM.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from core.models.gp import LOG_BOUNDS, gp_loss
from core.models.kernels import RBF
from core.models.mar import Prior
from core.models.threads import serial

# L-BFGS takes all parameters as equally sensitive, but a kernel's and an inducing point's touch every frame.
_SHARED_STEP = 0.05
_E_STEPS, _M_STEPS = 20, 5


@dataclass(frozen=True, eq=False)
class Observed:
    """Centred targets (N, R) that stand for n_outputs columns of unit variance; their weight; and the latent
    axes that they depend on."""

    targets: np.ndarray
    n_outputs: int
    weight: float = 1.0
    axes: np.ndarray | slice = field(default_factory=lambda: slice(None))


@dataclass(frozen=True, eq=False)
class Embedding:
    """latents (N, Q), with a mean square of one; inducing (M, Q) or None; a kernel for each data set; and the
    parameters of the dynamics."""

    latents: np.ndarray
    inducing: np.ndarray | None
    kernels: list[RBF]
    dynamics: tuple[float, ...]


class LatentObjective:
    """The negative log-posterior per frame, as a function of one flat vector."""

    def __init__(
        self, observed: Sequence[Observed], dynamics: Prior | None, start: Embedding, balance: float = 1.0
    ) -> None:
        self._observed, self._dynamics, self._balance = observed, dynamics, balance
        self._shape = start.latents.shape
        inducing = np.empty(0) if start.inducing is None else start.inducing.ravel()
        logs = np.concatenate([*(kernel.logs() for kernel in start.kernels), np.log(start.dynamics)])
        self._splits = np.cumsum([start.latents.size, inducing.size])
        self.start = np.concatenate([start.latents.ravel(), inducing, logs / _SHARED_STEP])
        log_bounds = np.array([*LOG_BOUNDS * len(observed), *(dynamics.log_bounds if dynamics else ())])
        self.is_latent = np.arange(len(self.start)) < self._splits[0]
        self.bounds = np.vstack([np.tile([-np.inf, np.inf], (self._splits[1], 1)), log_bounds / _SHARED_STEP])

    def unpack(self, vector: np.ndarray) -> Embedding:
        free, inducing, steps = np.split(vector, self._splits)
        kernels, dynamics = np.split(_SHARED_STEP * steps, [3 * len(self._observed)])
        return Embedding(
            # Left free, the latents would shrink without end: the dynamics gain and the GPs lose nothing.
            latents=free.reshape(self._shape) / np.sqrt(np.mean(free**2)),
            inducing=inducing.reshape(-1, self._shape[1]) if inducing.size else None,
            kernels=[RBF.from_logs(row) for row in kernels.reshape(-1, 3)],
            dynamics=tuple(np.exp(dynamics).tolist()),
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
        value, by_latents, by_dynamics = 0.0, np.zeros(self._shape), []
        if self._dynamics:  # Otherwise the prior is Gaussian, and constant at a pinned scale.
            value, by_latents, *by_dynamics = self._dynamics.loss(at.latents, *at.dynamics)
            value, by_latents = self._balance * value, self._balance * by_latents
        by_inducing, by_logs = np.zeros((0 if at.inducing is None else len(at.inducing), self._shape[1])), []
        for data, kernel in zip(self._observed, at.kernels, strict=True):
            inducing = None if at.inducing is None else at.inducing[:, data.axes]
            loss = gp_loss(at.latents[:, data.axes], data.targets, kernel, inducing, data.n_outputs)
            value += data.weight * loss.value
            by_latents[:, data.axes] += data.weight * loss.by_inputs
            by_inducing[:, data.axes] += data.weight * loss.by_inducing
            by_logs.append(data.weight * loss.by_kernel)

        scale = np.sqrt(np.mean(vector[: self._splits[0]] ** 2))
        by_free = (by_latents - at.latents * np.mean(by_latents * at.latents)) / scale
        by_steps = _SHARED_STEP * np.concatenate([*by_logs, self._balance * np.array(by_dynamics)])
        gradient = np.concatenate([by_free.ravel(), by_inducing.ravel(), by_steps])
        return value / len(by_free), gradient / len(by_free)


def learn_embedding(
    observed: Sequence[Observed],
    dynamics: Prior | None,
    latents: np.ndarray,
    inducing: np.ndarray | None,
    max_iter: int,
    on_iteration: Callable[[], None] = lambda: None,
    mirrored: bool = False,
    alternate: bool = False,
    balance: float = 1.0,
) -> tuple[Embedding, np.ndarray]:
    """Start from latents (N, Q) and inducing (M, Q). Returns the mode, and the loss per frame at each step.

    `alternate` is the generalised EM of Sec. 3.2.3: the latents and the other parameters take turns.
    `balance` is the power to which the prior is raised.
    """
    scale = np.sqrt(np.mean(latents**2))
    start = Embedding(
        latents / scale,
        None if inducing is None else inducing / scale,
        [RBF(lengthscale=np.sqrt(latents[:, data.axes].shape[1])) for data in observed],
        dynamics.first if dynamics else (),
    )
    objective = LatentObjective(observed, dynamics, start, balance)
    signs = np.sign(np.prod(np.split(latents, 2), axis=0).sum(axis=0)) if mirrored else None
    vector, losses = objective.symmetrised(objective.start, signs), []

    def constrained(vector: np.ndarray, moving: np.ndarray | bool) -> tuple[float, np.ndarray]:
        value, gradient = objective(vector)
        return value, moving * objective.symmetrised(gradient, signs)

    def record(intermediate_result: OptimizeResult) -> None:
        losses.append(intermediate_result.fun)
        on_iteration()

    def improve(vector: np.ndarray, moving: np.ndarray | bool, steps: int) -> np.ndarray:
        if (steps := min(steps, max_iter - len(losses))) == 0:
            return vector
        options = {"maxiter": steps, "gtol": 0}
        with serial("numpy" if inducing is None else "scipy"):
            return minimize(
                constrained,
                vector,
                (moving,),
                "L-BFGS-B",
                True,
                bounds=objective.bounds,
                callback=record,
                options=options,
            ).x

    if alternate:
        for _ in range(max_iter):
            before = losses[-1] if losses else np.inf
            vector = improve(improve(vector, ~objective.is_latent, _M_STEPS), objective.is_latent, _E_STEPS)
            if not losses or before - losses[-1] < 1e-8:
                break
    else:
        vector = improve(vector, True, max_iter)
    return objective.unpack(vector), np.array(losses or [objective(vector)[0]])
