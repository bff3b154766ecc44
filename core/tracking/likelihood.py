"""How well each state, seen from each view, explains a frame: the terms of Eq. 4.18.

Successive frames repeat each other's errors and real masks have gross ones, so both shape and travel are
scored by a tempered Student-t, (1 + distance^2 / width)^-power. Whole powers need no exp or log.
"""

import numpy as np

from core.body.kinematics import turn_about_y
from core.jit import reordered
from core.tracking.evidence import Evidence
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, MotionModel, expected_features

_SHAPE_WIDTH, _SHAPE_POWER = 30.0, 8
_TRAVEL_WIDTH, _TRAVEL_POWER = 8.0, 3
_TRAVEL_FLOOR = 0.005  # For a camera that pans, or a treadmill.


class Likelihood:
    def __init__(self, model: MotionModel) -> None:
        size = model.projection.shape[1]
        factors = np.linalg.cholesky(model.noise)
        # Triangular whitening makes the second half the change given the features, so it can be left off.
        whiten = np.linalg.inv(factors).astype(np.float32)
        self._whiten = whiten
        expected = expected_features(model.spaces[0].appearance, model.states)
        self._shapes = np.empty_like(expected)
        np.matmul(expected.transpose(1, 0, 2), whiten.mT, out=self._shapes.transpose(1, 0, 2))

        travel = np.insert(model.states.travel, 1, 0, axis=1)[:, None]
        travel = turn_about_y(travel, VIEW_STEP * np.arange(N_VIEWS))[..., [0, 2]]
        self._travel = np.ascontiguousarray(travel.mT, dtype=np.float32)
        # Views with less noise have taller densities. One row for each number of parts that are known.
        log_sds = np.log(np.diagonal(factors, axis1=1, axis2=2))
        volumes = np.array([log_sds[:, : parts * size].sum(axis=1) for parts in range(3)])
        self._volumes = volumes - volumes.min(axis=1, keepdims=True)

    def __call__(self, evidence: Evidence, states: np.ndarray) -> tuple[np.ndarray, float]:
        """Likelihoods (W, N_VIEWS) of pairs of states (W,), and the least squared distance per axis."""
        return _likelihoods(
            evidence.shape[: evidence.parts * len(evidence.shape) // 2],
            evidence.novelty,
            evidence.rooted,
            evidence.travel,
            states,
            self._whiten,
            self._shapes,
            self._travel,
            self._volumes[evidence.parts],
        )


@reordered
def _likelihoods(
    shape: np.ndarray,
    novelty: float,
    rooted: bool,
    travel: tuple,
    states: np.ndarray,
    whiten: np.ndarray,
    shapes: np.ndarray,
    travels: np.ndarray,
    volumes: np.ndarray,
) -> tuple:
    f, axes = np.float32, len(shape)
    seen = np.empty((N_VIEWS, axes), dtype=np.float32)
    for view in range(N_VIEWS):
        for axis in range(axes):
            white = f(0)
            for column in range(axes):
                white += whiten[view, axis, column] * shape[column]
            seen[view, axis] = white
    # A wider t is a flatter one. `usual` is its denominator for a typical match, and keeps results near one.
    usual = f((_SHAPE_WIDTH + axes) / novelty)
    width, heights = usual - f(axes), np.empty(N_VIEWS, dtype=np.float32)
    for view in range(N_VIEWS):
        volume = (volumes[view] + volumes[REFLECTED_VIEWS[view] if rooted else view]) / 2
        heights[view] = np.exp(-2 * _SHAPE_POWER / usual * volume)
    sideways, nearer = f(travel[0]), f(travel[1])
    sideways_weight, nearer_weight = f(travel[2] / _TRAVEL_WIDTH), f(travel[3] / _TRAVEL_WIDTH)

    out, distances = (
        np.empty((len(states), N_VIEWS), dtype=np.float32),
        np.empty((2, N_VIEWS), dtype=np.float32),
    )
    least = np.full(N_VIEWS, np.inf, dtype=np.float32)
    for pair in range(0, len(states), 2):
        for twin in range(2):
            state = states[pair + twin]
            for view in range(len(volumes)):
                distance = f(0)
                for axis in range(axes):
                    gap = shapes[state, view, axis] - seen[view, axis]
                    distance += gap * gap
                distances[twin, view] = distance
        for view in range(N_VIEWS if rooted else 0):
            shared = (distances[0, view] + distances[1, REFLECTED_VIEWS[view]]) / 2
            distances[0, view] = distances[1, REFLECTED_VIEWS[view]] = shared
        for twin in range(2):
            state, row = states[pair + twin], out[pair + twin]
            for view in range(len(volumes)):
                across, along = travels[state, 0, view] - sideways, travels[state, 1, view] - nearer
                going = f(1) / (f(1) + sideways_weight * across * across + nearer_weight * along * along)
                looking = max(
                    usual / (width + distances[twin, view]), f(0.02)
                )  # Nothing at all is ruled out.
                row[view] = heights[view] * looking**_SHAPE_POWER * (going**_TRAVEL_POWER + f(_TRAVEL_FLOOR))
                least[view] = min(least[view], distances[twin, view])
    return out, least.min() / max(axes, 1)
