import numpy as np


def central_differences(function, point, step=1e-5):
    """The derivative by each entry of `point`, along the last axis."""
    steps = step * np.eye(len(point))
    return np.stack([(function(point + s) - function(point - s)) / (2 * step) for s in steps], axis=-1)
