"""What the other methods are given of a frame: as much as the default method's likelihood reads."""

import numpy as np

from core.body.kinematics import turn_about_y
from core.body.motion import SPEED_FRONT, SPEED_LEFT
from core.tracking.evidence import Evidence

# Metres a second that weigh as much as a feature's noise: across the line of sight, and along it.
_TRAVEL_UNITS = np.array([0.25, 0.4])


def travel_of(frames: np.ndarray, views: np.ndarray) -> np.ndarray:
    """(2, N): the velocity to the right and toward the camera, of frames (N, FRAME_SIZE) in views (N,)."""
    return turn_about_y(np.insert(frames[:, [SPEED_LEFT, SPEED_FRONT]], 1, 0, axis=1), views).T[::2]


def inputs_from(shapes: np.ndarray, sideways: np.ndarray, nearer: np.ndarray) -> np.ndarray:
    """(N, I), from Evidence.shape (N, 2 F) and travel (N,): the features, the leading half's change, travel.

    Which way the person goes in depth is left out, so that twins have the same inputs.
    """
    travel = np.column_stack([sideways, np.abs(nearer)]) / _TRAVEL_UNITS
    return np.hstack([shapes[:, : shapes.shape[1] * 3 // 4], travel])


def n_inputs(n_features: int) -> int:
    return n_features * 3 // 2 + len(_TRAVEL_UNITS)


def inputs_of(evidence: Evidence) -> np.ndarray:
    """Travel that is barely known yet counts for little."""
    travel = evidence.travel
    precisions = np.array([[travel.sideways_precision], [travel.nearer_precision * (not evidence.rooted)]])
    shrunk = np.array([[travel.sideways], [travel.nearer]]) * precisions / (precisions + 1)
    return inputs_from(evidence.shape[None], *shrunk)[0]
