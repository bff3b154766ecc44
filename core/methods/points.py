"""A frame of motion and the view of it as one point, and a code for a point that a regression can learn.

A point's twin is the mirrored pose in the reflected view, which casts nearly the same silhouette. Regressed
directly, twins would average to a body with its legs together. They differ in the sign of their odd axes, so
the code holds the products of those, and reads them back as an eigenvector.
"""

from typing import NamedTuple

import numpy as np

# The even axes are the view's sine and then the frame's; the odd ones, its cosine and then the frame's.
N_EVEN, N_ODD = 17, 13
POINT_SIZE = N_EVEN + N_ODD
SINE, COSINE = 0, N_EVEN
FRAME_AXES = np.delete(np.arange(POINT_SIZE), [SINE, COSINE])
VIEW_WEIGHT = 0.7

# What each reflection does to the axes of a point.
TWIN = np.repeat([1, -1], [N_EVEN, N_ODD])
OTHER_LEG = TWIN * np.where(np.arange(POINT_SIZE) == COSINE, -1, 1)
IN_A_MIRROR = OTHER_LEG * np.where(np.arange(POINT_SIZE) == SINE, -1, 1)

_PAIRS = np.tril_indices(N_ODD)
CODE_SIZE = POINT_SIZE + len(_PAIRS[0])
_SUREST = 0.2  # How far one frame's perspective may favour a twin, of 1.


class Basis(NamedTuple):
    """A frame of core.body.motion is mean (FRAME_SIZE,) plus a point's FRAME_AXES times `axes`."""

    mean: np.ndarray
    axes: np.ndarray

    def frames(self, points: np.ndarray) -> np.ndarray:
        return self.mean + points[..., FRAME_AXES] @ self.axes


def views_of(points: np.ndarray) -> np.ndarray:
    return np.arctan2(points[..., SINE], points[..., COSINE])


def encode(points: np.ndarray) -> np.ndarray:
    """(N, CODE_SIZE): each point, then the products."""
    odd = points[:, N_EVEN:] / np.sqrt(np.linalg.norm(points[:, N_EVEN:], axis=1, keepdims=True) + 1e-9)
    return np.hstack([points, odd[:, _PAIRS[0]] * odd[:, _PAIRS[1]]])


def decode(code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The twins (2, POINT_SIZE) that an estimate of a code stands for, and their chances (2,)."""
    products = np.zeros((N_ODD, N_ODD))
    products[_PAIRS] = code[POINT_SIZE:]
    lengths, directions = np.linalg.eigh(products)
    length, direction = max(lengths[-1], 1e-9), directions[:, -1]
    point = np.append(code[:N_EVEN], length * direction)
    leaning = _SUREST * np.tanh(code[N_EVEN:POINT_SIZE] @ direction / length)
    return np.array([point, point * TWIN]), np.array([1 + leaning, 1 - leaning]) / 2
