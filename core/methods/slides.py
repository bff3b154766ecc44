"""The slides' method: features fix the shared axes, and the pose's private ones leave several modes."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from core.methods.choice import Method
from core.methods.inputs import inputs_of
from core.methods.points import TWIN
from core.methods.stored import unpacked
from core.models.ambiguity import SharedSpace
from core.models.dynamics import AR
from core.tracking.evidence import Evidence
from core.tracking.particles import Particles

_STARTS = 20


class Landscape(NamedTuple):
    """SharedSpace.likelihood_map; and each mode's place on it (K, 2), weight (K,) and pose."""

    across: np.ndarray
    up: np.ndarray
    grid: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    poses: list[Particles]


class Ncca(Method):
    @cached_property
    def _space(self) -> Callable[[int], SharedSpace]:
        return cache(self._make_space)

    def propose(self, inputs: np.ndarray, framing: int) -> tuple[np.ndarray, np.ndarray]:
        modes = self._space(framing).modes(inputs, _STARTS)
        # Whichever twin the starts happen to find, the other fits as well.
        return np.vstack([modes.poses, modes.poses * TWIN]), np.tile(modes.weights, 2) / 2

    def landscape(self, evidence: Evidence) -> Landscape:
        space = self._space(evidence.framing)
        modes = space.modes(inputs_of(evidence), _STARTS)
        places = modes.latents[:, space.n_shared :][:, :2]
        poses = [self.particles(point) for point in modes.poses]
        return Landscape(*space.likelihood_map(modes.latents[0]), places, modes.weights, poses)

    def _make_space(self, framing: int) -> SharedSpace:
        part, encoder = self.part(framing), self.first(framing)
        appearance, pose, latents = unpacked("appearance", part), unpacked("pose", part), part["latents"]
        # The encoder makes the features' latents needless, and Method makes the dynamics so.
        none, still = appearance.centres[:0], AR(np.eye(latents.shape[1]), 1.0)
        return SharedSpace(
            len(encoder.mean), part["features"], none, latents, appearance, pose, encoder, still
        )
