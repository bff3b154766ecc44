"""One chain through several latent spaces."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from calibration.gestures import LEFT_ARM, RIGHT_ARM
from calibration.spaces import FRAME_SCALES
from core.body.skeleton import POSE_SIZE
from core.tracking.motion_model import MotionModel, States

_AWAY_START, _AWAY_STEP = 0.25, 0.93  # What a later space keeps of its prior, and of each step's chance.
_LINKS = 4
_CHANCE = 0.01  # In a step, of crossing to the same motion in another space.
_REACH = 0.5  # The distance between scaled frames at which that has fallen to a third.
_ARMS = np.concatenate([LEFT_ARM, RIGHT_ARM])
_ARM_WEIGHT = 0.5


def joined(chains: Sequence[States]) -> States:
    """Side by side, with priors in proportion to their sizes."""
    width, start, spaces = max(chain.successors.shape[1] for chain in chains), 0, 0
    parts: list[States] = []
    for chain in chains:
        padding = ((0, 0), (0, width - chain.successors.shape[1]))
        parts.append(
            replace(
                chain,
                spaces=chain.spaces + spaces,
                prior=chain.prior * len(chain.prior),
                successors=np.pad(chain.successors, padding, mode="edge") + start,
                chances=np.pad(chain.chances, padding),
            )
        )
        start, spaces = start + len(chain.prior), parts[-1].spaces[-1] + 1
    states = States(
        *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(States))
    )
    return replace(states, prior=states.prior / states.prior.sum())


def linked(model: MotionModel, first_new: int) -> MotionModel:
    """With links between alike states of different spaces, of which one at least is `first_new` or later."""
    states = model.states
    if len(model.spaces) == 1:
        return model
    scales = FRAME_SCALES.copy()
    scales[np.append(_ARMS, POSE_SIZE + _ARMS)] *= _ARM_WEIGHT
    points = (model.state_frames * scales / _REACH).astype(np.float32)
    norms, targets, crossings = (points**2).sum(axis=1), [], []
    for space in range(len(model.spaces)):
        own = states.spaces == space
        others = np.flatnonzero(~own & (np.maximum(states.spaces, space) >= first_new))
        distances = norms[own, None] + norms[others] - 2 * points[own] @ points[others].T
        nearest = np.argpartition(distances, _LINKS, axis=1)[:, :_LINKS]
        targets.append(others[nearest])
        crossings.append(_CHANCE / _LINKS / (1 + np.take_along_axis(distances, nearest, axis=1) / 2) ** 3)
    successors, chances = (
        np.hstack([states.successors, np.vstack(targets)], dtype=np.int32),
        np.hstack([states.chances, np.vstack(crossings)], dtype=np.float32),
    )
    # A twin's links are the twins of its own, whichever way rounding broke the ties.
    successors[1::2], chances[1::2] = successors[::2] ^ 1, chances[::2]
    chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1)
    away = states.spaces >= max(first_new, 1)  # The first space is taken to be the most usual.
    chances[away] *= _AWAY_STEP
    prior = states.prior * np.where(away, _AWAY_START, 1)
    return replace(
        model, states=replace(states, successors=successors, chances=chances, prior=prior / prior.sum())
    )
