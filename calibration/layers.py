"""Layers that learn: back-propagation, and the Muon optimiser."""

from itertools import pairwise

import numpy as np

_MOMENTUM, _DECAY = 0.9, 0.02
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Of the Newton-Schulz iteration, from Jordan et al. 2024.


class Layers:
    """A stack as in core.tracking.network, of the given widths."""

    def __init__(self, widths: tuple[int, ...], rng: np.random.Generator, gain: float = 1.0) -> None:
        self.weights = [
            (gain * rng.normal(0, np.sqrt(1.5 / inputs), (inputs + 1, outputs))).astype(np.float32)
            for inputs, outputs in pairwise(widths)
        ]
        self._momenta = [np.zeros_like(layer) for layer in self.weights]
        self._inputs: list[np.ndarray] = []

    def forward(self, values: np.ndarray) -> np.ndarray:
        self._inputs = []
        for depth, layer in enumerate(self.weights):
            self._inputs.append(np.maximum(values, 0, out=values) if depth else values)
            values = values @ layer[:-1]
            values += layer[-1]
        return values

    def backward(self, slope: np.ndarray, to_input: bool = True) -> tuple[np.ndarray, list[np.ndarray]]:
        """From a loss' gradient by the last output, those by the input (if wanted) and by each layer."""
        gradients = []
        for depth in reversed(range(len(self.weights))):
            gradients.append(np.vstack([self._inputs[depth].T @ slope, slope.sum(axis=0)]))
            if depth or to_input:
                slope = slope @ self.weights[depth][:-1].T
            if depth:
                slope *= self._inputs[depth] > 0
        return slope, gradients[::-1]

    def descend(self, slope: np.ndarray, rate: float, to_input: bool = True) -> np.ndarray:
        """One step, equally long in each direction of the gradient. Returns the gradient by the input."""
        slope, gradients = self.backward(slope, to_input)
        for layer, momentum, gradient in zip(self.weights, self._momenta, gradients, strict=True):
            momentum *= _MOMENTUM
            momentum += gradient
            layer *= 1 - rate * _DECAY
            layer -= rate * _orthogonalised(gradient + _MOMENTUM * momentum)
        return slope


def _orthogonalised(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = _QUINTIC[0] * matrix + matrix @ (_QUINTIC[1] * gram + _QUINTIC[2] * (gram @ gram))
    return matrix
