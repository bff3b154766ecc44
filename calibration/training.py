"""From a recipe to a motion model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from calibration.recipe import Recipe
from calibration.states import build_states, cell_means, frames_away, mirrored_clusters
from calibration.synthesis import render_features
from core.body.motion import (
    CLEARANCE,
    FRAME_SIZE,
    POSE,
    POSE_RATE,
    RATE,
    SPEED_FRONT,
    SPEED_LEFT,
    TURN_RATE,
    Motion,
)
from core.body.skeleton import JOINTS, N_ROTATING, both
from core.errors import InputError
from core.models.estimators import DPLSA
from core.tracking.motion_model import (
    CHANGE_FRAMES,
    N_VIEWS,
    VIEW_STEP,
    MotionModel,
    Space,
    expected_features,
)
from core.vision.features import MIRROR_SIGNS

LONGEST = 600  # Seconds of motion in one model.
_BODIES = 5  # For each frame and view.
_FRAMES_PER_BODY = 12
_PROJECTED = 32
_LATENT_AXES = 8
_INDUCING = 256
_STATES = 2600
_ITERATIONS = 60  # More fit the takes better, and track no better.
_FEATURE_VOTES = 24  # All views together count as this many outputs, beside the motion's.
_STILL_SPEED = 0.2  # Metres a second, of the faster ankle.
# Roughly how far a radian at each joint moves the body, so that the latent space attends to what shows.
_LEVERS = {
    "pelvis": 1.3,
    "spine": 1.3,
    "thorax": 0.6,
    "neck": 0.3,
    "shoulder": 0.8,
    "elbow": 0.45,
    "hip": 1.5,
    "knee": 0.9,
    "ankle": 0.3,
}

Progress = Callable[[str, float], None]  # The stage, and how much of it is done.


def train(recipe: Recipe, progress: Progress = lambda stage, done: None) -> MotionModel:
    motions = []
    for excerpt in recipe.excerpts:
        motions.append(excerpt.load())
        progress("Reading takes", len(motions) / len(recipe.excerpts))
        if sum(map(len, motions)) > LONGEST * RATE:
            raise InputError(f"One model holds {LONGEST} s of motion at most. Pick stretches with a recipe.")
    labels = [
        _label(motion, excerpt.activity) for motion, excerpt in zip(motions, recipe.excerpts, strict=True)
    ]
    return learn(motions, np.concatenate(labels), recipe.credit, progress)


def learn(motions: Sequence[Motion], labels: np.ndarray, credit: str, progress: Progress) -> MotionModel:
    """Learn the motions and their mirror images, given the name of the activity in each frame."""
    projection, size, features, same_body = _render(motions, progress)
    motions = [*motions, *(motion.mirrored() for motion in motions)]
    lengths = [len(motion) for motion in motions]
    scales = _frame_scales()
    frames = np.vstack([motion.frames() for motion in motions]) * scales

    steps = iter(range(1, _ITERATIONS + 1))
    dplsa = DPLSA(
        _LATENT_AXES,
        feature_weight=_FEATURE_VOTES / (N_VIEWS * _PROJECTED),
        n_inducing=_central_rows(frames, min(_INDUCING, len(frames) // 4)),
        max_iter=_ITERATIONS,
    ).fit(
        features.mean(axis=0),
        frames,
        lengths=lengths,
        mirrored=True,
        on_iteration=lambda: progress("Learning the latent space", next(steps) / _ITERATIONS),
    )

    names, activities = np.unique(np.tile(labels, 2), return_inverse=True)
    states, cells = build_states(dplsa.embedding_, motions, activities, min(_STATES, len(frames) // 2))
    expected = expected_features(dplsa.feature_mapping_, states)
    earlier = frames_away(lengths, -CHANGE_FRAMES)
    scaled = dplsa.pose_mapping_
    return MotionModel(
        credit=credit,
        activities=tuple(names.tolist()),
        projection=projection,
        size=size,
        spaces=(
            Space(
                "all",
                dplsa.feature_mapping_,
                replace(scaled, weights=scaled.weights / scales, mean=scaled.mean / scales),
                dplsa.embedding_,
                np.array(lengths),
                dplsa.transition_,
            ),
        ),
        noise=_noise(features, expected, cells, earlier, same_body),
        states=states,
    )


def _label(motion: Motion, activity: str) -> np.ndarray:
    if activity not in ("walk", "run"):
        return np.full(len(motion), activity)
    ankles = motion.joints()[:, both("ankle")]
    speed = RATE * np.linalg.norm(np.gradient(ankles, axis=0), axis=-1).max(axis=1)
    nearby = np.max([speed[frames_away([len(speed)], shift)] for shift in range(-4, 5)], axis=0)
    return np.where(nearby < _STILL_SPEED, "stand", activity)


def _render(motions: Sequence[Motion], progress: Progress) -> tuple[np.ndarray, ...]:
    """Render the motions, and flip the pictures for their mirror images.

    Returns the model's projection and size; the projected features (_BODIES, 2 N, N_VIEWS, F); and whether
    each frame (2 N,) has the same bodies as the one CHANGE_FRAMES before it.
    """
    rng = np.random.default_rng(0)
    pieces = [
        piece
        for motion in motions
        for piece in np.array_split(motion.poses, -(-len(motion) // _FRAMES_PER_BODY))
    ]
    ends = np.cumsum([len(piece) for piece in pieces])
    raw = np.empty((_BODIES, ends[-1], N_VIEWS, len(MIRROR_SIGNS) + 1), dtype=np.float32)
    for piece, end in zip(pieces, ends, strict=True):
        for body, view in np.ndindex(_BODIES, N_VIEWS):
            angle = VIEW_STEP * (view + rng.uniform(-0.5, 0.5))
            raw[body, end - len(piece) : end, view] = render_features(piece, angle, rng)
        progress("Rendering silhouettes", end / ends[-1])

    same_body = np.concatenate([np.arange(len(piece)) >= CHANGE_FRAMES for piece in pieces])
    raw, sizes = raw[..., :-1], raw[..., -1]
    projection, size = _telling_directions(raw), _size_readout(raw, sizes)
    mirrored = (raw @ (MIRROR_SIGNS[:, None] * projection).astype(np.float32))[:, :, -np.arange(N_VIEWS)]
    return (
        projection,
        size,
        np.concatenate([raw @ projection.astype(np.float32), mirrored], axis=1),
        np.tile(same_body, 2),
    )


def _telling_directions(raw: np.ndarray) -> np.ndarray:
    """Where pose and view vary most against body and noise: a generalised eigenproblem."""
    means = raw.mean(axis=0).reshape(-1, raw.shape[-1])
    within = np.mean([np.cov(body.reshape(means.shape) - means, rowvar=False) for body in raw], axis=0)
    within *= _BODIES / (_BODIES - 1)
    between = np.cov(means, rowvar=False)
    unmirrored = np.equal.outer(MIRROR_SIGNS, MIRROR_SIGNS)  # The rest cancels against the mirror images.
    directions = eigh(between * unmirrored, within * unmirrored + 1e-7 * np.diag(np.diag(between)))[1]
    return directions[:, ::-1][:, :_PROJECTED]


def _size_readout(raw: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Least-squares weights from the features, and a constant, to the log size."""
    even = np.append(MIRROR_SIGNS > 0, True)
    design = np.column_stack([raw.reshape(sizes.size, -1)[:, even[:-1]], np.ones(sizes.size)])
    weights = np.zeros(len(even))
    weights[even] = np.linalg.solve(design.T @ design + 1e-6 * np.eye(even.sum()), design.T @ sizes.ravel())
    return weights


def _frame_scales() -> np.ndarray:
    scales = np.empty(FRAME_SIZE)
    scales[POSE] = np.repeat([_LEVERS[name.split("_")[-1]] for name in JOINTS[:N_ROTATING]], 3)
    scales[POSE_RATE] = 0.09 * scales[POSE]
    scales[[SPEED_LEFT, SPEED_FRONT]], scales[CLEARANCE] = 0.4, 3.0
    scales[TURN_RATE] = 0.4  # In a turn on the spot, only momentum says which way the person is going round.
    return scales


def _central_rows(frames: np.ndarray, count: int) -> np.ndarray:
    """The frames nearest to the middles of `count` clusters: half of them, and then their mirror images."""
    labels = mirrored_clusters(frames, count)
    order = np.argsort(np.linalg.norm(frames - cell_means(labels, frames)[labels], axis=1))
    rows = order[np.unique(labels[order], return_index=True)[1]][::2]
    return np.append(rows, (rows + len(frames) // 2) % len(frames))


def _noise(
    features: np.ndarray, expected: np.ndarray, cells: np.ndarray, earlier: np.ndarray, same_body: np.ndarray
) -> np.ndarray:
    covariances = []
    for view in range(N_VIEWS):
        now, before = features[:, same_body, view], features[:, earlier[same_body], view]
        residuals = np.concatenate([now, now - before], axis=-1) - expected[cells[same_body], view]
        residuals = residuals.reshape(-1, residuals.shape[-1])
        # A short take gives few bodies, so lean on the unit covariance that the projection made.
        doubt = 20 * residuals.shape[1]
        covariances.append(
            (residuals.T @ residuals + doubt * np.eye(residuals.shape[1])) / (len(residuals) + doubt)
        )
    return np.array(covariances)
