"""All that the tracker knows about how people move and look."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from core.models.posterior import Posterior
from core.tracking.senses import Senses

N_VIEWS = 24  # Evenly round the person: view 0 faces the camera, view 6 the image's right.
VIEW_STEP = 2 * np.pi / N_VIEWS
COSINES, SINES = (wave(VIEW_STEP * np.arange(N_VIEWS)).astype(np.float32) for wave in (np.cos, np.sin))
# States 2 k and 2 k + 1 are twins, mirror images of each other. One seen from view v and the other from
# REFLECTED_VIEWS[v] differ only in depth, so nothing but perspective tells their silhouettes apart.
REFLECTED_VIEWS = tuple((N_VIEWS // 2 - view) % N_VIEWS for view in range(N_VIEWS))
CHANGE_FRAMES = 3  # A change of features is taken over this many frames of the model.
TRAVEL_FRAMES = 9  # And travel over this many.


@dataclass(frozen=True, eq=False)
class States:
    """The latent dynamics as a Markov chain over S cells of the latent space, one step a model frame.

    latents (S, Q), the cells' middles; earlier (S, Q), where their frames were CHANGE_FRAMES before;
    spread (S,), the variance of each latent axis within a cell; travel (S, 2), the recent velocity to the
    body's left and front; centres (S, 2), the height of the silhouette's centroid and its upward speed;
    spaces (S,), rising indices; activities (S,), indices;
    prior (S,); successors and chances (S, K).
    """

    latents: np.ndarray
    earlier: np.ndarray
    spread: np.ndarray
    travel: np.ndarray
    centres: np.ndarray
    spaces: np.ndarray
    activities: np.ndarray
    prior: np.ndarray
    successors: np.ndarray
    chances: np.ndarray


@dataclass(frozen=True, eq=False)
class Space:
    """A DPLSA with a mixture over views, for one family of activities.

    appearance, motion: from the latent space to the projected features of each view of each framing in
        turn, and to a frame of core.body.motion.
    embedding (N, Q), lengths, transition (2 Q, Q): the training sequences, then their mirror images, and
        their MAR dynamics.
    trust: from 0 to 1, how much of the network's amendment these motions take. It may never have met them.
    """

    name: str
    appearance: Posterior
    motion: Posterior
    embedding: np.ndarray
    lengths: np.ndarray
    transition: np.ndarray
    trust: float

    def appearance_in(self, framing: int, n_features: int) -> Posterior:
        columns = slice(framing * N_VIEWS * n_features, (framing + 1) * N_VIEWS * n_features)
        return replace(
            self.appearance, weights=self.appearance.weights[:, columns], mean=self.appearance.mean[columns]
        )

    def paths(self) -> list[np.ndarray]:
        return np.split(self.embedding, np.cumsum(self.lengths)[:-1])


@dataclass(frozen=True, eq=False)
class MotionModel:
    """Latent spaces of Q axes each, and one chain of states through them all.

    noise (G, N_VIEWS, 2 F, 2 F): for each framing, the covariance of the projected features, then of their
    change, about a state's. methods: the arrays of the other methods, which core.methods checks and reads.
    """

    credit: str
    activities: tuple[str, ...]
    senses: Senses
    noise: np.ndarray
    spaces: tuple[Space, ...]
    states: States
    methods: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def latent_axes(self) -> int:
        return self.states.latents.shape[1]

    @cached_property
    def state_frames(self) -> np.ndarray:
        """(S, FRAME_SIZE): the motion at the centre of each state."""
        latents, spaces = self.states.latents, self.states.spaces
        return np.vstack([space.motion.predict(latents[spaces == i]) for i, space in enumerate(self.spaces)])


def expected_features(appearance: Posterior, latents: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """(S, N_VIEWS, 2 F): the projected features at latents (S, Q) in one framing, then their change."""
    return np.tensordot(feature_inputs(appearance, latents, earlier), feature_weights(appearance), 1)


def feature_inputs(appearance: Posterior, latents: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """(S, 2 M + 1): a one, the kernel at the latents, and its change."""
    now, before = (appearance.kernel(points, appearance.centres) for points in (latents, earlier))
    return np.concatenate([np.ones((len(now), 1)), now, now - before], axis=1, dtype=np.float32)


def feature_weights(appearance: Posterior) -> np.ndarray:
    """(2 M + 1, N_VIEWS, 2 F), for `feature_inputs`."""
    of_now = np.vstack([appearance.mean, appearance.weights]).reshape(
        len(appearance.weights) + 1, N_VIEWS, -1
    )
    weights = np.zeros((2 * len(of_now) - 1, N_VIEWS, 2, of_now.shape[2]), np.float32)
    weights[: len(of_now), :, 0], weights[len(of_now) :, :, 1] = of_now, of_now[1:]
    return weights.reshape(len(weights), N_VIEWS, -1)
