"""The slides' inference: the poses that fit one image, and the choice among them over time. NumPy only."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.models.dynamics import AR, normalised
from core.models.inference import descend, misfit, nearest, posterior_loss
from core.models.kernels import squared_distances
from core.models.posterior import Posterior

_SAME_MODE = 0.2  # Optima closer than this are one. The latent axes have about unit variance.
_TOLERANCE = 1e-2
_FAINTEST = -12.0  # The log of a vote, at least: the path through time may need an unlikely mode.
_TAILS = 3  # Degrees of freedom of a step between modes: a poor frame must not break the path.


@dataclass(frozen=True, eq=False)
class Modes:
    """Best supported first: latents (K, shared + private), poses (K, D), variances (K,) and weights (K,).

    A weight is the share of the starts that led to the mode, with the nearer neighbours counting more.
    """

    latents: np.ndarray
    poses: np.ndarray
    variances: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class SharedSpace:
    """Features and poses, each behind a GP from the n_shared axes and some private ones of its own.

    The training frames have features (N, F), feature_latents and pose_latents, shared axes first. The
    `encoder` leads from features to the shared axes; without one, the features' likelihood is maximised.
    `dynamics` is of first order, over pose_latents.
    """

    n_shared: int
    features: np.ndarray
    feature_latents: np.ndarray
    pose_latents: np.ndarray
    appearance: Posterior
    pose: Posterior
    encoder: Posterior | None
    dynamics: AR

    def modes(self, features: np.ndarray, n_starts: int = 20) -> Modes:
        """Climb the likelihood over the pose's private space from the nearest neighbours of features (F,)."""
        starts, shared, votes = self._starts(features, n_starts)
        private = self.pose_latents[starts, self.n_shared :]

        def objective(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            losses, gradients, _ = misfit(self.pose, np.hstack([shared[: len(points)], points]), None)
            return losses, gradients[:, self.n_shared :]

        # The loss grows with the number of outputs, and so does what is not worth a step.
        tolerance = 1e-4 * len(self.pose.mean)
        private, losses, _ = descend(objective, private, 30, tolerance, alike=self.encoder is not None)
        latents, order = np.hstack([shared, private]), np.argsort(losses, kind="stable")
        close = squared_distances(latents[order], latents[order]) < _SAME_MODE**2
        leaders = close.argmax(axis=1)
        while (leaders != leaders[leaders]).any():
            leaders = leaders[leaders]
        weights = np.bincount(order[leaders], votes[order], minlength=len(starts))
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        found = latents[kept]
        return Modes(found, self.pose.predict(found), self.pose.variance(found), weights[kept])

    def log_likelihood(self, shared: np.ndarray, private: np.ndarray) -> np.ndarray:
        """The log-density (...) of the best pose at each private point (..., P), given one shared point."""
        points = private.reshape(-1, private.shape[-1])
        variances = self.pose.variance(np.hstack([np.tile(shared, (len(points), 1)), points]))
        return (-len(self.pose.mean) / 2 * np.log(2 * np.pi * variances)).reshape(private.shape[:-1])

    def likelihood_map(self, latent: np.ndarray, size: int = 48) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ticks across and up, and log_likelihood (up, across), over the pose's first two private axes.

        The other axes are held at `latent`, which is one of Modes.latents.
        """
        shared, private = np.split(latent, [self.n_shared])
        if len(private) < 2:
            raise ValueError(f"A map needs two private axes, and the pose has {len(private)}")
        known = self.pose_latents[:, self.n_shared :][:, :2]
        across, up = np.linspace(known.min(axis=0) - 0.5, known.max(axis=0) + 0.5, size).T
        grid = np.tile(private, (size, size, 1))
        grid[..., 0], grid[..., 1] = np.meshgrid(across, up)
        return across, up, self.log_likelihood(shared, grid)

    def _starts(self, features: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The training frames to start from, the shared point that goes with each, and their votes.

        Most look like the features. A quarter are neighbours in the shared space, and find the other modes.
        """
        (alike,), _ = nearest(features[None], self.features, count - count // 4)
        known = self.pose_latents[:, : self.n_shared]
        centre = self.encoder.predict(features[None]) if self.encoder else known[alike[:1]]
        starts = np.append(alike, nearest(centre, known, count // 4)[0])
        squared = ((self.features[starts] - features) ** 2).sum(axis=1)
        closeness = -squared / (squared[0] + len(features) * self.appearance.kernel.noise)
        votes, _ = normalised(np.maximum(closeness, _FAINTEST))
        if self.encoder:
            return starts, np.tile(centre, (len(starts), 1)), votes
        objective = partial(posterior_loss, likelihood=partial(misfit, self.appearance, seen=features))
        points = descend(objective, self.feature_latents[starts], tolerance=_TOLERANCE).points
        return starts, points[:, : self.n_shared], votes


class ModeChooser:
    """Viterbi's algorithm over each frame's modes. Its memory does not grow."""

    def __init__(self, dynamics: AR) -> None:
        self._dynamics = dynamics
        self._last: tuple[np.ndarray, np.ndarray] | None = None

    def update(self, modes: Modes) -> tuple[int, np.ndarray]:
        """The mode that ends the best path so far, and for each mode its forerunner in the last frame."""
        scores, forerunners = np.log(modes.weights), np.zeros(len(modes.weights), dtype=int)
        if self._last:
            latents, last_scores = self._last
            steps = squared_distances(modes.latents, self._dynamics.predict(latents))
            steps /= self._dynamics.noise + _SAME_MODE**2
            paths = last_scores - (_TAILS + latents.shape[1]) / 2 * np.log1p(steps / _TAILS)
            scores, forerunners = scores + paths.max(axis=1), paths.argmax(axis=1)
        self._last = modes.latents, scores - scores.max()
        return int(scores.argmax()), forerunners


def choose_modes(frames: Sequence[Modes], dynamics: AR) -> list[int]:
    """With hindsight: which of each frame's modes lies on the best path."""
    chooser = ModeChooser(dynamics)
    steps = [chooser.update(modes) for modes in frames]
    path = [steps[-1][0]]
    for _, forerunners in steps[:0:-1]:
        path.append(int(forerunners[path[-1]]))
    return path[::-1]
