"""One latent space: a DPLSA over some motions, and the states that cover it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from calibration.states import cell_means, mirrored_clusters
from core.body.motion import (
    CLEARANCE,
    FRAME_SIZE,
    POSE,
    POSE_RATE,
    SPEED_FRONT,
    SPEED_LEFT,
    TURN_RATE,
    Motion,
)
from core.body.skeleton import N_ROTATING, by_part
from core.models.estimators import DPLSA
from core.models.gp import condition
from core.tracking.motion_model import Space

ITERATIONS = 60  # More fit the takes better, and track no better.
_INDUCING = 256
_FEATURE_VOTES = 24  # All views together count as this many outputs, beside the motion's.
# Roughly how far a radian at each joint moves the body, so that the latent space attends to what shows.
_LEVERS = by_part(
    pelvis=1.3, spine=1.3, thorax=0.6, neck=0.3, shoulder=0.8, elbow=0.45, hip=1.5, knee=0.9, ankle=0.3
)
FRAME_SCALES = np.empty(FRAME_SIZE)
FRAME_SCALES[POSE] = _LEVERS[:N_ROTATING].repeat(3)
FRAME_SCALES[POSE_RATE] = 0.09 * FRAME_SCALES[POSE]
FRAME_SCALES[[SPEED_LEFT, SPEED_FRONT]], FRAME_SCALES[CLEARANCE] = 0.4, 3.0
# In a turn on the spot, only momentum says which way the person is going round.
FRAME_SCALES[TURN_RATE] = 0.4


def learn_space(
    name: str, motions: Sequence[Motion], features: Sequence[np.ndarray], axes: int, step: Callable[[], None]
) -> Space:
    """The second half of the motions mirrors the first. Each framing has its features (N, N_VIEWS, F)."""
    lengths = [len(motion) for motion in motions]
    frames = np.vstack([motion.frames() for motion in motions]) * FRAME_SCALES
    dplsa = DPLSA(
        axes,
        feature_weight=_FEATURE_VOTES / features[0][0].size,
        n_inducing=_central_rows(frames, min(_INDUCING, len(frames) // 4)),
        max_iter=ITERATIONS,
    ).fit(features[0], frames, lengths=lengths, mirrored=True, on_iteration=step)
    assert dplsa.transition_ is not None
    whole, scaled = dplsa.feature_mapping_, dplsa.pose_mapping_
    # The other framings are further components of the mixture over views, with the same kernel.
    columns = np.hstack([framing.reshape(len(frames), -1) for framing in features], dtype=float)
    appearance = condition(dplsa.embedding_, columns, whole.kernel, whole.centres)
    return Space(
        name=name,
        appearance=replace(appearance, weights=appearance.weights.astype(np.float32)),
        motion=replace(scaled, weights=scaled.weights / FRAME_SCALES, mean=scaled.mean / FRAME_SCALES),
        embedding=dplsa.embedding_,
        lengths=np.array(lengths),
        transition=dplsa.transition_,
        trust=1.0,
    )


def _central_rows(frames: np.ndarray, count: int) -> np.ndarray:
    """The frames nearest to the middles of `count` clusters: half of them, and then their mirror images."""
    labels = mirrored_clusters(frames, count)
    order = np.argsort(np.linalg.norm(frames - cell_means(labels, frames)[labels], axis=1))
    rows = order[np.unique(labels[order], return_index=True)[1]][::2]
    return np.append(rows, (rows + len(frames) // 2) % len(frames))
