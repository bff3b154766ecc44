"""What the other methods learn from: a model's own motions, rendered afresh and seen through its senses."""

from typing import NamedTuple

import numpy as np

from calibration.appearance import Studio
from calibration.labelling import Labelled
from calibration.spaces import FRAME_SCALES
from calibration.states import frames_away
from calibration.training import repertoire_of
from core.body.motion import Motion
from core.methods.inputs import inputs_from, travel_of
from core.methods.points import COSINE, FRAME_AXES, IN_A_MIRROR, N_EVEN, N_ODD, POINT_SIZE, SINE, VIEW_WEIGHT
from core.models.inference import nearest
from core.tracking.motion_model import CHANGE_FRAMES, VIEW_STEP, MotionModel

_RENDERS = (16_000, 5_000)  # Pairs of frames at most, in each framing. Their mirror images count too.
_RENDERS_PER_FRAME = 16
_NO_CHANGE = 0.08  # The share of examples that are like a track's first frames.
_NO_TRAVEL = 0.15  # And of those on a treadmill, or before a camera that follows.
_PACE_SD, _TRAVEL_SDS = 0.2, np.array([[0.1], [0.25]])  # A share; metres a second, across and in depth.
_ON_THE_WAY = 0.3  # Metres a second.
_BATCH = 500  # Frames.


class Pairs(NamedTuple):
    """inputs (N, I) and points (N, POINT_SIZE), in random order, each followed by its mirror image."""

    inputs: np.ndarray
    points: np.ndarray


class Lessons:
    """Motions of some `lengths`, as frames (T, FRAME_SIZE) and as scores (T, len(FRAME_AXES)) in `basis`.

    `chances` (T,) follow the model's prior.
    """

    def __init__(self, model: MotionModel) -> None:
        self._model, self._rng = model, np.random.default_rng(0)
        frames = [space.motion.predict(space.embedding) for space in model.spaces]
        self.frames = np.vstack(frames)
        self.lengths = [length for space in model.spaces for length in space.lengths.tolist()]
        cells = _nearest_states(model)
        self.chances = model.states.prior[cells] / np.bincount(cells)[cells]
        self.chances /= self.chances.sum()

        mean, axes = _principal_axes([np.split(each * FRAME_SCALES, 2) for each in frames])
        self.scores = (self.frames * FRAME_SCALES - mean) @ axes.T
        self.basis = {"mean": mean / FRAME_SCALES, "axes": axes / FRAME_SCALES}

        cuts, names = np.cumsum(self.lengths)[:-1], np.array(model.activities)[model.states.activities[cells]]
        takes = [
            Labelled(Motion.integrate(take), labels)
            for take, labels in zip(np.split(self.frames, cuts), np.split(names, cuts), strict=True)
        ]
        repertoire = repertoire_of({"all": takes}, mirrored=False, free_arms=True)
        self._studio = Studio(repertoire, model.senses.network, model.senses.descriptor)

    def pairs(self, framing: int) -> Pairs:
        """People who stay in one place are mostly seen square on."""
        rng, senses = self._rng, self._model.senses
        count = min(_RENDERS[framing], _RENDERS_PER_FRAME * len(self.frames))
        rows = rng.choice(len(self.frames), count, p=self.chances)
        still = np.hypot(*travel_of(self.frames[rows], np.zeros(count))) < _ON_THE_WAY
        square_on = rng.normal(np.pi * rng.integers(2, size=count), 0.5)
        views = np.where(still & (rng.random(count) < 0.5), square_on, rng.uniform(0, 2 * np.pi, count))
        pieces = np.column_stack([frames_away(self.lengths, -CHANGE_FRAMES)[rows], rows])
        features = self._studio.film(pieces, views / VIEW_STEP, framing)[0] @ senses.projection[framing]
        change = (features[1::2] - features[::2]) * (rng.random((count, 1)) > _NO_CHANGE)
        shapes, points = np.hstack([features[1::2], change]), np.empty((count, POINT_SIZE))
        points[:, FRAME_AXES] = self.scores[rows]
        points[:, SINE], points[:, COSINE] = VIEW_WEIGHT * np.sin(views), VIEW_WEIGHT * np.cos(views)
        travel = travel_of(self.frames[rows], views) * rng.normal(1, _PACE_SD, count)
        travel += _TRAVEL_SDS * rng.normal(size=travel.shape)
        sideways, nearer = travel * (rng.random(count) > _NO_TRAVEL)
        mirrored = inputs_from(shapes * np.tile(senses.mirror_signs[framing], 2), -sideways, nearer)
        inputs = np.stack([inputs_from(shapes, sideways, nearer), mirrored], axis=1)
        points = np.stack([points, points * IN_A_MIRROR], axis=1)
        return Pairs(inputs.reshape(2 * count, -1), points.reshape(2 * count, -1))


def _nearest_states(model: MotionModel) -> np.ndarray:
    cells = []
    for index, space in enumerate(model.spaces):
        own = np.flatnonzero(model.states.spaces == index)
        for latents in np.array_split(space.embedding, 1 + len(space.embedding) // _BATCH):
            cells.append(own[nearest(latents, model.states.latents[own], 1)[0][:, 0]])
    return np.concatenate(cells)


def _principal_axes(halves: list[list[np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Of each space's frames and their mirror images: the mean, and the even and then the odd axes."""
    own, mirrored = (np.vstack(half) for half in zip(*halves, strict=True))
    mean = (own + mirrored).mean(axis=0) / 2
    even, odd = (
        np.linalg.eigh(part.T @ part)[1].T[::-1] for part in (own + mirrored - 2 * mean, own - mirrored)
    )
    return mean, np.vstack([even[: N_EVEN - 1], odd[: N_ODD - 1]])
