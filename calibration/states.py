"""The Markov chain on which the tracker's belief lives, read off the learned latent paths."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from core.body.kinematics import turn_about_y
from core.body.motion import RATE, Motion
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES, States

_SHARED_CELLS = 6  # A frame belongs in part to this many cells, which is what links one take to another.
_SOFTNESS = 0.7
_SUCCESSORS = 16
_PACES = {0: 0.1, 1: 0.76, 2: 0.14}  # Chance of advancing so many frames: people differ in cadence.


def frames_away(lengths: Sequence[int], shift: int) -> np.ndarray:
    """For stacked sequences, the row `shift` frames after each row, stopping at its sequence's ends."""
    starts = np.cumsum([0, *lengths[:-1]])
    return np.concatenate(
        [start + np.clip(np.arange(n) + shift, 0, n - 1) for start, n in zip(starts, lengths, strict=True)]
    )


def mirrored_clusters(points: np.ndarray, count: int) -> np.ndarray:
    """k-means labels for points whose second half mirrors the first, in mirrored pairs of clusters.

    Left and right differ by very little in a side view, and a lopsided model would outweigh it.
    """
    first, second = np.split(points, 2)
    lopsided = np.linalg.svd(first - second, full_matrices=False)[2][0]
    flipped = (first - second) @ lopsided < 0
    folded = np.where(flipped[:, None], second, first)
    pairs = max(1, min(count // 2, len(np.unique(folded, axis=0))))
    labels = np.unique(KMeans(pairs, random_state=0).fit_predict(folded), return_inverse=True)[1]
    return np.concatenate([2 * labels + flipped, 2 * labels + ~flipped])


def cell_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return members @ values / np.bincount(labels)[:, None]


def build_states(
    latents: np.ndarray, motions: Sequence[Motion], activities: np.ndarray, count: int
) -> tuple[States, np.ndarray]:
    """The states, and the one that each frame is in. The second half of the motions mirrors the first."""
    lengths = [len(motion) for motion in motions]
    rows = np.arange(len(latents))
    before, after = frames_away(lengths, -CHANGE_FRAMES), frames_away(lengths, CHANGE_FRAMES)
    flow = (latents[after] - latents[before]) * (CHANGE_FRAMES / (after - before))[:, None]
    phase = np.hstack([latents, flow])  # Paths that cross in the latent space still differ in direction.
    labels = mirrored_clusters(phase, count)

    centres = cell_means(labels, phase)
    distances, nearest = (
        NearestNeighbors(n_neighbors=min(_SHARED_CELLS, len(centres))).fit(centres).kneighbors(phase)
    )
    width = _SOFTNESS * distances[:, min(2, len(centres) - 1), None] ** 2 + 1e-9
    shares = np.exp((distances[:, :1] ** 2 - distances**2) / width * 2)
    shares /= shares.sum(axis=1, keepdims=True)
    membership = sparse.csr_array((shares.ravel(), (rows.repeat(nearest.shape[1]), nearest.ravel())))
    successors, chances = _transitions(membership, lengths)

    def blend(values: np.ndarray) -> np.ndarray:
        return membership.T @ values / membership.sum(axis=0)[:, None]

    centres = centres[:, : latents.shape[1]]
    change = np.where((rows - before < CHANGE_FRAMES)[:, None], flow, latents - latents[before])
    spread = blend(latents**2) - 2 * centres * blend(latents) + centres**2
    prior = np.sqrt(np.bincount(labels))
    states = States(
        latents=centres,
        earlier=centres - cell_means(labels, change),
        spread=spread.mean(axis=1) + 1e-4,
        travel=blend(np.vstack([_recent_velocity(motion) for motion in motions])),
        spaces=np.zeros(len(centres), dtype=int),
        activities=cell_means(labels, np.eye(activities.max() + 1)[activities]).argmax(axis=1),
        prior=prior / prior.sum(),
        successors=successors,
        chances=chances,
    )
    return states, labels


def _transitions(membership: sparse.csr_array, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    counts = np.zeros((membership.shape[1],) * 2)
    for pace, chance in _PACES.items():
        later = frames_away(lengths, pace)
        within = np.flatnonzero(later - np.arange(len(later)) == pace)
        counts += chance * (membership[within].T @ membership[later[within]]).toarray()
    successors = np.argsort(-counts, axis=1, kind="stable")[:, :_SUCCESSORS]
    chances = np.take_along_axis(counts, successors, axis=1)
    return successors, chances / chances.sum(axis=1, keepdims=True)


def _recent_velocity(motion: Motion) -> np.ndarray:
    earlier = frames_away([len(motion)], -TRAVEL_FRAMES)
    later = np.maximum(np.arange(len(motion)), 2)
    velocity = RATE * (motion.path[later] - motion.path[earlier]) / (later - earlier)[:, None]
    return turn_about_y(velocity, -motion.headings)[:, [0, 2]]
