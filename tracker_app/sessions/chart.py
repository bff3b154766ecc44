"""A latent space, laid flat on two of its axes."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.tracking.motion_model import MotionModel, Space
from tracker_app.results import TrackedPose
from tracker_app.sessions.job import Job

MAPS = ("pose", "features")
_CELLS, _ARROWS = 72, 17  # Along each side.
_MARGIN = 0.18
_MOST_POINTS = 2000
# Of a step in the hidden axes against one in the plane: enough to stay on one sheet of the data.
_PULL = 0.02

Axes = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Chart:
    """Off the plane, each place takes the coordinates of the training frames that are nearest on it.

    bounds (2, 2): the lowest corner, then the highest. precisions: for each of MAPS, the log of the GP's
    precision (thesis Fig. 4.3) over the bounds, indexed [y, x]. activities (N,): of each training frame.
    arrows (A, 2, 2): places, and the chain's mean step from there.
    """

    space: Space
    number: int
    axes: Axes
    bounds: np.ndarray
    precisions: dict[str, np.ndarray]
    activities: np.ndarray
    arrows: np.ndarray

    @classmethod
    def of(cls, model: MotionModel, number: int, axes: Axes) -> "Chart":
        space, states = model.spaces[number], model.states
        flat = space.embedding[:, axes]
        margin = _MARGIN * np.ptp(flat, axis=0) + 1e-6
        bounds = np.array([flat.min(axis=0) - margin, flat.max(axis=0) + margin])

        xs, ys = (bounds[0] + np.ptp(bounds, axis=0) * (np.arange(_CELLS)[:, None] + 0.5) / _CELLS).T
        places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        some = space.embedding[:: -(-len(flat) // _MOST_POINTS)]
        latents = some[_nearest(places, some[:, axes])]
        latents[:, axes] = places
        precisions = {}
        for name, process in zip(MAPS, (space.motion, space.appearance), strict=True):
            rows = [process.variance(row) for row in np.split(latents, _CELLS)]  # At once, it takes 20 MB.
            precisions[name] = cv2.GaussianBlur(-np.log(rows), (0, 0), 1.2)
        own = np.flatnonzero(states.spaces == number)
        activities = states.activities[own[_nearest(space.embedding, states.latents[own])]]
        return cls(space, number, axes, bounds, precisions, activities, _flow(model, own, axes, bounds))

    def holds(self, pose: TrackedPose) -> bool:
        """A stored take may come from another model, with other axes."""
        return pose.space == self.number and len(pose.latent) == self.space.embedding.shape[1]

    def lift(self, place: np.ndarray, near: np.ndarray | None) -> np.ndarray:
        """The latent point at a place on the plane. Where paths cross, it stays on the one `near` is on."""
        points, axes = self.space.embedding, list(self.axes)
        target = np.zeros(points.shape[1]) if near is None else np.array(near, dtype=float)
        scales = np.full(len(target), _PULL * (near is not None))
        target[axes], scales[axes] = place, 1
        costs = points**2 @ scales - points @ (2 * scales * target)  # The squared distance, less a constant.
        width = (0.015 * np.ptp(self.bounds, axis=0).mean()) ** 2
        weights = np.exp((costs.min() - costs) / (2 * width))
        latent = weights @ points / weights.sum()
        latent[axes] = place
        return latent


def liveliest_axes(space: Space) -> Axes:
    """The two that move fastest, which are those in which a gait goes round."""
    speeds = np.median(np.abs(np.diff(space.embedding, axis=0)), axis=0)
    chosen = np.sort(np.argsort(-speeds)[:2])
    return int(chosen[0]), int(chosen[-1])


def _nearest(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    lengths = (among**2).sum(axis=1)
    blocks = np.array_split(points, len(points) // 256 + 1)
    return np.concatenate([(lengths - 2 * block @ among.T).argmin(axis=1) for block in blocks])


def _flow(model: MotionModel, own: np.ndarray, axes: Axes, bounds: np.ndarray) -> np.ndarray:
    states = model.states
    flat, successors = states.latents[:, axes], states.successors[own]
    chances = states.chances[own] * (states.spaces[successors] == states.spaces[own, None])
    steps = np.einsum("sk,skq->sq", chances, flat[successors] - flat[own, None])
    counts, *sums = (
        np.histogramdd(flat[own], _ARROWS, list(bounds.T), weights=weights)[0] for weights in (None, *steps.T)
    )
    cells = np.argwhere(counts)
    means = np.stack(sums, axis=-1)[counts > 0] / counts[counts > 0, None]
    return np.stack([bounds[0] + (cells + 0.5) * np.ptp(bounds, axis=0) / _ARROWS, means], axis=1)


class Atlas:
    """A model's charts, each made on a worker when it is first asked for."""

    def __init__(self, model: MotionModel) -> None:
        self.model = model
        self.axes = [liveliest_axes(space) for space in model.spaces]
        self._jobs: dict[tuple[int, Axes], Job[Chart]] = {}

    def chart(self, number: int) -> Chart | None:
        key = number, self.axes[number]
        if key not in self._jobs:
            self._jobs[key] = Job(lambda _: Chart.of(self.model, *key), "Charting")
        return self._jobs[key].result

    def close(self) -> None:
        for job in self._jobs.values():
            job.wait()
