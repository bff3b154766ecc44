"""The winning mode of a belief. A mean over all of it would blend left with right and front with back."""

from dataclasses import dataclass, replace

import numpy as np

from core.body.kinematics import stand
from core.body.motion import POSE
from core.body.skeleton import both
from core.jit import inline, internal, kernel
from core.lanes import Lanes, load, most, plus_product, shuffled, spread, store, summed
from core.tracking.motion_model import COSINES, N_VIEWS, SINES, MotionModel

N_PARTICLES = 8
_MOST_CELLS = 400
_LANDMARKS = [*both("shoulder"), *both("wrist"), *both("knee"), *both("ankle")]
_SIZE = 3 * len(_LANDMARKS)
# A turn about Y leaves each y, and mixes x with z.
_UPRIGHT, _MIXED = (np.tile(np.array(axes, np.float32), len(_LANDMARKS)) for axes in ((0, 1, 0), (1, 0, -1)))
_PARTNERS = tuple(i + 2 - 2 * (i % 3) for i in range(_SIZE))
_WIDTH = 0.17  # Metres, root mean square over the landmarks, within which poses are one hypothesis.
_MOST_RIVALS, _LEAST_RIVAL = 2, 0.05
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
        self._activities = model.states.activities.astype(np.int64), int(model.states.activities.max()) + 1
        joints = stand(model.state_frames[:, POSE])[0]
        landmarks = (joints[:, _LANDMARKS] - joints[:, :1]) / (_WIDTH * np.sqrt(len(_LANDMARKS)))
        self._landmarks = np.ascontiguousarray(landmarks.reshape(len(joints), -1), dtype=np.float32)

    def __call__(self, states: np.ndarray, belief: np.ndarray, last: Mode | None) -> Mode:
        previous = self._landmarks[0] if last is None else last.landmarks
        loyalty = 0.0 if last is None else _LOYALTY
        chosen, weights, views, share, centre = _find_mode(states, belief, self._landmarks, previous, loyalty)
        return Mode(chosen, weights, views, share, centre, _likeliest(states, belief, *self._activities))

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
def _turned(table: np.ndarray, state: int, view: int) -> Lanes:
    landmarks, upright = load(table, (state, 0), _SIZE), load(_UPRIGHT, 0, _SIZE)
    kept = upright + (1 - upright) * COSINES[view]
    return kept * landmarks + SINES[view] * load(_MIXED, 0, _SIZE) * shuffled(landmarks, _PARTNERS)


@inline
def _closeness(landmarks: Lanes, centre: Lanes) -> float:
    return 1 / (1 + float(summed((landmarks - centre) * (landmarks - centre))) ** 3)


@kernel
def _likeliest(states: np.ndarray, belief: np.ndarray, activities: np.ndarray, count: int) -> int:
    masses = np.zeros(count)
    for w, state in enumerate(states):
        masses[activities[state]] += summed(load(belief, (w, 0), N_VIEWS))
    return _largest(masses)


@kernel
def _remove_mode(states: np.ndarray, belief: np.ndarray, table: np.ndarray, centre: np.ndarray) -> None:
    for w, state in enumerate(states):
        for view in range(N_VIEWS):
            if belief[w, view] > 1e-7:
                belief[w, view] *= _closeness(_turned(table, state, view), load(centre, 0, _SIZE)) < 0.2


@inline
def _largest(values: np.ndarray) -> int:
    best = 0
    for i in range(len(values)):
        best = i if values[i] > values[best] else best
    return best


@internal
def _climb(landmarks: np.ndarray, masses: np.ndarray, centre: Lanes) -> tuple:
    """Mean shift. Returns the peak, the part of each cell's mass that belongs to it, and their sum."""
    weights = np.empty(len(masses))
    for _ in range(3):
        pulled, total = spread(np.float32(0), _SIZE), 1e-30
        for cell in range(len(masses)):
            own = load(landmarks, (cell, 0), _SIZE)
            weights[cell] = masses[cell] * _closeness(own, centre)
            pulled, total = plus_product(pulled, weights[cell], own), total + weights[cell]
        centre = pulled / total
    return centre, weights, total


@internal
def _heavy_cells(belief: np.ndarray) -> np.ndarray:
    peaks, cells = np.empty(len(belief), np.float32), np.empty(_MOST_CELLS + N_VIEWS, dtype=np.int64)
    for w in range(len(belief)):
        peaks[w] = most(load(belief, (w, 0), N_VIEWS))
    best = _largest(peaks)
    threshold = peaks[best] * np.float32(0.01)
    while True:
        count = 0
        for w in range(len(belief)):
            for view in range(N_VIEWS if peaks[w] > threshold and count <= _MOST_CELLS else 0):
                cells[count] = w * N_VIEWS + view
                count += belief[w, view] > threshold
        if count == 0:  # More equal cells than there is room for.
            cells[0], count = best * N_VIEWS + _largest(belief[best]), 1
        if count <= _MOST_CELLS:
            return cells[:count]
        threshold = min(threshold * np.float32(2.5), (threshold + peaks[best]) * np.float32(0.55))


@internal
def _best_peak(landmarks: np.ndarray, masses: np.ndarray, previous: Lanes, loyalty: float) -> tuple:
    """As `_climb`: from the previous peak, and then from the heaviest cells that no peak has claimed."""
    best = found = _climb(landmarks, masses, previous)
    score, unclaimed = loyalty * best[2], masses.copy()
    for attempt in range(3):
        left = 0.0
        for cell in range(len(masses)):
            unclaimed[cell] = max(unclaimed[cell] - found[1][cell] * (attempt > 0 or loyalty > 0), 0)
            left += unclaimed[cell]
        if left <= score:
            break
        found = _climb(landmarks, masses, load(landmarks, (_largest(unclaimed), 0), _SIZE))
        if found[2] > score:
            best, score = found, found[2]
    return best


@kernel
def _find_mode(
    states: np.ndarray, belief: np.ndarray, table: np.ndarray, previous: np.ndarray, loyalty: float
) -> tuple:
    cells, total = _heavy_cells(belief), 0.0
    masses, landmarks = np.empty(len(cells)), np.empty((len(cells), _SIZE), dtype=np.float32)
    for c, cell in enumerate(cells):
        masses[c] = belief[cell // N_VIEWS, cell % N_VIEWS]
        total += masses[c]
        store(landmarks, (c, 0), _turned(table, states[cell // N_VIEWS], cell % N_VIEWS))
    for c in range(len(cells)):
        masses[c] /= total
    peak, weights, share = _best_peak(landmarks, masses, load(previous, 0, _SIZE), loyalty)
    centre = np.empty(_SIZE, np.float32)
    store(centre, 0, peak)

    # For each state among the cells, which come in order: its weight, and its views as a vector.
    owners, sums, last = np.empty(len(cells), np.int64), np.zeros((3, len(cells))), -1
    for c, cell in enumerate(cells):
        last += c == 0 or cell // N_VIEWS != cells[c - 1] // N_VIEWS
        owners[last] = states[cell // N_VIEWS]
        sums[0, last] += weights[c]
        sums[1, last] += weights[c] * SINES[cell % N_VIEWS]
        sums[2, last] += weights[c] * COSINES[cell % N_VIEWS]
    left, count = sums[0, : last + 1], 0
    chosen, shares, views = np.empty(N_PARTICLES, np.int64), np.empty(N_PARTICLES), np.empty(N_PARTICLES)
    while count < N_PARTICLES and left[_largest(left)] > 0:
        best = _largest(left)
        chosen[count], shares[count], left[best] = owners[best], left[best], 0
        views[count] = np.arctan2(sums[1, best], sums[2, best])
        count += 1
    # Less the first weight that was left out, so that a particle enters and leaves without a jolt.
    threshold, total = 0.99 * left[_largest(left)], 0.0
    for p in range(count):
        total += shares[p] - threshold
    for p in range(count):
        shares[p] = (shares[p] - threshold) / total
    return chosen[:count], shares[:count], views[:count], share, centre
