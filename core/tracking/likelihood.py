"""How well each state, seen from each view, explains a frame: the terms of Eq. 4.18.

Successive frames repeat each other's errors and real masks have gross ones, so the shape, its change, its
height, its rise and its travel are each scored by a tempered Student-t, (1 + distance^2 / width)^-power.
Whole powers need no exp or log.
"""

import numpy as np

from core.body.kinematics import turn_about_y
from core.jit import kernel, reordered
from core.tracking.evidence import Evidence
from core.tracking.motion_model import N_VIEWS, REFLECTED_VIEWS, VIEW_STEP, MotionModel, expected_features

_SHAPE_WIDTH, _CHANGE_WIDTH, _SHAPE_POWER = 20.0, 15.0, 4
_CHANGE_NOVELTY = 0.1  # The least: holding still is itself a sign.
_TRAVEL_WIDTH, _TRAVEL_POWER = 8.0, 3
_TRAVEL_FLOOR, _TREADMILL_FLOOR = 0.005, 0.1
_RISE_WIDTH = 4.0
_HEIGHT_LEEWAY, _HEIGHT_SD = 0.05, 0.14  # Metres.
_ON_THE_WAY = 0.5  # Metres a second, on average over an activity.
_LEAVING = 0.55  # Metres a second of lasting travel, at which the other activities are half as likely.
_LEADING, _SUGGESTIONS = 12, 12
_MIRRORED_VIEWS = -np.arange(N_VIEWS) % N_VIEWS
_FRONTAL = np.tanh(3 * np.cos(VIEW_STEP * np.arange(N_VIEWS))) / 2
# How far a state is made to look like its twin from the reflected view, where a half makes them equal. Faint
# signs of front and back are more often the build or the clothes. Only from the side of somebody on the way,
# where they tell left from right, are they heeded.
_BLIND = np.array([np.cos(VIEW_STEP * np.arange(N_VIEWS)) ** 2 / 2, np.full(N_VIEWS, 0.5)], dtype=np.float32)
# From the front or the back, going backward looks just like the far more usual gait the other way round. So
# there it loses this share in each frame.
_BACKING, _SELDOM = 0.15, (0.7 * np.cos(VIEW_STEP * np.arange(N_VIEWS)) ** 4).astype(np.float32)


class Likelihood:
    """For one framing."""

    def __init__(self, model: MotionModel, framing: int) -> None:
        size, states = model.senses.projection.shape[2], model.states
        factors = np.linalg.cholesky(model.noise[framing])
        # Triangular whitening makes the second half the change given the features.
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

        travel = np.insert(states.travel, 1, 0, axis=1)[:, None]
        travel = turn_about_y(travel, VIEW_STEP * np.arange(N_VIEWS))[..., [0, 2]]
        self._travel = np.ascontiguousarray(travel.mT, dtype=np.float32)
        speeds = np.bincount(states.activities, np.linalg.norm(states.travel, axis=1))
        self._on_the_way = (speeds > _ON_THE_WAY * np.bincount(states.activities))[states.activities]
        self._centres = states.centres.astype(np.float32)
        # Views with less noise have taller densities. One row for the shape, and one for its change.
        volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).reshape(N_VIEWS, 2, size).sum(axis=2).T
        self._volumes = np.ascontiguousarray(volumes - volumes.mean(axis=1, keepdims=True))

    def suggest(self, evidence: Evidence, view: int) -> np.ndarray:
        """From all over the model, pairs of twins of which one looks most like this frame from a view."""
        seen = self._whiten[view, :_LEADING] @ evidence.shape
        mirrored = self._leading[_MIRRORED_VIEWS[view]]
        return _nearest_pairs(self._leading[view], seen, mirrored, seen * self._signs[:_LEADING])

    def __call__(self, evidence: Evidence, states: np.ndarray) -> tuple[np.ndarray, float]:
        """Likelihoods (W, N_VIEWS) of pairs of states (W,), and the least squared distance per axis."""
        # A wider t is a flatter one.
        widths = (
            _SHAPE_WIDTH / evidence.novelty if evidence.parts > 0 else 1e9,
            _CHANGE_WIDTH / max(evidence.novelty, _CHANGE_NOVELTY) if evidence.parts > 1 else 1e9,
        )
        looks = (self._whiten, self._signs, self._shapes, self._volumes)
        out, strangeness = _looks(
            evidence.shape, widths, _BLIND[int(evidence.rooted)], evidence.facing, states, *looks
        )
        floor = _TREADMILL_FLOOR if evidence.stationary else _TRAVEL_FLOOR
        travel = tuple(map(float, evidence.travel))
        spot_share = max(1 / (1 + (evidence.pace / _LEAVING) ** 8), _TRAVEL_FLOOR)
        tables = (self._travel, self._centres, self._on_the_way)
        _weigh_by_going(out, travel, evidence.centres, floor, spot_share, states, *tables)
        return out, strangeness * (evidence.parts > 0)


@kernel
def _nearest_pairs(
    table: np.ndarray, seen: np.ndarray, twins_table: np.ndarray, twins_seen: np.ndarray
) -> np.ndarray:
    """For tables (axes, pairs): the nearest in each of _SUGGESTIONS equal stretches."""
    own, twins = np.zeros(table.shape[1], np.float32), np.zeros(table.shape[1], np.float32)
    for axis in range(len(table)):
        value, twins_value, row, twins_row = seen[axis], twins_seen[axis], table[axis], twins_table[axis]
        for pair in range(len(own)):
            own[pair] += (row[pair] - value) ** 2
            twins[pair] += (twins_row[pair] - twins_value) ** 2
    nearest = np.empty(_SUGGESTIONS, dtype=np.int64)
    for stretch in range(_SUGGESTIONS):
        start, least = stretch * len(own) // _SUGGESTIONS, np.float32(np.inf)
        nearest[stretch] = start
        for pair in range(start, (stretch + 1) * len(own) // _SUGGESTIONS):
            if min(own[pair], twins[pair]) < least:
                nearest[stretch], least = pair, min(own[pair], twins[pair])
    return nearest


@reordered
def _looks(
    shape: np.ndarray,
    widths: tuple,
    blind: np.ndarray,
    facing: float,
    states: np.ndarray,
    whiten: np.ndarray,
    signs: np.ndarray,
    shapes: np.ndarray,
    volumes: np.ndarray,
) -> tuple:
    f, axes = np.float32, len(shape) // 2
    seen, heights = np.empty((2, N_VIEWS, 2 * axes), dtype=np.float32), np.empty(N_VIEWS, dtype=np.float32)
    for view in range(N_VIEWS):
        for axis in range(len(shape)):
            white = f(0)
            for column in range(len(shape)):
                white += whiten[view, axis, column] * shape[column]
            seen[0, view, axis], seen[1, _MIRRORED_VIEWS[view], axis] = white, signs[axis] * white
        volume = 0.0
        for part in range(2):
            evened = blind[view] * (volumes[part, view] - volumes[part, REFLECTED_VIEWS[view]])
            volume += 2 * (volumes[part, view] - evened) / (widths[part] + axes)
        heights[view] = np.exp(facing * _FRONTAL[view] - _SHAPE_POWER * volume)

    out, distances = (
        np.empty((len(states), N_VIEWS), dtype=np.float32),
        np.empty((2, 2, N_VIEWS), dtype=np.float32),
    )
    least, shape_scale, change_scale = (
        np.full(N_VIEWS, np.inf, dtype=np.float32),
        f(1 / widths[0]),
        f(1 / widths[1]),
    )
    for pair in range(0, len(states), 2):
        stored = states[pair] // 2
        for view in range(N_VIEWS):
            own = twins = own_change = twins_change = f(0)
            for axis in range(axes):
                now, change = shapes[stored, view, axis], shapes[stored, view, axes + axis]
                own += (now - seen[0, view, axis]) ** 2
                twins += (now - seen[1, view, axis]) ** 2
                own_change += (change - seen[0, view, axes + axis]) ** 2
                twins_change += (change - seen[1, view, axes + axis]) ** 2
            distances[0, 0, view], distances[1, 0, _MIRRORED_VIEWS[view]] = own, twins
            distances[0, 1, view], distances[1, 1, _MIRRORED_VIEWS[view]] = own_change, twins_change
        for part in range(2):
            for view in range(N_VIEWS):
                evened = blind[view] * (distances[0, part, view] - distances[1, part, REFLECTED_VIEWS[view]])
                distances[0, part, view] -= evened
                distances[1, part, REFLECTED_VIEWS[view]] += evened
        for twin in range(2):
            row, of_shape, of_change = out[pair + twin], distances[twin, 0], distances[twin, 1]
            for view in range(len(row)):
                misfit = (f(1) + shape_scale * of_shape[view]) * (f(1) + change_scale * of_change[view])
                row[view] = (
                    heights[view] / min(misfit, f(2500)) ** _SHAPE_POWER
                )  # Nothing at all is ruled out.
                least[view] = min(least[view], of_shape[view])
    return out, least.min() / axes


@kernel
def _weigh_by_going(
    out: np.ndarray,
    travel: tuple,
    seen_centres: tuple,
    treadmill_floor: float,
    spot_share: float,
    states: np.ndarray,
    travels: np.ndarray,
    centres: np.ndarray,
    of_the_way: np.ndarray,
) -> None:
    f, (sideways, nearer, upward, of_sideways, of_nearer, of_upward, nearer_on_the_spot) = np.float32, travel
    sideways_weight, nearer_weight = f(of_sideways / _TRAVEL_WIDTH), f(of_nearer / _TRAVEL_WIDTH)
    for w, state in enumerate(states):
        row, across, along = out[w], travels[state, 0], travels[state, 1]
        on_the_way = of_the_way[state]
        centre, toward = seen_centres[int(on_the_way)], f(nearer if on_the_way else nearer_on_the_spot)
        floor = f(treadmill_floor if on_the_way else _TRAVEL_FLOOR)
        backing = f(on_the_way and along[0] < -_BACKING)
        too_high = max(abs(centres[state, 0] - centre) - _HEIGHT_LEEWAY, 0.0) / _HEIGHT_SD if centre else 0.0
        rising = 1 + of_upward * (centres[state, 1] - upward) ** 2 / _RISE_WIDTH
        upright = f((1.0 if on_the_way else spot_share) / (1 + too_high**2) / rising**2)
        for view in range(len(row)):
            astray = (
                sideways_weight * (across[view] - f(sideways)) ** 2
                + nearer_weight * (along[view] - toward) ** 2
            )
            row[view] *= (
                (f(1) - backing * _SELDOM[view])
                * upright
                * ((f(1) / (f(1) + astray)) ** _TRAVEL_POWER + floor)
            )
