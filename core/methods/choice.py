"""What the other methods share: the choice, over time, among the poses that each offers for a frame.

A silhouette cannot tell front from back, so travel and continuity do, by the forward-backward algorithm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.methods.inputs import inputs_of, travel_of
from core.methods.points import FRAME_AXES, OTHER_LEG, TWIN, Basis, views_of
from core.methods.stored import Arrays, under, unpacked
from core.models.inference import nearest
from core.models.kernels import squared_distances
from core.tracking.evidence import Evidence
from core.tracking.flips import Flip
from core.tracking.inference import Thoughts, Verdict
from core.tracking.motion_model import N_VIEWS, VIEW_STEP, MotionModel
from core.tracking.particles import Particles

_STEP_WIDTH, _STEP_POWER = 0.15, 5.0  # Of a Student-t in the squared distance between successive points.
_TRAVEL_WIDTH, _TRAVEL_FLOOR = 8.0, 0.01  # And of one in the error of the travel.
_FACING = 0.25  # Log odds in each frame that somebody who stays in one place faces the camera.
_CAUTION = 2.0  # See Verdict.
_ONE_POSE = 0.4  # The squared distance within which points are one hypothesis.
_MOST_RIVALS, _LEAST_RIVAL = 2, 0.05


@dataclass(frozen=True, eq=False)
class Offer:
    """A method's inputs for a frame, and its points (K, POINT_SIZE) with their likelihood and belief (K,).

    `links` (K, K before) say how well each follows each point of the step `ticks` model frames before.
    """

    inputs: np.ndarray
    points: np.ndarray
    likelihood: np.ndarray
    belief: np.ndarray
    links: np.ndarray
    ticks: int


class Method:
    """An Inference. `first` is each framing's GP from the inputs, with which every method begins."""

    def __init__(self, arrays: Arrays, model: MotionModel) -> None:
        self.arrays, self.basis, self._model = arrays, Basis(arrays["mean"], arrays["axes"]), model
        self.first = cache(lambda framing: unpacked("first", self.part(framing)))
        self._states = (model.state_frames - self.basis.mean) @ np.linalg.pinv(self.basis.axes)
        self._halves = np.vecdot(self._states, self._states) / 2

    def part(self, framing: int) -> Arrays:
        return under(f"{framing}.", self.arrays)

    def propose(self, inputs: np.ndarray, framing: int) -> tuple[np.ndarray, np.ndarray]:
        """The points (K, POINT_SIZE) that may lie behind one frame's inputs, and their chances (K,)."""
        raise NotImplementedError

    def settle(self, point: np.ndarray, step: Offer, framing: int) -> np.ndarray:
        """The method's last word on the point that was chosen."""
        return point

    def start(self, evidence: Evidence) -> Offer:
        return self._offer(None, evidence, 1)

    def forward(self, last: Offer, evidence: Evidence, ticks: int, swing: float) -> Offer:
        return self._offer(last, evidence, ticks)

    def smooth(self, steps: Sequence[Offer]) -> list[np.ndarray]:
        beliefs, future = [], np.ones(len(steps[-1].points))
        for step in reversed(steps):
            beliefs.append(step.belief * future / (step.belief @ future))
            future = (future * step.likelihood) @ step.links
            future /= future.sum()
        return beliefs[::-1]

    def decide(
        self, step: Offer, belief: np.ndarray, evidence: Evidence, flips: Sequence[Flip], thinking_aloud: bool
    ) -> Verdict:
        points = step.points
        for flip in flips:
            points = points * (TWIN if flip.kind == "front-back" else OTHER_LEG)
        (share, point), *rivals = _hypotheses(points, belief)
        point, thoughts = self.settle(point, step, evidence.framing), None
        if thinking_aloud:
            views = np.rint(views_of(points) / VIEW_STEP).astype(int) % N_VIEWS
            thoughts = Thoughts(
                np.bincount(views, belief, N_VIEWS),
                np.bincount(self._activities(points), belief, len(self._model.activities)),
                [(weight, self.particles(rival)) for weight, rival in rivals],
                evidence,
            )
        distance = nearest(step.inputs[None], self.first(evidence.framing).centres, 1)[1].item()
        strangeness = distance / self.arrays["usual"][evidence.framing] * (evidence.parts > 0)
        return Verdict(
            self.particles(point), self._activities(point[None])[0], share, strangeness, thoughts, _CAUTION
        )

    def particles(self, point: np.ndarray) -> Particles:
        """In none of the model's latent spaces."""
        nowhere = np.empty((0, self._model.latent_axes))
        return Particles(self.basis.frames(point), float(views_of(point)), -1, nowhere, np.empty(0))

    def _activities(self, points: np.ndarray) -> np.ndarray:
        """Those of the model's nearest states."""
        closeness = points[:, FRAME_AXES] @ self._states.T - self._halves
        return self._model.states.activities[closeness.argmax(axis=1)]

    def _offer(self, last: Offer | None, evidence: Evidence, ticks: int) -> Offer:
        inputs = inputs_of(evidence)
        points, chances = self.propose(inputs, evidence.framing)
        likelihood, links = chances * self._going(points, evidence), np.ones((len(points), 1))
        if last:
            links = (1 + squared_distances(points, last.points) / (_STEP_WIDTH * ticks)) ** -_STEP_POWER
        belief = likelihood * (links @ last.belief if last else 1)
        return Offer(inputs, points, likelihood, belief / belief.sum(), links, ticks)

    def _going(self, points: np.ndarray, evidence: Evidence) -> np.ndarray:
        """How well each point explains the travel."""
        travel, views = evidence.travel, views_of(points)
        sideways, nearer = travel_of(self.basis.frames(points), views)
        misses = travel.sideways_precision * (sideways - travel.sideways) ** 2
        misses += travel.nearer_precision * (nearer - travel.nearer) ** 2
        going = 1.0 if evidence.stationary else 1 / (1 + misses / _TRAVEL_WIDTH) + _TRAVEL_FLOOR
        return going * np.exp((evidence.facing + _FACING * evidence.rooted) / 2 * np.cos(views))


def _hypotheses(points: np.ndarray, belief: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The share and the mean of the heaviest group of like points, then of its rivals."""
    close, rest = squared_distances(points, points) < _ONE_POSE, belief.copy()
    found: list[tuple[float, np.ndarray]] = []
    while len(found) <= _MOST_RIVALS:
        weights = rest * close[(close @ rest).argmax()]
        if found and weights.sum() < _LEAST_RIVAL:
            break
        found.append((float(weights.sum()), weights @ points / weights.sum()))
        rest -= weights
    return found
