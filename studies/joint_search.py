"""Algorithm 3 at the cost that the thesis gives it, and a record of what a filter does."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from core.models.filters import TOLERANCE, ConditionalSystem, Estimate, ParticleFilter
from core.models.inference import Minima, Misfit, descend, misfit, posterior_loss


class JointSearch(ParticleFilter):
    """Searches over the latent point and the pose together, where the library has the pose in closed form."""

    system: ConditionalSystem

    def update(self, features: np.ndarray) -> Estimate:
        regression = self.system.regression
        self._guess, self._doubt = regression.predict(features[None]), regression.variance(features[None])
        return super().update(features)

    def optimise(
        self, drawn: np.ndarray, likelihood: Callable[..., Misfit], mean: np.ndarray, variance: np.ndarray
    ) -> Minima:
        starts = np.hstack([drawn, self.system.pose.predict(drawn)])
        found = descend(partial(self.loss, mean=mean, variance=variance), starts, self.max_steps, TOLERANCE)
        return found._replace(points=found.points[:, : drawn.shape[1]])

    def loss(self, both: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eq. 3.8, for latent points and poses side by side."""
        (latents, poses), mapping = np.hsplit(both, [mean.shape[1]]), self.system.pose
        losses, by_latents = posterior_loss(latents, partial(misfit, mapping, seen=poses), mean, variance)
        pull = (poses - self._guess) / self._doubt
        by_poses = pull + (poses - mapping.predict(latents)) / mapping.variance(latents)[:, None]
        return losses + np.vecdot(pull, poses - self._guess) / 2, np.hstack([by_latents, by_poses])


class Followed(NamedTuple):
    """For each frame: the latent point, the pose, the likeliest view and the evaluations for a particle."""

    latents: np.ndarray
    poses: np.ndarray
    views: np.ndarray
    evaluations: np.ndarray
    milliseconds: float  # Of the processor, for a frame.


def follow(follower: ParticleFilter, features: np.ndarray) -> Followed:
    start = time.process_time()
    steps = [
        (one.latent, one.pose, one.views.argmax(), one.evaluations) for one in map(follower.update, features)
    ]
    latents, poses, views, evaluations = map(np.array, zip(*steps, strict=True))
    return Followed(latents, poses, views, evaluations, 1000 * (time.process_time() - start) / len(features))
