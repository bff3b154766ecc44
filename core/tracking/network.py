"""Two small networks, trained on our own renders.

The eye turns a silhouette's grid into a percept, whose best directions join the Alt moments as features. The
hand takes a percept and the GP's pose, and amends the pose where the silhouette plainly shows another: arms
that no take had with those legs. It also says how far out each joint is likely to be.

Both are run on the picture and on its mirror image, so that neither side of the body is favoured.
"""

from dataclasses import dataclass

import numpy as np

from core.body.skeleton import MIRRORED, N_JOINTS, N_ROTATING, POSE_SIZE, mirror_pose
from core.jit import internal, kernel
from core.matrices import add_product
from core.vision.features import MIRRORED_GRID

HYPOTHESIS_SIZE = POSE_SIZE + 4  # A pose, and two harmonics of its view.
# What the hand gives: a pose of its own, a turn, a gate for each joint, and the log of each joint's error.
TURN, GATES, ERRORS = POSE_SIZE, POSE_SIZE + 1, POSE_SIZE + 1 + N_ROTATING
AMENDMENT_SIZE = ERRORS + N_JOINTS
USUAL_ERROR = 0.05  # Metres.
_REFLECTION = mirror_pose(np.arange(1.0, POSE_SIZE + 1))
_SOURCES, _SIGNS = np.abs(_REFLECTION).astype(int) - 1, np.sign(_REFLECTION)


@dataclass(frozen=True, eq=False)
class Network:
    """Three layers each, with ReLUs between. A layer is (inputs + 1, outputs); its last row is the bias."""

    eye: tuple[np.ndarray, ...]
    hand: tuple[np.ndarray, ...]


@internal
def _run(layers: tuple, values: np.ndarray) -> np.ndarray:
    """For rows of inputs. Most cells are empty and most units silent, so most weights are never read."""
    for depth in range(len(layers)):
        layer = layers[depth]
        out = np.empty((len(values), layer.shape[1]), np.float32)
        for row in range(len(values)):
            for i in range(values.shape[1] if depth else 0):
                values[row, i] = max(values[row, i], np.float32(0))
            for i in range(out.shape[1]):
                out[row, i] = layer[len(layer) - 1, i]
        add_product(out, values, layer)
        values = out
    return values


@kernel
def perceive(eye: tuple, grid: np.ndarray) -> np.ndarray:
    """(2, H): the percept of a grid, and of its mirror image."""
    both = np.empty((2, len(grid)), np.float32)
    for i in range(len(grid)):
        both[0, i], both[1, i] = grid[i], grid[MIRRORED_GRID[i]]
    return _run(eye, both)


@kernel
def amend(hand: tuple, percept: np.ndarray, usual: np.ndarray, pose: np.ndarray, view: float) -> tuple:
    """The pose, the radians to add to its view, and the expected error (J,) of each joint."""
    amended, errors, turn, size = np.zeros(POSE_SIZE), np.zeros(N_JOINTS), 0.0, 2 * percept.shape[1]
    both = np.empty((2, size + HYPOTHESIS_SIZE), dtype=np.float32)
    for side in range(2):
        sign, given = 1 - 2 * side, both[side]
        for i in range(size // 2):
            given[i], given[size // 2 + i] = percept[side, i], percept[side, i] - usual[side, i]
        for i in range(POSE_SIZE):
            given[size + i] = _SIGNS[i] * pose[_SOURCES[i]] if side else pose[i]
        given[-4], given[-3] = np.cos(view), sign * np.sin(view)
        given[-2], given[-1] = np.cos(2 * view), sign * np.sin(2 * view)
    outputs = _run(hand, both)
    for side in range(2):
        sign, given, out = 1 - 2 * side, both[side], outputs[side]
        for i in range(POSE_SIZE):
            value = given[size + i] + (out[i] - given[size + i]) / (1 + np.exp(-out[GATES + i // 3]))
            amended[_SOURCES[i] if side else i] += (_SIGNS[i] if side else 1.0) * value / 2
        for j in range(1, N_JOINTS):
            errors[MIRRORED[j] if side else j] += USUAL_ERROR * np.exp(min(out[ERRORS + j], 3.0)) / 2
        turn += sign * out[TURN] / 2
    return amended, turn, errors
