"""How well each state, seen from each view, explains a frame: the terms of Eq. 4.18.

Successive frames repeat each other's errors and real masks have gross ones, so both shape and travel are
scored by a tempered Student-t, (1 + distance^2 / width)^-power. Whole powers need no exp or log.
"""

import numpy as np

from core.body.kinematics import turn_about_y
from core.jit import kernel, reordered
from core.tracking.evidence import Evidence
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, MotionModel, expected_features

_SHAPE_WIDTH, _CHANGE_WIDTH, _SHAPE_POWER = 25.0, 15.0, 4
_CHANGE_NOV = 0.0
_TRAVEL_WIDTH, _TRAVEL_POWER = 8.0, 3
_LEADING, _SUGGESTIONS = 12, 16
_WAY = 0.4
_RW = 4.0
_DEAD = 0.05
_CENTRE_SD = 0.12  # Metres.
_TRAVEL_FLOOR = 0.005
_TREADMILL = 0.1  # The floor for a person who stays in one place.


_MIRRORED_VIEWS = -np.arange(N_VIEWS) % N_VIEWS


class Likelihood:
    """For one framing."""

    def __init__(self, model: MotionModel, framing: int) -> None:
        size, states = model.senses.projection.shape[2], model.states
        factors = np.linalg.cholesky(model.noise[framing])
        # Triangular whitening makes the second half the change given the features, so it can be left off.
        self._whiten = np.linalg.inv(factors).astype(np.float32)
        self._signs = np.tile(model.senses.mirror_signs[framing], 2).astype(np.float32)
        # One row serves a state and its twin, which looks like it in a mirror.
        self._shapes = np.empty((len(states.latents) // 2, N_VIEWS, 2 * size), dtype=np.float32)
        for index, space in enumerate(model.spaces):
            rows = np.flatnonzero(states.spaces[::2] == index)
            appearance = space.appearance_in(framing, size)
            expected = expected_features(appearance, states.latents[2 * rows], states.earlier[2 * rows])
            table = self._shapes[rows[0] : rows[-1] + 1]
            np.matmul(expected.transpose(1, 0, 2), self._whiten.mT, out=table.transpose(1, 0, 2))

        self._leading = np.ascontiguousarray(self._shapes[..., :_LEADING].transpose(1, 2, 0))

        travel = np.insert(model.states.travel, 1, 0, axis=1)[:, None]
        travel = turn_about_y(travel, VIEW_STEP * np.arange(N_VIEWS))[..., [0, 2]]
        self._travel = np.ascontiguousarray(travel.mT, dtype=np.float32)
        self._centres = states.centres.astype(np.float32)
        # Views with less noise have taller densities. One row for each number of parts that are known.
        log_sds = np.log(np.diagonal(factors, axis1=1, axis2=2))
        volumes = np.array([part.sum(axis=1) for part in np.hsplit(log_sds, 2)])
        self._volumes = volumes - volumes.min(axis=1, keepdims=True)

    def suggest(self, evidence: Evidence, view: int) -> np.ndarray:
        """From all over the model, pairs of twins of which one looks most like this frame from a view."""
        seen = self._whiten[view, :_LEADING] @ evidence.shape
        mirrored = self._leading[_MIRRORED_VIEWS[view]]
        return _nearest_pairs(
            self._leading[view], seen, mirrored, seen * self._signs[:_LEADING], _SUGGESTIONS
        )

    def __call__(self, evidence: Evidence, states: np.ndarray) -> tuple[np.ndarray, float]:
        """Likelihoods (W, N_VIEWS) of pairs of states (W,), and the least squared distance per axis."""
        return _likelihoods(
            evidence.shape,
            evidence.parts,
            evidence.novelty,
            evidence.rooted,
            evidence.facing,
            tuple(map(float, evidence.travel)),
            evidence.centres,
            np.array(
                [
                    _SHAPE_WIDTH,
                    _CHANGE_WIDTH,
                    _CENTRE_SD,
                    _TREADMILL if evidence.stationary else _TRAVEL_FLOOR,
                    _CHANGE_NOV,
                    _RW,
                    _DEAD,
                    _WAY,
                ],
                np.float32,
            ),
            states,
            self._whiten,
            self._signs,
            self._shapes,
            self._travel,
            self._centres,
            self._volumes,
        )


@kernel
def _nearest_pairs(
    table: np.ndarray, seen: np.ndarray, twins_table: np.ndarray, twins_seen: np.ndarray, count: int
) -> np.ndarray:
    """For tables (axes, pairs): the nearest in each of `count` equal stretches."""
    own, twins = np.zeros(table.shape[1], np.float32), np.zeros(table.shape[1], np.float32)
    for axis in range(len(table)):
        for pair in range(len(own)):
            own[pair] += (table[axis, pair] - seen[axis]) ** 2
            twins[pair] += (twins_table[axis, pair] - twins_seen[axis]) ** 2
    nearest = np.empty(count, dtype=np.int64)
    for stretch in range(count):
        start, least = stretch * len(own) // count, np.float32(np.inf)
        nearest[stretch] = start
        for pair in range(start, (stretch + 1) * len(own) // count):
            if min(own[pair], twins[pair]) < least:
                nearest[stretch], least = pair, min(own[pair], twins[pair])
    return nearest


@reordered
def _likelihoods(
    shape: np.ndarray,
    parts: int,
    novelty: float,
    rooted: bool,
    facing: float,
    travel: tuple,
    seen_centres: tuple,
    knobs: np.ndarray,
    states: np.ndarray,
    whiten: np.ndarray,
    signs: np.ndarray,
    shapes: np.ndarray,
    travels: np.ndarray,
    centres: np.ndarray,
    volumes: np.ndarray,
) -> tuple:
    f, axes = np.float32, len(shape) // 2
    seen = np.empty((2, N_VIEWS, 2 * axes), dtype=np.float32)
    for view in range(N_VIEWS):
        for axis in range(len(shape)):
            white = f(0)
            for column in range(len(shape)):
                white += whiten[view, axis, column] * shape[column]
            seen[0, view, axis], seen[1, _MIRRORED_VIEWS[view], axis] = white, signs[axis] * white
    # A wider t is a flatter one. `usual` is its denominator for a typical match, and keeps results near one.
    usual = np.array(
        [(knobs[0] + axes) / novelty, (knobs[1] + axes) / max(novelty, knobs[4])], dtype=np.float32
    )
    usual[parts:] = 1e9
    heights = np.empty(N_VIEWS, dtype=np.float32)
    for view in range(N_VIEWS):
        other = REFLECTED_VIEWS[view] if rooted else view
        volume = sum([(volumes[part, view] + volumes[part, other]) / usual[part] for part in range(2)])
        heights[view] = np.exp(facing / 2 * np.tanh(3 * np.cos(VIEW_STEP * view)) - _SHAPE_POWER * volume)
    sideways = f(travel[0])
    sideways_weight, nearer_weight = f(travel[3] / _TRAVEL_WIDTH), f(travel[4] / _TRAVEL_WIDTH)

    out, distances = (
        np.empty((len(states), N_VIEWS), dtype=np.float32),
        np.empty((2, 2, N_VIEWS), dtype=np.float32),
    )
    least = np.full(N_VIEWS, np.inf, dtype=np.float32)
    for pair in range(0, len(states), 2):
        for part in range(2):
            for view in range(N_VIEWS):
                expected, own, twins = shapes[states[pair] // 2, view, part * axes :], f(0), f(0)
                direct, mirrored = seen[0, view, part * axes :], seen[1, view, part * axes :]
                for axis in range(axes):
                    own += (expected[axis] - direct[axis]) ** 2
                    twins += (expected[axis] - mirrored[axis]) ** 2
                distances[0, part, view], distances[1, part, _MIRRORED_VIEWS[view]] = own, twins
            for view in range(N_VIEWS if rooted else 0):
                evened = f(0.5) * (distances[0, part, view] - distances[1, part, REFLECTED_VIEWS[view]])
                distances[0, part, view] -= evened
                distances[1, part, REFLECTED_VIEWS[view]] += evened
        for twin in range(2):
            state, row = states[pair + twin], out[pair + twin]
            on_the_way = travels[state, 0, 0] ** 2 + travels[state, 1, 0] ** 2 > knobs[7] ** 2
            centre, nearer = seen_centres[int(on_the_way)], f(travel[1] if on_the_way else travel[6])
            floor = knobs[3] if on_the_way else f(_TRAVEL_FLOOR)
            tall = f(
                1 / (1 + (max(abs(centres[state, 0] - centre) - knobs[6], 0) / knobs[2]) ** 2)
                if centre
                else 1
            )
            tall /= f(1 + travel[5] * (centres[state, 1] - travel[2]) ** 2 / knobs[5]) ** 2
            for view in range(len(row)):
                across, along = travels[state, 0, view] - sideways, travels[state, 1, view] - nearer
                going = f(1) / (f(1) + sideways_weight * across * across + nearer_weight * along * along)
                looking = usual[0] / (usual[0] - f(axes) + distances[twin, 0, view])
                looking *= usual[1] / (usual[1] - f(axes) + distances[twin, 1, view])
                looking = max(looking, f(4e-4))  # Nothing at all is ruled out.
                row[view] = tall * heights[view] * looking**_SHAPE_POWER * (going**_TRAVEL_POWER + floor)
                least[view] = min(least[view], distances[twin, 0, view])
    return out, least.min() / axes * (parts > 0)
