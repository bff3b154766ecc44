"""Who is filmed for training, through what camera, and with which faults in the mask."""

from dataclasses import astuple, dataclass

import numpy as np

from calibration.figure import Figure
from core.body.skeleton import STATURE

# The columns of Shots.setups. The camera, in metres and radians; pixels to the metre; our skeleton's scale.
DISTANCE, HEIGHT, PITCH, ROLL, METRE, SCALE = range(6)
# Metres of ragged edge and of swelling; the share of blur; and the share of the thighs that a skirt covers.
RAGGED, SWELLING, BLUR, SKIRT = range(6, 10)
# Where the picture ends, in metres above the hips or as a share of the legs; whether it crops the top and
# sides too; and chances in each frame.
CUT, CRAMPED, HOLES, SHADOWS, CLUTTER = range(10, 15)


@dataclass(frozen=True, eq=False)
class Shots:
    """The arrays of N Figures, stacked, and how each is filmed: setups (N, 15)."""

    bones: np.ndarray
    spheres: np.ndarray
    radii: np.ndarray
    postures: np.ndarray
    setups: np.ndarray

    @classmethod
    def random(cls, cut_off: np.ndarray, rng: np.random.Generator) -> "Shots":
        """Where `cut_off` (N,), the picture's bottom edge crosses the body below the chest."""
        count = len(cut_off)
        figures = [Figure.random(rng).dressed(rng) for _ in range(count)]
        setups = np.zeros((count, 15))

        def sometimes(chance: float, low: float, high: float) -> np.ndarray:
            return (rng.random(count) < chance) * rng.uniform(low, high, count)

        distance = np.exp(rng.uniform(np.log(2.1), np.log(9), count)) * np.where(cut_off, 0.55, 1)
        height = np.where(
            cut_off, rng.uniform(0.8, 1.7, count), np.clip(rng.lognormal(0.2, 0.4, count), 0.3, 3.2)
        )
        downward = np.arctan2(height - np.where(cut_off, 1.3, 0.9), distance)
        setups[:, DISTANCE], setups[:, HEIGHT] = distance, height
        setups[:, PITCH] = downward * rng.uniform(0.2, 1.2, count) + rng.normal(0, 0.04, count)
        setups[:, ROLL] = rng.normal(0, 0.03, count)
        setups[:, METRE] = rng.uniform(36, 50, count) * np.where(cut_off, 1.25, 1)
        setups[:, SCALE] = [STATURE / figure.stature() for figure in figures]
        setups[:, RAGGED], setups[:, SWELLING] = rng.uniform(0, 0.012, count), rng.normal(0.002, 0.007, count)
        setups[:, BLUR] = sometimes(0.45, 0, 1)
        setups[:, CUT] = cut_off * np.where(
            rng.random(count) < 0.7, *rng.uniform((-0.25, 0.2), (0.2, 1.0), (count, 2)).T
        )
        setups[:, CRAMPED] = rng.random(count) < np.where(cut_off, 0.3, 0.08)
        setups[:, HOLES], setups[:, SHADOWS] = rng.random((2, count)) ** 2
        setups[:, CLUTTER], setups[:, SKIRT] = sometimes(0.2, 0, 1), sometimes(0.1, 0.3, 1)
        bones, spheres, radii, postures = map(np.array, zip(*map(astuple, figures), strict=True))
        return cls(bones, spheres, radii, postures, setups)
