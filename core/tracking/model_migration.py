"""Older model files, as the arrays of the present version."""

from collections.abc import Mapping

import numpy as np

from core.tracking.network import AMENDMENT_SIZE, HYPOTHESIS_SIZE
from core.vision.features import GRID_SIZE

_OF_THE_SPACE = ("appearance", "motion", "embedding", "lengths", "transition")
_CENTRE = 0.86  # Metres: the height of an upright silhouette's centroid.


def from_version_1(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """It has one space and one framing. It gets a network that sees nothing, and trusts none of it."""
    arrays = {(f"spaces.0.{name}" if name.startswith(_OF_THE_SPACE) else name): old[name] for name in old}
    size = np.insert(np.ravel(old["size"]), [old["size"].size - 1] * 2, 0)
    centre = np.append(np.zeros(len(size) - 1), _CENTRE)
    layers = {
        "eye": ((GRID_SIZE + 1, 1), (2, 1), (2, 1)),
        "hand": ((2 + HYPOTHESIS_SIZE + 1, 1), (2, 1), (2, AMENDMENT_SIZE)),
    }
    return arrays | {
        "spaces.0.name": np.array("all"),
        "spaces.0.trust": np.array(0.0),
        "senses.projection": np.pad(old["projection"], ((0, 2), (0, 0)))[None],
        "senses.placing": np.column_stack([size, centre])[None],
        "noise": old["noise"][None],
        "states.centres": np.tile([_CENTRE, 0], (old["states.activities"].size, 1)),
        "states.spaces": np.zeros_like(old["states.activities"]),
        **{
            f"senses.network.{name}.{depth}": np.zeros(shape)
            for name, shapes in layers.items()
            for depth, shape in enumerate(shapes)
        },
    }
