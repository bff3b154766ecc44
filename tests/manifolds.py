import numpy as np


def circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def lifted(points, seed, width):
    return np.tanh(points @ np.random.default_rng(seed).normal(size=(2, width)))
