"""Teaching the eye and the hand, on renders that are made as they are needed."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from calibration.examples import Examples, Repertoire
from calibration.joint_names import LIMBS
from calibration.layers import Layers
from calibration.shots import CUT, Shots
from calibration.synthesis import render
from core.body.kinematics import articulate, stand
from core.body.skeleton import INDEX, N_JOINTS, N_ROTATING, OFFSETS, PARENTS, POSE_SIZE, both
from core.jit import kernel
from core.tracking.network import (
    AMENDMENT_SIZE,
    ERRORS,
    GATES,
    HYPOTHESIS_SIZE,
    TURN,
    USUAL_ERROR,
    Network,
)
from core.vision.features import GRID_SIZE

_BATCH, _FRESH, _KEPT = 2048, 768, 250_000  # Examples: in a step, rendered for each step, and held for reuse.
_LEVELS = 85  # Grids are held as bytes.
_RATE = 0.02
_PERCEPT = 128
_SHOTS, _CUT_OFF_SHARE = 16_000, 0.25
_PAIRS = np.array([both(part) for limb in LIMBS for part in limb])
_OUTLINE_WEIGHT = 0.012  # Of the eye's own targets, beside metres of error in the hand's joints.
_TWIST_WEIGHT, _ERROR_WEIGHT = 0.15, 0.015


def train_network(repertoire: Repertoire, steps: int, progress: Callable[[float], None]) -> Network:
    rng = np.random.default_rng(0)
    shots = Shots.random(rng.random(_SHOTS) < _CUT_OFF_SHARE, rng)
    store = _lessons(repertoire, shots, 8 * _BATCH, rng)
    centre, spread, held = store[1].mean(axis=0), store[1].std(axis=0) + np.float32(0.02), len(store[0])
    store = [np.resize(array, (_KEPT, *array.shape[1:])) for array in store]
    eye = Layers((GRID_SIZE, 320, 256, _PERCEPT), rng)
    readout = Layers((_PERCEPT, len(centre)), rng, gain=0.3)
    hand = Layers((2 * _PERCEPT + HYPOTHESIS_SIZE, 256, 192, AMENDMENT_SIZE), rng, gain=0.7)
    for step in range(steps):
        if step % 8 == 0:
            rows = np.arange(held, held := held + 8 * _FRESH) % _KEPT
            for array, fresh in zip(store, _lessons(repertoire, shots, len(rows), rng), strict=True):
                array[rows] = fresh
            progress(step / steps)
        rows = rng.integers(min(held, _KEPT), size=_BATCH)
        grids, targets, hypotheses, truths, earlier = (array[rows] for array in store)
        rate = _RATE * min((step + 1) / 20, 1.0, 1.4 * (1.01 - step / steps))

        usual = eye.forward(earlier / np.float32(_LEVELS))
        percepts = eye.forward(grids / np.float32(_LEVELS))
        # In use, the earlier percept is a running mean, which holds more or less of the present one.
        share = np.clip(rng.uniform(-0.15, 1.1, (_BATCH, 1)), 0, 1).astype(np.float32)
        missed = readout.forward(percepts) - (targets - centre) / spread
        slope = readout.descend(_OUTLINE_WEIGHT * np.clip(missed, -1, 1), rate)
        given = np.hstack([percepts, share * (percepts - usual), hypotheses])
        by_given = hand.descend(hand_loss(hand.forward(given), hypotheses, truths)[1], rate)
        eye.descend(
            slope + by_given[:, :_PERCEPT] + share * by_given[:, _PERCEPT : 2 * _PERCEPT],
            rate,
            to_input=False,
        )
    return Network(tuple(eye.weights), tuple(hand.weights))


def _lessons(repertoire: Repertoire, shots: Shots, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Grids; the eye's targets; hypotheses; true poses, each with its view's error; earlier grids."""
    chosen = rng.integers(len(shots.setups), size=count)
    examples = repertoire.examples(count, shots.setups[chosen, CUT] != 0, rng)
    grids, _, placings, _ = render(examples.shown, examples.views, shots, chosen, rng, with_features=False)
    activities = np.eye(repertoire.activities.max() + 1)[examples.activities]
    harmonics = [wave(k * examples.guessed_views) for k in (1, 2) for wave in (np.cos, np.sin)]
    arrays = (
        [_outline_facts(examples), placings, activities],
        [examples.guesses, *harmonics],
        [examples.shown + shots.postures[chosen], examples.views - examples.guessed_views],
    )
    earlier = render(examples.earlier, examples.earlier_views, shots, chosen, rng, with_features=False).grids
    grids, earlier = (np.minimum(_LEVELS * cells + 0.5, 255).astype(np.uint8) for cells in (grids, earlier))
    return [grids, *(np.column_stack(columns).astype(np.float32) for columns in arrays), earlier]


def _outline_facts(examples: Examples) -> np.ndarray:
    """What a silhouette shows of a pose: little of it changes with front for back, or left for right."""
    joints = stand(examples.known, examples.views)[0]
    heights, joints = joints[:, :1, 1], joints - joints[:, :1]
    left, right = joints[:, _PAIRS[:, 0]], joints[:, _PAIRS[:, 1]]
    middle, apart = left + right, left - right
    sided = apart * np.tanh(8 * apart[..., :1])
    facts = [heights, middle[..., 0], middle[..., 1], np.abs(middle[..., 2]), sided[..., 0], sided[..., 1]]
    facts += [np.abs(apart[..., 1]), np.abs(apart[..., 2]), joints[:, INDEX["head"], :2]]
    facts += [apart[:, [2, 4, 5], 2] * np.sign(apart[:, :1, 0] * apart[:, :1, 2]), sided[:, [2, 4, 5], 2]]
    facts += [wave(k * examples.views) for k in (1, 2, 3) for wave in (np.cos, np.sin)]
    return np.column_stack(facts)


def hand_loss(out: np.ndarray, hypotheses: np.ndarray, truths: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed distance of the joints from the truth, and the gradient by the hand's output.

    The gradient has two more terms. One holds the twist of straight limbs, which no joint shows. The other
    draws each expected error to the mean of the real ones.
    """
    guesses, gates = hypotheses[:, :POSE_SIZE], expit(out[:, GATES:ERRORS]).repeat(3, axis=1)
    poses = guesses + gates * (out[:, :POSE_SIZE] - guesses)
    distances, by_pose = _joint_distances(
        np.column_stack([poses, out[:, TURN]]).astype(float), truths.astype(float)
    )
    by_pose[:, :POSE_SIZE] += _TWIST_WEIGHT * np.clip(poses - truths[:, :POSE_SIZE], -0.3, 0.3)
    slope = np.empty_like(out)
    slope[:, :POSE_SIZE], slope[:, TURN] = gates * by_pose[:, :-1], by_pose[:, -1]
    by_gates = slope[:, :POSE_SIZE] * (1 - gates) * (out[:, :POSE_SIZE] - guesses)
    slope[:, GATES:ERRORS] = by_gates.reshape(len(out), N_ROTATING, 3).sum(axis=2)
    surprise = (distances + 1e-3) / USUAL_ERROR * np.exp(-np.clip(out[:, ERRORS:], -5, 5))
    slope[:, ERRORS:] = _ERROR_WEIGHT * np.maximum(1 - surprise, -5)
    return float(distances.sum()), slope


@kernel
def _joint_distances(poses: np.ndarray, truths: np.ndarray) -> tuple:
    """For poses that end in a heading: the distances (T, J), and the gradient of their sum, by torques."""
    distances, gradient = np.empty((len(poses), N_JOINTS)), np.empty_like(poses)
    for t in range(len(poses)):
        joints, _, axes = articulate(poses[t], poses[t, -1], OFFSETS)
        forces, torques = joints - articulate(truths[t], truths[t, -1], OFFSETS)[0], np.zeros((N_JOINTS, 3))
        for j in range(N_JOINTS):
            distances[t, j] = np.sqrt(forces[j, 0] ** 2 + forces[j, 1] ** 2 + forces[j, 2] ** 2)
            for i in range(3):
                forces[j, i] /= distances[t, j] + 1e-9
        for j in range(N_JOINTS - 1, 0, -1):
            parent = PARENTS[j]
            for i in range(3):
                a, b = (i + 1) % 3, (i + 2) % 3
                lever_a, lever_b = joints[j, a] - joints[parent, a], joints[j, b] - joints[parent, b]
                torques[parent, i] += torques[j, i] + lever_a * forces[j, b] - lever_b * forces[j, a]
                forces[parent, i] += forces[j, i]
        for j in range(N_ROTATING):
            for k in range(3):
                gradient[t, 3 * j + k] = (
                    axes[j, 0, k] * torques[j, 0]
                    + axes[j, 1, k] * torques[j, 1]
                    + axes[j, 2, k] * torques[j, 2]
                )
        gradient[t, -1] = torques[0, 1]
    return distances, gradient
