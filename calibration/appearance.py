"""What motions look like: the senses that tell their poses apart, and their features from every view."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh

from calibration.examples import Repertoire
from calibration.shots import Shots
from calibration.synthesis import render
from core.body.kinematics import stand
from core.jit import kernel
from core.tracking.motion_model import CHANGE_FRAMES, N_VIEWS, VIEW_STEP
from core.tracking.network import Network, amend, perceive
from core.tracking.senses import CUT_OFF, WHOLE, Senses, description_signs, impress
from core.vision.descriptors import LEARNED

_FRAMINGS = (WHOLE, CUT_OFF)
_BODIES = (3, 1)  # For each frame and view, in each framing.
_FRAMES_PER_BODY = 8
_PROJECTED = 32
_SHOTS = 2000
_PAIRS = 30_000  # Of renders, from which the senses are learned.
_OTHER_ARMS = 0.15  # How often arms are swapped, where they are not the activity.
_TRIALS, _HARMLESS_AND_USELESS = 500, (0.05, 0.09)  # Metres.
_RIDGE = 1e-6
_DITHER = 0.003  # On a description: a cell that renders never fill must not seem free of noise.
_VARIED = 0.5  # How often a pose is varied as real people vary it.


class Studio:
    """Renders the frames of a repertoire, and looks at them with a network."""

    def __init__(self, repertoire: Repertoire, network: Network, descriptor: int = LEARNED) -> None:
        self._descriptor = descriptor
        self._repertoire, self._network, self._rng = repertoire, network, np.random.default_rng(0)
        self._shots = Shots.random(np.repeat(_FRAMINGS, _SHOTS) == CUT_OFF, self._rng)

    def senses(self) -> Senses:
        signs, own_signs = (description_signs(self._network, kind) for kind in (LEARNED, self._descriptor))
        projections, placings = [], []
        for framing in _FRAMINGS:
            rows = self._repertoire.rows(min(_PAIRS, 30 * len(self._repertoire.poses) + 5000), self._rng)
            views = self._rng.integers(N_VIEWS, size=len(rows))
            (first, *placed), (second, *_) = (self.film(rows[:, None], views, framing) for _ in range(2))
            projections.append(_telling_directions(first, second, own_signs))
            placings.append(_readout(placed[0], placed[1], signs))
        return Senses(self._network, np.array(projections), np.array(placings), self._descriptor)

    def features(
        self, senses: Senses, start: int, lengths: list[int], progress: Callable[[float], None]
    ) -> tuple:
        """For motions of these lengths, from row `start` on, and then for their mirror images.

        Returns each framing's projected features (bodies, 2 N, N_VIEWS, F), and whether each frame (2 N,) has
        the same bodies as the one CHANGE_FRAMES before it.
        """
        motions = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
        pieces = [
            piece for rows in motions for piece in np.array_split(rows, -(-len(rows) // _FRAMES_PER_BODY))
        ]
        size = senses.projection.shape[2]
        framings = [
            np.empty((bodies, sum(lengths), N_VIEWS, size), np.float32)
            for bodies in _BODIES[: len(senses.projection)]
        ]
        for piece in pieces:
            for framing, features in enumerate(framings):
                views = np.tile(np.arange(N_VIEWS), len(features))
                described, *_ = self.film(np.tile(start + piece, (len(views), 1)), views, framing)
                projected = (described @ senses.projection[framing]).reshape(-1, N_VIEWS, len(piece), size)
                features[:, piece] = projected.transpose(0, 2, 1, 3)
            progress((piece[-1] + 1) / sum(lengths))
        mirrored = (
            np.concatenate([features, features[:, :, -np.arange(N_VIEWS)] * signs.astype(np.float32)], axis=1)
            for features, signs in zip(framings, senses.mirror_signs, strict=True)
        )
        return list(mirrored), np.tile(
            np.concatenate([piece >= piece[0] + CHANGE_FRAMES for piece in pieces]), 2
        )

    def trust(self, rows: np.ndarray) -> float:
        """How far the hand may be heeded on these frames, by how much it would spoil their true poses."""
        rows, views = self._rng.choice(rows, _TRIALS), self._rng.uniform(0, 2 * np.pi, _TRIALS)
        poses = self._repertoire.poses[rows]
        grids = render(
            poses, views, self._shots, self._rng.integers(_SHOTS, size=_TRIALS), self._rng, False
        ).grids
        percepts = [perceive(self._network.eye, grid) for grid in grids]
        amended = [
            amend(self._network.hand, seen, seen, *true)[0]
            for seen, *true in zip(percepts, poses, views, strict=True)
        ]
        moved = stand(np.array(amended))[0] - stand(poses)[0]
        harm = np.percentile(np.linalg.norm(moved - moved[:, :1], axis=-1).mean(axis=1), 80)
        return float(np.interp(harm, _HARMLESS_AND_USELESS, (1, 0)))

    def film(self, rows: np.ndarray, views: np.ndarray, framing: int) -> tuple[np.ndarray, ...]:
        """Descriptions, impressions and placings of pieces (P, T), each on one person and from one view."""
        rng, (count, length) = self._rng, rows.shape
        poses = self._repertoire.poses[rows]
        middle = rows[:, length // 2]
        swapped = np.where(self._repertoire.gesturing[middle], 0, _OTHER_ARMS)
        varied = self._repertoire.varied(middle, swapped, _VARIED, rng)
        poses += (varied - poses[:, length // 2])[:, None]
        angles = VIEW_STEP * (views + rng.uniform(-0.5, 0.5, count))
        chosen = framing * _SHOTS + rng.integers(_SHOTS, size=count)
        renders = render(
            poses.reshape(rows.size, -1),
            angles.repeat(length),
            self._shots,
            chosen.repeat(length),
            rng,
            descriptor=self._descriptor,
        )
        impressions = np.empty((rows.size, len(description_signs(self._network, LEARNED))))
        _impress_all(self._network.eye, renders.features, renders.grids, impressions)
        described = impressions if self._descriptor == LEARNED else rng.normal(renders.descriptions, _DITHER)
        return described, impressions, renders.placings


@kernel
def _impress_all(eye: tuple, features: np.ndarray, grids: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(grids)):
        for i, value in enumerate(impress(eye, features[t], grids[t])[0]):
            out[t, i] = value


def _telling_directions(first: np.ndarray, second: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Where pose and view vary most against body and noise, from two renders of each: an eigenproblem."""
    within, total = np.cov(first - second, rowvar=False) / 2, np.cov(first + second, rowvar=False)
    unmirrored = np.equal.outer(signs, signs)  # The rest cancels against the mirror images.
    directions = eigh(total * unmirrored, within * unmirrored + _RIDGE * np.diag(np.diag(total)))[1]
    directions = directions[:, ::-1][:, :_PROJECTED]
    return directions * np.equal.outer(signs, np.sign(signs @ directions**2))


def _readout(impressions: np.ndarray, targets: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Least-squares weights from the impressions that a mirror keeps, and a constant."""
    even = np.append(signs > 0, True)
    design = np.column_stack([impressions[:, even[:-1]], np.ones(len(impressions))])
    weights = np.zeros((len(even), targets.shape[1]))
    weights[even] = np.linalg.solve(design.T @ design + 1e-6 * np.eye(even.sum()), design.T @ targets)
    return weights
