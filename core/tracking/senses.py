"""How a model takes in a silhouette."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.jit import kernel
from core.tracking.network import Network, perceive
from core.vision.descriptors import DESCRIPTION_SIGNS, LEARNED
from core.vision.features import MIRROR_SIGNS, N_FEATURES

WHOLE, CUT_OFF = range(2)  # The framings: the whole body, or with the picture's bottom edge across it.


@dataclass(frozen=True, eq=False)
class Senses:
    """For G framings and R impressions.

    projection (G, D, F): the directions in which pose varies most against body and noise, among the D numbers
        of the `descriptor`, one of core.vision.descriptors. The learned ones are the impressions.
    placing (G, R + 1, 2): from the impressions and a one to the log of the silhouette's vertical standard
        deviation, and to the height of its centroid, in metres.
    """

    network: Network
    projection: np.ndarray
    placing: np.ndarray
    descriptor: int = LEARNED

    @cached_property
    def mirror_signs(self) -> np.ndarray:
        """(G, F): what flipping the image does to each projected feature."""
        return np.sign(description_signs(self.network, self.descriptor) @ self.projection**2)


def description_signs(network: Network, descriptor: int) -> np.ndarray:
    learned = np.append(MIRROR_SIGNS, np.repeat([1, -1], network.eye[-1].shape[1]))
    return DESCRIPTION_SIGNS.get(descriptor, learned)


@kernel
def impress(eye: tuple, features: np.ndarray, grid: np.ndarray) -> tuple:
    """The impressions (R,): the features, then the percept's even and odd parts. And the percept itself."""
    percept = perceive(eye, grid)
    size = percept.shape[1]
    impressions = np.empty(N_FEATURES + 2 * size)
    for i in range(N_FEATURES):
        impressions[i] = features[i]
    for i in range(size):
        impressions[N_FEATURES + i] = percept[0, i] + percept[1, i]
        impressions[N_FEATURES + size + i] = percept[0, i] - percept[1, i]
    return impressions, percept
