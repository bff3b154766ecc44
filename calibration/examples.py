"""Examples for the networks: poses of the takes, varied as real people vary them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calibration.gestures import LEFT_ARM, RIGHT_ARM, on_the_right, random_gestures
from calibration.states import frames_away
from core.body.motion import RATE, Motion
from core.body.skeleton import POSE_SIZE, both, mirror_pose, pose_of

_ARMS = np.isin(np.arange(POSE_SIZE), [LEFT_ARM, RIGHT_ARM])
_KNEES = 3 * np.array(both("knee"))
_SWINGING = 3 * np.array([*both("hip"), *both("knee")])
_LEANING = pose_of(pelvis=(1, 0, 0), left_hip=(-1, 0, 0), right_hip=(-1, 0, 0))
_SWAYING = pose_of(spine=(0, 0, 1))
_STANCE = pose_of(left_hip=(0, 0, 1), right_hip=(0, 0, -1), left_ankle=(0, 0, -1), right_ankle=(0, 0, 1))
_LEFT_WOBBLE = pose_of(
    pelvis=(0.015, 0.02, 0.012),
    spine=(0.025, 0.025, 0.025),
    thorax=(0, 0.02, 0.015),
    neck=(0.05, 0, 0.03),
    left_shoulder=(0.1, 0.08, 0.07),
    left_elbow=(0, 0.15, 0),
    left_hip=(0.04, 0.07, 0.02),
    left_knee=(0.05, 0, 0),
    left_ankle=(0.08, 0.1, 0),
)
_WOBBLE = _LEFT_WOBBLE + np.abs(mirror_pose(_LEFT_WOBBLE))  # Radians by which any frame may be off.
_TRAVELLING = 0.3  # Metres a second.


class Examples(NamedTuple):
    """What is drawn, and from where; what the belief should take it for; what the hand is told instead;
    and what the same person did a while before.
    """

    shown: np.ndarray
    views: np.ndarray
    known: np.ndarray
    activities: np.ndarray
    guesses: np.ndarray
    guessed_views: np.ndarray
    earlier: np.ndarray
    earlier_views: np.ndarray


class Repertoire:
    """All frames of some motions, with their activities (N,) as indices.

    Where `gesturing` (N,), the arms are the activity. Elsewhere the belief must look past whatever they do.
    """

    def __init__(
        self, motions: Sequence[Motion], activities: np.ndarray, gesturing: np.ndarray, standing: np.ndarray
    ) -> None:
        self.poses = np.vstack([motion.poses for motion in motions])
        self.activities, self.gesturing, self.standing = activities, gesturing, standing
        speeds = [np.linalg.norm(np.gradient(motion.path, axis=0), axis=1) for motion in motions]
        self.travelling = np.concatenate([np.full(len(s), RATE * s.mean() > _TRAVELLING) for s in speeds])
        lengths = [len(motion) for motion in motions]
        self._neighbours = np.array([frames_away(lengths, shift) for shift in (-2, -1, -1, 0, 0, 1, 1, 2)])
        weights = np.bincount(activities)[activities] ** -0.5
        self._cumulative = np.cumsum(weights / weights.sum())

    def rows(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.minimum(np.searchsorted(self._cumulative, rng.random(count)), len(self.poses) - 1)

    def with_other_arms(self, poses: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """By the given chances (T,), one arm or both do something else."""
        poses, rows = poses.copy(), np.flatnonzero(rng.random(len(poses)) < chances)
        left, right = gestures = random_gestures(2 * len(rows), rng).reshape(2, len(rows), 6)
        recorded = rng.random((2, len(rows))) < 0.25
        gestures[recorded] = self.poses[self.rows(recorded.sum(), rng)][:, LEFT_ARM]
        kinds = rng.choice(4, len(rows), p=(0.2, 0.2, 0.5, 0.1))  # Left, right, both alike, both unlike.
        right[kinds == 2] = left[kinds == 2]
        poses[np.ix_(rows[kinds != 1], LEFT_ARM)] = left[kinds != 1]
        poses[np.ix_(rows[kinds != 0], RIGHT_ARM)] = on_the_right(right[kinds != 0])
        return poses

    def varied(
        self, rows: np.ndarray, swaps: np.ndarray, spread: float, rng: np.random.Generator
    ) -> np.ndarray:
        """These frames as other people might do them, with other arms by the chances `swaps`."""

        def normal(columns: int = 1) -> np.ndarray:
            return spread * rng.normal(size=(len(rows), columns))

        poses, freedom = self.poses[rows], np.where(self.travelling[rows], 0.6, 1.0)[:, None]
        crouch = np.clip(poses[:, _KNEES].min(axis=1, keepdims=True), 0, 1.5)
        poses += np.where(_ARMS, 0.15 * normal(), 0.12 * normal()) * (poses - self.standing)
        poses += (0.04 + 0.13 * crouch) * normal() * _LEANING
        poses += freedom**2 * (0.035 + 0.05 * crouch) * normal() * _STANCE
        poses += (rng.random((len(rows), 1)) < 0.1) * 0.15 * normal() * _SWAYING
        # Strides differ in how far each joint swings, and not always alike on both sides.
        swings = 0.12 * (normal(2).repeat(2, axis=1) + 0.5 * normal(4))
        poses[:, _SWINGING] += swings * (poses - self.standing)[:, _SWINGING]
        stiff = rng.random((len(rows), 2)) < 0.03
        poses[:, _KNEES] *= np.where(stiff, rng.random(stiff.shape), 1)
        wobble = 1.3 * freedom * rng.random((len(rows), 1)) * _WOBBLE * normal(POSE_SIZE)
        return self.with_other_arms(poses, swaps, rng) + wobble

    def examples(self, count: int, cut_off: np.ndarray, rng: np.random.Generator) -> Examples:
        def sometimes(chance: float | np.ndarray) -> np.ndarray:
            return (rng.random(count) < chance)[:, None]

        def normal(columns: int = 1) -> np.ndarray:
            return rng.normal(size=(count, columns))

        rows = self.rows(count, rng)
        known, travelling = self.poses[rows], self.travelling[rows]
        shown = self.varied(rows, np.where(travelling, 0.12, 0.55), 1.0, rng)
        gesturing = _ARMS & self.gesturing[rows, None]
        guesses = self.poses[self._neighbours[rng.integers(len(self._neighbours), size=count), rows]]
        guesses = np.where(gesturing & sometimes(0.4), shown + 2 * _WOBBLE * normal(POSE_SIZE), guesses)
        mistaken = sometimes(np.where(cut_off, 0.5, np.where(travelling, 0.08, 0.3)))
        guesses = np.where(mistaken, self.poses[self.rows(count, rng)], guesses)
        guesses = self.with_other_arms(guesses, np.where(travelling, 0.03, 0.15), rng)
        guesses += 0.7 * _WOBBLE * normal(POSE_SIZE)

        facing = ~travelling & (rng.random(count) < 0.5)
        views = np.where(facing, rng.normal(0, 0.6, count), rng.uniform(-np.pi, np.pi, count))
        guessed_views = views + np.where(travelling, 0.12, 0.22) * rng.standard_t(4, count)
        nearby = np.clip(rows + rng.integers(-40, 40, count), 0, len(self.poses) - 1)
        earlier = np.where(sometimes(np.where(travelling, 0.2, 0.7)), self.standing, self.poses[nearby])
        earlier += _WOBBLE * normal(POSE_SIZE) / 2
        earlier_views = views + np.where(sometimes(0.15)[:, 0], 1.5, 0.1) * rng.normal(size=count)
        known = np.where(gesturing, shown, known)
        return Examples(
            shown, views, known, self.activities[rows], guesses, guessed_views, earlier, earlier_views
        )
