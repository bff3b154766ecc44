"""How well each state, seen from each view, explains a frame: the terms of Eq. 4.18.

Successive frames repeat each other's errors and real masks have gross ones, so the shape, its change, its
height, its rise and its travel are each scored by a tempered Student-t, (1 + distance^2 / width)^-power.
Whole powers need no exp or log.
"""

import numpy as np

from core.body.motion import CLEARANCE
from core.jit import inline, kernel
from core.lanes import Lanes, least, load, most, plus_product, shuffled, spread, store
from core.matrices import add_product, padded
from core.tracking.evidence import Evidence
from core.tracking.motion_model import (
    COSINES,
    N_VIEWS,
    REFLECTED_VIEWS,
    SINES,
    MotionModel,
    feature_inputs,
    feature_weights,
)

_SHAPE_WIDTH, _CHANGE_WIDTH, _SHAPE_POWER = 20.0, 15.0, 4
_CHANGE_NOVELTY = 0.1  # The least: holding still is itself a sign.
_TRAVEL_WIDTH, _TRAVEL_POWER = 8.0, 3
_TRAVEL_FLOOR, _TREADMILL_FLOOR = 0.005, 0.1
_RISE_WIDTH = 4.0
_HEIGHT_LEEWAY, _HEIGHT_SD = 0.05, 0.14  # Metres.
# Metres of flight: that may be noise, by which a state may fall short, and beyond which all is alike.
_ALOFT, _FLIGHT_SD, _MOST_FLIGHT = 0.05, 0.03, 0.25
_ON_THE_WAY = 0.5  # Metres a second, on average over an activity.
_LEAVING = 0.55  # Metres a second of lasting travel, at which the other activities are half as likely.
_LEADING, _SUGGESTIONS = 12, 12
_BLOCK = 32  # Lanes.
_CHUNK = 256  # Rows of the table that are worked out at once, to bound memory.
_MIRRORED_VIEWS = tuple(-view % N_VIEWS for view in range(N_VIEWS))
_FRONTAL = np.tanh(3 * COSINES) / 2
# How far a state is made to look like its twin from the reflected view, where a half makes them equal. Faint
# signs of front and back are more often the build or the clothes. Only from the side of somebody on the way,
# where they tell left from right, are they heeded.
_BLIND = np.array([COSINES**2 / 2, np.full(N_VIEWS, 0.5)], dtype=np.float32)
# From the front or the back, going backward looks just like the far more usual gait the other way round. So
# there it loses this share in each frame.
_BACKING, _SELDOM = 0.15, 0.7 * COSINES**4


class Likelihood:
    """For one framing."""

    def __init__(self, model: MotionModel, framing: int) -> None:
        size, states = model.senses.projection.shape[2], model.states
        factors = np.linalg.cholesky(model.noise[framing])
        # Triangular whitening makes the second half the change given the features.
        self._whiten = np.linalg.inv(factors).astype(np.float32)
        self._whiten_all = np.ascontiguousarray(self._whiten.transpose(2, 1, 0)).reshape(2 * size, -1)
        self._signs = np.tile(model.senses.mirror_signs[framing], 2).astype(np.float32)
        # One row serves a state and its twin, which looks like it in a mirror.
        # It is read in every frame, so it is kept small: whole numbers, and a step for each row.
        self._shapes = np.empty((len(states.latents) // 2, 2 * size, N_VIEWS), dtype=np.int16)
        self._steps = padded(np.zeros(len(self._shapes)), _BLOCK, np.float32)
        for index, space in enumerate(model.spaces):
            rows = np.flatnonzero(states.spaces[::2] == index)
            appearance = space.appearance_in(framing, size)
            whitened = (feature_weights(appearance).transpose(1, 0, 2) @ self._whiten.mT).transpose(1, 2, 0)
            whitened = whitened.reshape(len(whitened), -1)
            for some in np.array_split(rows, len(rows) // _CHUNK + 1):
                table = (
                    feature_inputs(appearance, states.latents[2 * some], states.earlier[2 * some]) @ whitened
                )
                own = slice(some[0], some[-1] + 1)
                _round_into(self._shapes[own].reshape(table.shape), self._steps[own], table)
        self._leading = padded(self._shapes[:, :_LEADING].T, _BLOCK, np.int16)

        self._travel = states.travel.astype(np.float32)
        speeds = np.bincount(states.activities, np.linalg.norm(states.travel, axis=1))
        self._on_the_way = (speeds > _ON_THE_WAY * np.bincount(states.activities))[states.activities]
        # Flight changes no silhouette, so it is taken out of the centre's height and is a column of its own.
        flights = np.maximum(model.state_frames[:, CLEARANCE], 0)
        self._centres = np.column_stack([states.centres, flights]).astype(np.float32)
        self._centres[:, 0] -= flights
        self._aloft = np.flatnonzero(flights[::2] > _ALOFT)
        # Views with less noise have taller densities. One row for the shape, and one for its change.
        volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).reshape(N_VIEWS, 2, size).sum(axis=2).T
        self._volumes = np.ascontiguousarray(volumes - volumes.mean(axis=1, keepdims=True))

    def suggest(self, evidence: Evidence, view: int) -> np.ndarray:
        """From all over the model, pairs of twins of which one looks most like this frame from a view.

        In a jump they all look like standing, so those that are in the air are added.
        """
        tables = self._whiten[view], self._signs, self._leading[view], self._leading[_MIRRORED_VIEWS[view]]
        nearest = _nearest_pairs(evidence.shape, len(self._shapes), self._steps, *tables)
        return np.concatenate([nearest, self._aloft]) if evidence.flight > _ALOFT else nearest

    def __call__(self, evidence: Evidence, states: np.ndarray) -> tuple[np.ndarray, float]:
        """Likelihoods (W, N_VIEWS) of pairs of states (W,), and the least squared distance per axis."""
        # A wider t is a flatter one.
        widths = (
            _SHAPE_WIDTH / evidence.novelty if evidence.parts > 0 else 1e9,
            _CHANGE_WIDTH / max(evidence.novelty, _CHANGE_NOVELTY) if evidence.parts > 1 else 1e9,
        )
        looks = (self._whiten_all, self._signs, self._shapes, self._steps, self._volumes)
        out, strangeness = _looks(
            evidence.shape, widths, _BLIND[int(evidence.rooted)], evidence.facing, states, *looks
        )
        floor = _TREADMILL_FLOOR if evidence.stationary else _TRAVEL_FLOOR
        travel = tuple(map(float, evidence.travel))
        spot_share = max(1 / (1 + (evidence.pace / _LEAVING) ** 8), _TRAVEL_FLOOR)
        tables = (self._travel, self._centres, self._on_the_way)
        _weigh_by_going(out, travel, evidence.centres, evidence.flight, floor, spot_share, states, *tables)
        return out, strangeness * (evidence.parts > 0)


@kernel
def _round_into(table: np.ndarray, steps: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(table)):
        largest = spread(np.float32(1), N_VIEWS)
        for i in range(0, table.shape[1], N_VIEWS):
            largest = max(largest, abs(load(values, (row, i), N_VIEWS)))
        steps[row] = most(largest) / 32000
        for i in range(0, table.shape[1], N_VIEWS):
            store(table, (row, i), np.rint(load(values, (row, i), N_VIEWS) * (1 / steps[row])))


@kernel
def _nearest_pairs(
    shape: np.ndarray,
    count: int,
    steps: np.ndarray,
    whiten: np.ndarray,
    signs: np.ndarray,
    table: np.ndarray,
    twins_table: np.ndarray,
) -> np.ndarray:
    """For tables (axes, `count` pairs or more): the nearest in each of _SUGGESTIONS equal stretches."""
    seen, distances = np.zeros(len(table), np.float32), np.empty(table.shape[1], np.float32)
    for axis in range(len(table)):
        for column in range(axis + 1):
            seen[axis] += whiten[axis, column] * shape[column]
    for pair in range(0, len(distances), _BLOCK):
        own = twins = spread(np.float32(0), _BLOCK)
        step = load(steps, pair, _BLOCK)
        for axis in range(len(table)):
            own = _plus_square(own, step * load(table, (axis, pair), _BLOCK) - seen[axis])
            twins = _plus_square(
                twins, step * load(twins_table, (axis, pair), _BLOCK) - signs[axis] * seen[axis]
            )
        store(distances, pair, min(own, twins))
    nearest = np.empty(_SUGGESTIONS, dtype=np.int64)
    for stretch in range(_SUGGESTIONS):
        start, shortest = stretch * count // _SUGGESTIONS, np.float32(np.inf)
        nearest[stretch] = start
        for pair in range(start, (stretch + 1) * count // _SUGGESTIONS):
            if distances[np.uintp(pair)] < shortest:
                nearest[stretch], shortest = pair, distances[pair]
    return nearest


@inline
def _plus_square(total: Lanes, gap: Lanes) -> Lanes:
    return plus_product(total, gap, gap)


@inline
def _distances(
    shapes: np.ndarray, pair: int, step: float, seen: np.ndarray, axes: range, blind: Lanes
) -> tuple:
    """Squared, over some axes: of a state and of its twin."""
    own = twins = spread(np.float32(0), N_VIEWS)
    for axis in axes:
        expected = load(shapes, (pair, axis, 0), N_VIEWS)
        own = _plus_square(own, plus_product(load(seen, (0, axis * N_VIEWS), N_VIEWS), -step, expected))
        twins = _plus_square(twins, plus_product(load(seen, (1, axis * N_VIEWS), N_VIEWS), -step, expected))
    twins = shuffled(twins, _MIRRORED_VIEWS)
    evened = blind * (own - shuffled(twins, REFLECTED_VIEWS))
    return own - evened, twins + shuffled(evened, REFLECTED_VIEWS)


@inline
def _tempered(heights: Lanes, of_shape: Lanes, of_change: Lanes, widths: tuple) -> Lanes:
    misfit = (1 + of_shape * (1 / widths[0])) * (1 + of_change * (1 / widths[1]))
    return heights / _power(min(misfit, 2500), _SHAPE_POWER)  # Nothing at all is ruled out.


@inline
def _power(base: Lanes, exponent: int) -> Lanes:
    result = base
    for _ in range(exponent - 1):
        result *= base
    return result


@kernel
def _looks(
    shape: np.ndarray,
    widths: tuple,
    blind: np.ndarray,
    facing: float,
    states: np.ndarray,
    whiten: np.ndarray,
    signs: np.ndarray,
    shapes: np.ndarray,
    steps: np.ndarray,
    volumes: np.ndarray,
) -> tuple:
    axes, heights = len(shape) // 2, np.empty(N_VIEWS, np.float32)
    seen = np.zeros((2, whiten.shape[1]), np.float32)  # Each axis from each view, and the same in a mirror.
    add_product(seen[:1], shape.reshape(1, len(shape)), whiten)
    for axis in range(len(shape)):
        mirrored = shuffled(load(seen, (0, axis * N_VIEWS), N_VIEWS), _MIRRORED_VIEWS)
        store(seen, (1, axis * N_VIEWS), signs[axis] * mirrored)
    for view in range(N_VIEWS):
        volume = 0.0
        for part in range(2):
            evened = blind[view] * (volumes[part, view] - volumes[part, REFLECTED_VIEWS[view]])
            volume += 2 * (volumes[part, view] - evened) / (widths[part] + axes)
        heights[view] = np.exp(facing * _FRONTAL[view] - _SHAPE_POWER * volume)

    out, nearest = np.empty((len(states), N_VIEWS), np.float32), spread(np.float32(np.inf), N_VIEWS)
    blindness, tall = load(blind, 0, N_VIEWS), load(heights, 0, N_VIEWS)
    for w in range(0, len(states), 2):
        pair = states[w] // 2
        own, twins = _distances(shapes, pair, steps[pair], seen, range(axes), blindness)
        own_change, twins_change = _distances(
            shapes, pair, steps[pair], seen, range(axes, 2 * axes), blindness
        )
        store(out, (w, 0), _tempered(tall, own, own_change, widths))
        store(out, (w + 1, 0), _tempered(tall, twins, twins_change, widths))
        nearest = min(nearest, min(own, twins))
    return out, least(nearest) / axes


@kernel
def _weigh_by_going(
    out: np.ndarray,
    travel: tuple,
    seen_centres: tuple,
    flight: float,
    treadmill_floor: float,
    spot_share: float,
    states: np.ndarray,
    travels: np.ndarray,
    centres: np.ndarray,
    of_the_way: np.ndarray,
) -> None:
    sideways, nearer, upward, of_sideways, of_nearer, of_upward, nearer_on_the_spot = travel
    cosines, sines = load(COSINES, 0, N_VIEWS), load(SINES, 0, N_VIEWS)
    for w, state in enumerate(states):
        left, front, on_the_way = travels[state, 0], travels[state, 1], of_the_way[state]
        centre, toward = seen_centres[int(on_the_way)], nearer if on_the_way else nearer_on_the_spot
        too_high = max(abs(centres[state, 0] - centre) - _HEIGHT_LEEWAY, 0.0) / _HEIGHT_SD if centre else 0.0
        rising = 1 + of_upward * (centres[state, 1] - upward) ** 2 / _RISE_WIDTH
        grounded = max(min(flight, _MOST_FLIGHT) - _ALOFT - 2 * centres[state, 2], 0.0) / _FLIGHT_SD
        upright = (1.0 if on_the_way else spot_share) / ((1 + too_high**2) * rising**2 * (1 + grounded**2))
        across, along = left * cosines + front * sines - sideways, front * cosines - left * sines - toward
        astray = of_sideways / _TRAVEL_WIDTH * across * across + of_nearer / _TRAVEL_WIDTH * along * along
        going = 1 / _power(1 + astray, _TRAVEL_POWER) + (treadmill_floor if on_the_way else _TRAVEL_FLOOR)
        if on_the_way and front < -_BACKING:
            going *= 1 - load(_SELDOM, 0, N_VIEWS)
        store(out, (w, 0), load(out, (w, 0), N_VIEWS) * upright * going)
