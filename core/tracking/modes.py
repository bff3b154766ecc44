"""The winning mode of a belief. A mean over all of it would blend left with right and front with back."""

from dataclasses import dataclass, replace

import numpy as np

from core.body.kinematics import stand
from core.body.motion import POSE
from core.body.skeleton import both
from core.jit import inline, kernel
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel

N_PARTICLES = 8
_MOST_CELLS = 400
_LANDMARKS = [*both("shoulder"), *both("wrist"), *both("knee"), *both("ankle")]
_ONES = np.ones(N_VIEWS, dtype=np.float32)  # A product with these is ten times as fast as a sum.
_WIDTH = 0.17  # Metres, root mean square over the landmarks, within which poses are one hypothesis.
_MOST_RIVALS, _LEAST_RIVAL = 2, 0.05
_COSINES, _SINES = (wave(VIEW_STEP * np.arange(N_VIEWS)).astype(np.float32) for wave in (np.cos, np.sin))
_LOYALTY = 1.3  # A rival must be this many times as likely to take over.


@dataclass(frozen=True, eq=False)
class Mode:
    """Its P heaviest states, with their weights and views in radians; its share of the belief.

    landmarks (L,) locate it among poses, and `activity` is the one with most of the whole belief.
    """

    states: np.ndarray
    weights: np.ndarray
    views: np.ndarray
    share: float
    landmarks: np.ndarray
    activity: int


class ModeFinder:
    def __init__(self, model: MotionModel) -> None:
        self._activities = model.states.activities
        joints = stand(model.state_frames[:, POSE])[0]
        landmarks = (joints[:, _LANDMARKS] - joints[:, :1]) / (_WIDTH * np.sqrt(len(_LANDMARKS)))
        self._landmarks = np.ascontiguousarray(landmarks.reshape(len(joints), -1), dtype=np.float32)

    def __call__(self, states: np.ndarray, belief: np.ndarray, last: Mode | None) -> Mode:
        previous = self._landmarks[0] if last is None else last.landmarks
        loyalty = 0.0 if last is None else _LOYALTY
        chosen, weights, views, share, landmarks = _find_mode(
            states, belief, self._landmarks, previous, loyalty
        )
        activity = int(np.bincount(self._activities[states], belief @ _ONES).argmax())
        return Mode(chosen, weights, views, share, landmarks, activity)

    def rivals(self, states: np.ndarray, belief: np.ndarray, winner: Mode) -> list[Mode]:
        """The next modes that hold a share of the belief worth showing."""
        modes, rest = [winner], belief / belief.sum()
        while len(modes) <= _MOST_RIVALS:
            _remove_mode(states, rest, self._landmarks, modes[-1].landmarks)
            if (remaining := float(rest.sum())) < _LEAST_RIVAL:
                break
            mode = self(states, rest, None)
            modes.append(replace(mode, share=mode.share * remaining))
        return [mode for mode in modes[1:] if mode.share >= _LEAST_RIVAL]


@inline
def _turned(landmarks: np.ndarray, view: int, out: np.ndarray) -> None:
    for x in range(0, len(out), 3):
        out[x] = _COSINES[view] * landmarks[x] + _SINES[view] * landmarks[x + 2]
        out[x + 1] = landmarks[x + 1]
        out[x + 2] = _COSINES[view] * landmarks[x + 2] - _SINES[view] * landmarks[x]


@inline
def _closeness(landmarks: np.ndarray, cell: int, centre: np.ndarray) -> float:
    distance = np.float32(0)
    for i in range(len(centre)):
        distance += (landmarks[cell, i] - centre[i]) ** 2
    return 1 / (1 + float(distance) ** 3)


@kernel
def _remove_mode(states: np.ndarray, belief: np.ndarray, table: np.ndarray, centre: np.ndarray) -> None:
    landmarks = np.empty((1, len(centre)), dtype=np.float32)
    for w, state in enumerate(states):
        for view in range(N_VIEWS):
            if belief[w, view] > 1e-7:
                _turned(table[state], view, landmarks[0])
                belief[w, view] *= _closeness(landmarks, 0, centre) < 0.2


@kernel
def _climb(landmarks: np.ndarray, masses: np.ndarray, start: np.ndarray) -> tuple:
    """Mean shift. Returns the peak, and the part of each cell's mass that belongs to it."""
    centre, weights = start.copy(), np.empty(len(masses))
    for _ in range(3):
        pulled, total = np.zeros_like(centre), 1e-30
        for cell in range(len(masses)):
            weights[cell] = masses[cell] * _closeness(landmarks, cell, centre)
            total += weights[cell]
            for i in range(len(centre)):
                pulled[i] += np.float32(weights[cell]) * landmarks[cell, i]
        centre = pulled / np.float32(total)
    return centre, weights


@kernel
def _heavy_cells(belief: np.ndarray) -> np.ndarray:
    flat, cells = belief.reshape(-1), np.empty(_MOST_CELLS, dtype=np.int64)
    best = flat.argmax()
    threshold = flat[best] * np.float32(0.01)
    while True:
        count = 0
        for cell in range(len(flat)):
            if flat[cell] > threshold:
                if count < _MOST_CELLS:
                    cells[count] = cell
                count += 1
        if count == 0:  # More equal cells than there is room for.
            return np.full(1, best)
        if count <= _MOST_CELLS:
            return cells[:count]
        threshold = min(threshold * np.float32(2.5), (threshold + flat[best]) * np.float32(0.55))


@kernel
def _find_mode(
    states: np.ndarray, belief: np.ndarray, table: np.ndarray, previous: np.ndarray, loyalty: float
) -> tuple:
    cells = _heavy_cells(belief)
    masses, landmarks = np.empty(len(cells)), np.empty((len(cells), len(previous)), dtype=np.float32)
    for c, cell in enumerate(cells):
        masses[c] = belief[cell // N_VIEWS, cell % N_VIEWS]
        _turned(table[states[cell // N_VIEWS]], cell % N_VIEWS, landmarks[c])
    masses /= masses.sum()

    centre, weights = _climb(landmarks, masses, previous)
    score, unclaimed = loyalty * weights.sum(), masses - weights * (loyalty > 0)
    for _ in range(3):
        if unclaimed.sum() <= score:
            break
        peak, claimed = _climb(landmarks, masses, landmarks[unclaimed.argmax()])
        unclaimed = np.maximum(unclaimed - claimed, 0)
        if claimed.sum() > score:
            centre, weights, score = peak, claimed, claimed.sum()

    sums = np.zeros((3, len(states)))  # For each state: its weight, and its views as a vector.
    for c, cell in enumerate(cells):
        sums[0, cell // N_VIEWS] += weights[c]
        sums[1, cell // N_VIEWS] += weights[c] * _SINES[cell % N_VIEWS]
        sums[2, cell // N_VIEWS] += weights[c] * _COSINES[cell % N_VIEWS]
    chosen, shares, views = (
        np.empty(N_PARTICLES, dtype=np.int64),
        np.empty(N_PARTICLES),
        np.empty(N_PARTICLES),
    )
    count = 0
    while count < N_PARTICLES:
        best = sums[0].argmax()
        if sums[0, best] <= 0:
            break
        chosen[count], shares[count] = states[best], sums[0, best]
        views[count] = np.arctan2(sums[1, best], sums[2, best])
        sums[0, best] = 0
        count += 1
    # Less the first weight that was left out, so that a particle enters and leaves without a jolt.
    shares = shares[:count] - 0.99 * sums[0].max()
    return chosen[:count], shares / shares.sum(), views[:count], weights.sum(), centre
