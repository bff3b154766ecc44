"""What the models see of a silhouette: its shape, free of position and size."""

import math

import numpy as np

from core.vision.moments import AREA, MEAN_V, N_EXTENTS, SD_U, SD_V, alt_moments, exponents

ORDER = 10
TAPER = 1.2

# What flipping the image does to each feature.
MIRROR_SIGNS = np.array([1, 1, 1, 1, *((-1) ** p for p, _ in exponents(ORDER))])
N_FEATURES = len(MIRROR_SIGNS)


def describe(mask: np.ndarray, lean: float = 0.0, stretch: float = 1.0) -> tuple[np.ndarray, list[float]]:
    """The features (N_FEATURES,) and extents of a tightly cropped mask, less perspective's lean and stretch.

    Before the Alt moments come what they scale away: the slenderness, the bulk, and the two ends.
    """
    moments = alt_moments(mask, ORDER, TAPER, lean)
    extents = moments[:N_EXTENTS].tolist()
    features = moments[N_EXTENTS - 4 :]
    features[2] = extents[MEAN_V] / extents[SD_V]
    features[3] = (len(mask) - extents[MEAN_V]) / extents[SD_V]
    features[0] = math.log(extents[SD_U] / extents[SD_V] / stretch)
    features[1] = math.log(extents[AREA] / extents[SD_V] ** 2 / stretch)
    return features, extents
