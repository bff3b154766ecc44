"""A shaded mannequin from joints alone. Each part is the outline of some balls, painted back to front."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPolygonF, QRadialGradient

from core.body.skeleton import INDEX, N_JOINTS, SIDES
from tracker_app.exports.take import scale_of
from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import NO_PEN, pen, polygon
from tracker_app.gui.panels.orbit import Orbit
from tracker_app.overlay import JOINT_COLOURS
from tracker_app.sessions.doubt import opacities

# A ball lies some share of the way from one joint to another, and has a radius. * is either side.
# A part takes its colour and its doubt from the joint that names it.
_PARTS = (
    ("pelvis", [("pelvis", "*hip", 0.55, 0.095), ("pelvis", "spine", 1.3, 0.1)]),
    (
        "spine",
        [
            ("spine", "*shoulder", 0.12, 0.088),
            ("spine", "*shoulder", 0.5, 0.095),
            ("thorax", "*shoulder", 0.75, 0.066),
        ],
    ),
    ("neck", [("thorax", "neck", 0.95, 0.043), ("neck", "head", 0.5, 0.04)]),
    ("head", [("neck", "head", 0.72, 0.07), ("neck", "head", 1.15, 0.088)]),
    ("*elbow", [("*shoulder", "*elbow", 0, 0.054), ("*shoulder", "*elbow", 1, 0.039)]),
    ("*wrist", [("*elbow", "*wrist", 0, 0.039), ("*elbow", "*wrist", 1, 0.026)]),
    ("*wrist", [("*elbow", "*wrist", 1.15, 0.033), ("*elbow", "*wrist", 1.42, 0.024)]),
    ("*knee", [("*hip", "*knee", 0.08, 0.082), ("*hip", "*knee", 1, 0.054)]),
    (
        "*ankle",
        [("*knee", "*ankle", 0, 0.052), ("*knee", "*ankle", 0.3, 0.054), ("*knee", "*ankle", 1, 0.033)],
    ),
    ("*toe", [("*knee", "*ankle", 1.06, 0.045), ("*ankle", "*toe", 1.1, 0.028)]),
)
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SUN = np.array([0.6, -1.0, -0.45])
_LIGHT = np.array([-0.8, -0.6])  # On the screen.
_SHADOW = QColor(15, 17, 22)


def _build() -> tuple[list[int], list[slice], np.ndarray, np.ndarray]:
    def joint(name: str, side: str) -> int:
        return INDEX[name.replace("*", f"{side}_")]

    owners, spans, mixes = [], [], []
    radii: list[float] = []
    for owner, balls in _PARTS:
        for sides in ([side] for side in SIDES) if "*" in owner else [SIDES]:
            start = len(radii)
            for side in sides:
                for first, second, share, radius in balls:
                    mixes.append(np.zeros(N_JOINTS))
                    mixes[-1][[joint(first, side), joint(second, side)]] = 1 - share, share
                    radii.append(radius)
            owners.append(joint(owner, sides[0]))
            spans.append(slice(start, len(radii)))
    return owners, spans, np.array(mixes), np.array(radii)


_OWNERS, _SPANS, _MIXES, _RADII = _build()


def _balls(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _MIXES @ joints, scale_of(joints) * _RADII


def _outlines(rings: np.ndarray) -> list[QPolygonF]:
    if not np.isfinite(rings).all():
        return []
    rings = rings.astype(np.float32)
    return [polygon(cv2.convexHull(rings[span].reshape(-1, 2))[:, 0]) for span in _SPANS]


def _seen(orbit: Orbit, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[QPolygonF]]:
    centres, radii = _balls(joints)
    places, scales = orbit.project(centres)
    radii = radii * scales
    return places, scales, radii, _outlines(places[:, None] + radii[:, None, None] * _CIRCLE)


def draw_shadow(painter: QPainter, orbit: Orbit, joints: np.ndarray) -> None:
    centres, radii = _balls(joints)
    rings = (centres + centres[:, 1:2] * _SUN)[:, None] + radii[:, None, None] * np.insert(
        _CIRCLE, 1, 0, axis=1
    )
    painter.setPen(NO_PEN)
    painter.setBrush(_SHADOW)
    for outline in _outlines(orbit.project(rings)[0]):
        painter.drawConvexPolygon(outline)


def draw_ghost(painter: QPainter, orbit: Orbit, joints: np.ndarray, share: float) -> None:
    painter.setPen(NO_PEN)
    painter.setBrush(theme.faded(theme.GHOST, min(0.16 + 0.7 * share, 0.5)))
    for outline in _seen(orbit, joints)[-1]:
        painter.drawConvexPolygon(outline)


def draw_body(painter: QPainter, orbit: Orbit, joints: np.ndarray, sd: np.ndarray) -> None:
    places, scales, radii, outlines = _seen(orbit, joints)
    shown = opacities(sd)
    for part in sorted(range(len(outlines)), key=lambda part: scales[_SPANS[part]].mean()):
        span, owner = _SPANS[part], _OWNERS[part]
        colour = QColor(*JOINT_COLOURS[owner])
        painter.setOpacity(shown[owner])
        painter.setPen(pen(colour.darker(260), 0))
        painter.setBrush(_shading(places[span], radii[span], colour))
        painter.drawConvexPolygon(outlines[part])
        if owner == INDEX["head"]:
            _draw_face(painter, orbit, joints)
    painter.setOpacity(1.0)


def _shading(places: np.ndarray, radii: np.ndarray, colour: QColor) -> QLinearGradient | QRadialGradient:
    """A long part is lit across its length as a cylinder is, and one seen end on as a ball."""
    middle = places.mean(axis=0)
    offsets = places - middle
    along = offsets[len(places) // 2 - 1 if len(places) > 3 else -1] - offsets[0]
    length = float(np.hypot(*along))
    gradient: QLinearGradient | QRadialGradient
    if length < radii.max():
        reach = float((np.hypot(*offsets.T) + radii).max())
        gradient, stops = (
            QRadialGradient(QPointF(*(middle + 0.4 * reach * _LIGHT)), 1.45 * reach),
            (0.0, 0.45, 1.0),
        )
    else:
        across = np.array([along[1], -along[0]]) / length
        across *= np.copysign((np.abs(offsets @ across) + radii).max(), across @ _LIGHT)
        gradient, stops = (
            QLinearGradient(QPointF(*(middle + across)), QPointF(*(middle - across))),
            (0.28, 0.55, 1.0),
        )
        gradient.setColorAt(0, colour.darker(122))
    for stop, shade in zip(stops, (colour, colour.darker(118), colour.darker(215)), strict=True):
        gradient.setColorAt(stop, shade)
    return gradient


def _draw_face(painter: QPainter, orbit: Orbit, joints: np.ndarray) -> None:
    """A visor, so that front and back can be told apart."""
    left = joints[INDEX["left_shoulder"]] - joints[INDEX["right_shoulder"]]
    up = joints[INDEX["head"]] - joints[INDEX["neck"]]
    size, front = np.linalg.norm(up), np.cross(left, up)
    turns = np.linspace(-0.85, 0.85, 9)[:, None]
    outward = np.cos(turns) * front / np.linalg.norm(front) + np.sin(turns) * left / np.linalg.norm(left)
    outward = outward[outward @ orbit.axes()[2] < 0.1]
    if len(outward) > 1:
        places, scales = orbit.project(joints[INDEX["head"]] + 0.1 * up + 0.5 * size * outward)
        painter.setPen(pen(theme.RAISED, 0.2 * size * scales[0]))
        painter.drawPolyline(polygon(places))
