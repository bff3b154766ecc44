"""How well each state, seen from each view, explains a frame (the terms of Eq. 4.18)."""

import numpy as np

from core.jit import kernel
from core.tracking.evidence import Evidence
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel, expected_features

_KEPT = (20, 12)  # Axes of the features and of their change in which states differ enough to be compared.
_CHANGE_WEIGHT = 1.0
# Successive frames repeat each other's errors, so each counts for little: a tempered Student-t,
# (1 + distance^2 / _SHAPE_WIDTH)^-_SHAPE_POWER. Whole powers need no exp or log.
_SHAPE_WIDTH, _SHAPE_POWER = 30.0, 8
_TRAVEL_WIDTH, _TRAVEL_POWER = 8.0, 2
_TRAVEL_FLOOR = 0.05


class Likelihood:
    def __init__(self, model: MotionModel) -> None:
        size = model.projection.shape[1]
        # Triangular whitening makes the second half the change given the features, so it can be left off.
        factors = np.linalg.cholesky(model.noise)
        whiten = np.linalg.inv(factors)
        whiten[:, size:] *= np.sqrt(_CHANGE_WEIGHT)
        expected = expected_features(model.appearance, model.states).transpose(1, 0, 2)
        self._centres = expected.mean(axis=1).astype(np.float32)
        expected = expected - self._centres[:, None]
        for half in (slice(0, size), slice(size, None)):
            white = expected @ whiten[:, half].mT
            whiten[:, half] = np.linalg.eigh(white.mT @ white)[1][:, :, ::-1].mT @ whiten[:, half]
        self._kept = np.minimum(_KEPT, size)
        kept = np.r_[: self._kept[0], size : size + self._kept[1]]
        self.whiten = whiten[:, : self._kept[0], :size]
        self._whiten = np.ascontiguousarray(whiten, dtype=np.float32)

        angles = VIEW_STEP * np.arange(N_VIEWS)
        left, front = model.states.travel.T[:, :, None]
        travel = [left * np.cos(angles) + front * np.sin(angles), front * np.cos(angles) - left * np.sin(angles)]
        shapes = (expected @ whiten[:, kept].mT).transpose(1, 2, 0)
        self._expected = np.ascontiguousarray(np.concatenate([np.stack(travel, axis=1), shapes], axis=1), dtype=np.float32)
        # Views with less noise have taller densities, tempered as the distances are.
        log_sizes = np.log(np.diagonal(factors, axis1=1, axis2=2)).reshape(N_VIEWS, 2, size).sum(axis=2).cumsum(axis=1).T
        temper = 2 * _SHAPE_POWER / (_SHAPE_WIDTH + size * np.array([[1], [1 + _CHANGE_WEIGHT]]))
        heights = np.exp(-temper * (log_sizes - log_sizes.min(axis=1, keepdims=True)))
        self._heights = np.vstack([np.ones(N_VIEWS), heights]).astype(np.float32)

    def __call__(self, evidence: Evidence, wanted: np.ndarray) -> tuple[np.ndarray, float]:
        """Likelihoods (W, N_VIEWS) of the wanted states (W,), and the least squared distance per axis."""
        return _likelihoods(
            evidence.shape,
            evidence.parts,
            evidence.travel,
            wanted,
            self._centres,
            self._whiten,
            self._kept,
            self._expected,
            self._heights[evidence.parts],
            (_SHAPE_WIDTH, _SHAPE_POWER, _TRAVEL_WIDTH, _TRAVEL_POWER, _TRAVEL_FLOOR),
        )


@kernel
def _likelihoods(
    shape: np.ndarray,
    parts: int,
    travel: tuple,
    wanted: np.ndarray,
    centres: np.ndarray,
    whiten: np.ndarray,
    kept: np.ndarray,
    expected: np.ndarray,
    heights: np.ndarray,
    tune: tuple,
) -> tuple:
    shape_width, shape_power, travel_width, travel_power, travel_floor = tune
    size, one = len(shape) // 2, np.float32(1)
    seen, common = np.empty((kept.sum(), N_VIEWS), dtype=np.float32), np.zeros(N_VIEWS, dtype=np.float32)
    axes = 0
    for view in range(N_VIEWS):
        centred, axes = shape - centres[view], 0
        for row in range(parts * size):
            white = np.float32(0)
            for column in range(2 * size):
                white += whiten[view, row, column] * centred[column]
            if row % size < kept[row // size]:
                seen[axes, view] = white
                axes += 1
            else:
                common[view] += white * white

    sideways, nearer = np.float32(travel[0]), np.float32(travel[1])
    sideways_weight, nearer_weight = np.float32(travel[2] / travel_width), np.float32(travel[3] / travel_width)
    out, distances = np.empty((len(wanted), N_VIEWS), dtype=np.float32), np.empty(N_VIEWS, dtype=np.float32)
    least = np.full(N_VIEWS, np.inf, dtype=np.float32)
    width = np.float32(shape_width)
    # Any constant would do as the numerator. This one keeps the powers well inside float32.
    top = width + np.float32(parts * size) + common.min()
    for w in range(len(wanted)):
        state = wanted[w]
        for view in range(N_VIEWS):
            distances[view] = common[view]
        for axis in range(axes):
            for view in range(N_VIEWS):
                gap = expected[state, 2 + axis, view] - seen[axis, view]
                distances[view] += gap * gap
        for view in range(N_VIEWS):
            across, along = expected[state, 0, view] - sideways, expected[state, 1, view] - nearer
            going = one / (one + sideways_weight * across * across + nearer_weight * along * along)
            looking = top / (width + distances[view])
            out[w, view] = heights[view] * looking**shape_power * (going**travel_power + np.float32(travel_floor))
            least[view] = min(least[view], distances[view])
    return out, least.min() / max(parts * size, 1)
