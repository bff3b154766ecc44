"""Matching the body's capsules to an outline: one round of iterated closest points."""

import numpy as np

from core.body.shape import CAPSULES, SPHERES, capsule_offset
from core.jit import inline, internal, kernel
from core.lanes import if_less, load, spread, store

_CLOSE = 0.04  # Metres within which a point counts as explained.
_FACING = 0.03  # Metres of distance that weigh as much as edges at right angles to each other.
# Ends that can stick out into empty space, where no outline point would ever find them.
_TIPS = np.array(
    [
        s
        for s, name in enumerate(SPHERES)
        if name.endswith(("elbow", "hand", "wrist", "knee", "heel", "toe", "skull"))
    ]
)
_TIP_WEIGHT = 1.5
# Outline that lies well outside the body is far more often an arm than the trunk, so arms reach further.
_REACHES = np.array(
    [
        {"elbow": 1.3, "wrist": 2.2, "hand": 2.2}.get(SPHERES[end].split("_")[-1], 1.0)
        for end in CAPSULES[:, 1]
    ]
)
_BLOCK = 16  # Lanes.
_SNUG = 0.02  # Metres within which the nearest capsule wins all the same.


@inline
def _robust(residual: float, scale: float) -> float:
    return 1 / (1 + (residual / scale) ** 2) ** 2  # Geman-McClure: a shadow or a bag soon counts for nothing.


@internal
def _nearest_capsules(points: np.ndarray, discs: np.ndarray) -> np.ndarray:
    nearest = np.empty(points.shape[1], np.float32)
    for n in range(0, len(nearest), _BLOCK):
        x, y = load(points, (0, n), _BLOCK), load(points, (1, n), _BLOCK)
        normal_x, normal_y = load(points, (2, n), _BLOCK), load(points, (3, n), _BLOCK)
        lowest, best = spread(np.float32(np.inf), _BLOCK), spread(np.float32(0), _BLOCK)
        for c in range(len(CAPSULES)):
            dx, dy, radius, _ = capsule_offset(x, y, discs, CAPSULES[c, 0], CAPSULES[c, 1])
            length = np.sqrt(dx * dx + dy * dy) + 1e-9
            gap = min(length - radius, _SNUG + (length - radius - _SNUG) * (1 / _REACHES[c]))
            cost = gap + _FACING * (1 - (dx * normal_x + dy * normal_y) / length)
            lowest, best = min(lowest, cost), if_less(cost, lowest, c, best)
        store(nearest, n, best)
    return nearest


@kernel
def match_outline(outline: np.ndarray, discs: np.ndarray, bounds: tuple, depth: float, scale: float) -> tuple:
    """Normal equations for moving discs (S, 3) onto an outline (N, 4), in metres at the given depth.

    Returns the curvature (3 S, 3 S) and the pull (3 S,) of a robust cost of the given scale, and the share of
    points that are explained. The picture reaches `bounds` to each side of its centre, in x and y.
    """
    discs, points = depth * discs, np.zeros((4, len(outline) + -len(outline) % _BLOCK), np.float32)
    for n in range(len(outline)):
        for i in range(4):
            points[i, n] = outline[n, i] * (depth if i < 2 else 1.0)
    curvature, pull = (
        np.zeros((discs.size, discs.size), dtype=np.float32),
        np.zeros(discs.size, dtype=np.float32),
    )
    slope, where, explained = np.empty(6), np.empty(6, dtype=np.uintp), 0
    nearest = _nearest_capsules(points, discs)
    for n in range(len(outline)):
        c = int(nearest[n])
        dx, dy, radius, along = capsule_offset(
            points[0, n], points[1, n], discs, CAPSULES[c, 0], CAPSULES[c, 1]
        )
        length = np.sqrt(dx * dx + dy * dy) + 1e-9
        out_x, out_y, residual = dx / length, dy / length, length - radius
        agreement = out_x * points[2, n] + out_y * points[3, n]
        explained += abs(residual) < _CLOSE and agreement > 0
        weight = _robust(residual, scale * (_REACHES[c] if residual > 0 else 1.0)) * max(agreement, 0.0)
        for end in range(2):
            share = along if end else 1 - along
            slope[3 * end], slope[3 * end + 1], slope[3 * end + 2] = share * out_x, share * out_y, share
            for i in range(3):
                where[3 * end + i] = 3 * CAPSULES[c, end] + i
        for i in range(6):
            pull[where[i]] += weight * residual * slope[i]
            for j in range(6):
                curvature[where[i], where[j]] += weight * slope[i] * slope[j]

    for s in _TIPS:
        x, y, radius = discs[s, 0], discs[s, 1], discs[s, 2]
        if len(outline) == 0 or abs(x) > depth * bounds[0] or abs(y) > depth * bounds[1]:
            continue
        n, least = 0, np.inf
        for candidate in range(len(outline)):
            distance = (points[0, candidate] - x) ** 2 + (points[1, candidate] - y) ** 2
            if distance < least:
                n, least = candidate, distance
        outside = (x - points[0, n]) * points[2, n] + (y - points[1, n]) * points[3, n]
        if outside > 0:
            weight = _TIP_WEIGHT * _robust(np.sqrt(least), 2 * scale)
            for i in range(2):
                pull[3 * s + i] -= weight * (outside + radius) * points[2 + i, n]
                for j in range(2):
                    curvature[3 * s + i, 3 * s + j] += weight * points[2 + i, n] * points[2 + j, n]
    return curvature, pull, explained / max(len(outline), 1)
