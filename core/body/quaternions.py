"""Rotations as (w, x, y, z) and vectors as (x, y, z): tuples, for kernels that cannot afford to allocate."""

import math

from core.jit import inline


@inline
def about(x: float, y: float, z: float) -> tuple:
    """From a rotation vector."""
    angle = max(math.sqrt(x * x + y * y + z * z), 1e-12)
    scale = math.sin(angle / 2) / angle
    return math.cos(angle / 2), scale * x, scale * y, scale * z


@inline
def rotation_vector(q: tuple) -> tuple:
    sine = max(math.sqrt(q[1] ** 2 + q[2] ** 2 + q[3] ** 2), 1e-12)
    scale = math.copysign(2 * math.atan2(sine, abs(q[0])) / sine, q[0])
    return scale * q[1], scale * q[2], scale * q[3]


@inline
def inverse(q: tuple) -> tuple:
    return q[0], -q[1], -q[2], -q[3]


@inline
def product(p: tuple, q: tuple) -> tuple:
    x, y, z = _cross(p[1:], q[1:])
    return (
        p[0] * q[0] - _dot(p[1:], q[1:]),
        p[0] * q[1] + q[0] * p[1] + x,
        p[0] * q[2] + q[0] * p[2] + y,
        p[0] * q[3] + q[0] * p[3] + z,
    )


@inline
def rotated(q: tuple, v: tuple) -> tuple:
    return product(product(q, (0.0, v[0], v[1], v[2])), inverse(q))[1:]


@inline
def between(a: tuple, b: tuple) -> tuple:
    """The least rotation that turns the direction of a to that of b."""
    w, (x, y, z) = math.sqrt(_dot(a, a) * _dot(b, b)) + _dot(a, b), _cross(a, b)
    norm = math.sqrt(w * w + x * x + y * y + z * z)
    return w / norm, x / norm, y / norm, z / norm


@inline
def _dot(a: tuple, b: tuple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: tuple, b: tuple) -> tuple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
