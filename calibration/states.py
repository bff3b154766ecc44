"""The Markov chain on which the tracker's belief lives, read off the learned latent paths."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.ndimage import uniform_filter1d
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from core.body.kinematics import turn_about_y
from core.body.motion import RATE, Motion
from core.body.skeleton import both, by_part
from core.tracking.motion_model import CHANGE_FRAMES, TRAVEL_FRAMES, States

_SHARED_CELLS = 6  # A frame belongs in part to this many cells, which is what links one take to another.
_SOFTNESS = 0.7
_SUCCESSORS = 16
# Chances of advancing by 0, 1 and 2 frames, while stepping and otherwise: cadence varies less than all else.
_PACES = ((0.1, 0.3), (0.76, 0.55), (0.14, 0.15))
_STEPPING = 0.4  # Metres a second, of the pelvis or a foot.
_RARE_START, _RARE_STEP = 0.05, 0.88  # What a rare activity keeps of its prior, and of each step's chance.
# Roughly how much of a silhouette lies about each joint.
_AREAS = by_part(
    pelvis=6, spine=7, thorax=9, neck=3, head=5, shoulder=3, elbow=2.5, wrist=2, hip=7, knee=8, ankle=4, toe=1
)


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
    latents: np.ndarray, motions: Sequence[Motion], activities: np.ndarray, count: int, rare: np.ndarray
) -> tuple[States, np.ndarray]:
    """The states, and the one that each frame is in. The second half of the motions mirrors the first.

    `activities` (N,) index `rare`.
    """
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
    successors, chances = _transitions(
        membership, lengths, np.concatenate([_stepping(motion) for motion in motions])
    )

    def blend(values: np.ndarray) -> np.ndarray:
        return membership.T @ values / membership.sum(axis=0)[:, None]

    centres = centres[:, : latents.shape[1]]
    change = np.where((rows - before < CHANGE_FRAMES)[:, None], flow, latents - latents[before])
    spread = blend(latents**2) - 2 * centres * blend(latents) + centres**2
    named = cell_means(labels, np.eye(activities.max() + 1)[activities]).argmax(axis=1)
    prior = np.sqrt(np.bincount(labels)) * np.where(rare[named], _RARE_START, 1)
    states = States(
        latents=centres,
        earlier=centres - cell_means(labels, change),
        spread=spread.mean(axis=1) + 1e-4,
        travel=blend(np.vstack([_recent_velocity(motion) for motion in motions])),
        centres=blend(np.vstack([_centre_and_rise(motion) for motion in motions])),
        spaces=np.zeros(len(centres), dtype=int),
        activities=named,
        prior=prior / prior.sum(),
        successors=successors.astype(np.int32),
        chances=(chances * np.where(rare[named], _RARE_STEP, 1)[:, None]).astype(np.float32),
    )
    return states, labels


def _transitions(
    membership: sparse.csr_array, lengths: Sequence[int], cyclic: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    counts = np.zeros((membership.shape[1],) * 2)
    for pace, (brisk, slow) in enumerate(_PACES):
        later = frames_away(lengths, pace)
        within = np.flatnonzero(later - np.arange(len(later)) == pace)
        chances = np.where(cyclic[within], brisk, slow)[:, None]
        counts += ((membership[within] * chances).T @ membership[later[within]]).toarray()
    successors = np.argsort(-counts, axis=1, kind="stable")[:, :_SUCCESSORS]
    chances = np.take_along_axis(counts, successors, axis=1)
    # What would run past the end of a take is lost. Otherwise the ends would trap the belief.
    kept = np.maximum(counts.sum(axis=1) / membership.sum(axis=0), 0.3)
    return successors, chances * (kept / chances.sum(axis=1))[:, None]


def _centre_and_rise(motion: Motion) -> np.ndarray:
    heights = motion.joints()[..., 1] @ _AREAS / _AREAS.sum()
    later = np.maximum(np.arange(len(motion)), CHANGE_FRAMES)
    return np.column_stack(
        [heights, (heights[later] - heights[later - CHANGE_FRAMES]) * RATE / CHANGE_FRAMES]
    )


def _stepping(motion: Motion) -> np.ndarray:
    return uniform_filter1d(motion.fastest([0, *both("ankle")]), TRAVEL_FRAMES) > _STEPPING


def _recent_velocity(motion: Motion) -> np.ndarray:
    earlier = frames_away([len(motion)], -TRAVEL_FRAMES)
    later = np.maximum(np.arange(len(motion)), 2)
    velocity = RATE * (motion.path[later] - motion.path[earlier]) / (later - earlier)[:, None]
    return turn_about_y(velocity, -motion.headings)[:, [0, 2]]
