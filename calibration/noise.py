"""How far rendered features stray from what their states expect."""

import numpy as np

from calibration.states import frames_away
from core.tracking.motion_model import CHANGE_FRAMES, N_VIEWS, Space, States, expected_features

# Samples for each axis. A short take gives few bodies, so lean on the projection's unit covariance.
_DOUBT = 20


class NoiseSums:
    def __init__(self) -> None:
        self._products: list[np.ndarray] = []
        self._counts: list[list[int]] = []

    def add(
        self,
        space: Space,
        states: States,
        cells: np.ndarray,
        framings: list[np.ndarray],
        same_body: np.ndarray,
    ) -> None:
        """Each framing has features (bodies, N, N_VIEWS, F); `cells` (N,) are the frames' states."""
        earlier = frames_away(space.lengths.tolist(), -CHANGE_FRAMES)[same_body]
        size = framings[0].shape[-1]
        products = np.empty((len(framings), N_VIEWS, 2 * size, 2 * size))
        for framing, features in enumerate(framings):
            expected = expected_features(space.appearance_in(framing, size), states.latents, states.earlier)
            for view in range(N_VIEWS):
                now, before = features[:, same_body, view], features[:, earlier, view]
                residuals = np.concatenate([now, now - before], axis=-1) - expected[cells[same_body], view]
                residuals = residuals.reshape(-1, 2 * size)
                products[framing, view] = residuals.T @ residuals
        self._products.append(products)
        self._counts.append([len(features) * len(earlier) for features in framings])

    def covariances(self) -> np.ndarray:
        """(G, N_VIEWS, 2 F, 2 F)."""
        products, counts = np.sum(self._products, axis=0), np.sum(self._counts, axis=0)
        doubt = _DOUBT * products.shape[-1]
        return (products + doubt * np.eye(products.shape[-1])) / (counts[:, None, None, None] + doubt)
