"""How a model does on renders of given motion, on bodies and through cameras that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from calibration.joint_names import LIMBS
from calibration.labelling import Labelled
from calibration.shots import Shots
from calibration.synthesis import spoiled_silhouette
from core.body.kinematics import turn_about_y
from core.body.motion import RATE, Motion
from core.body.skeleton import both
from core.camera import Lens
from core.tracking.body_image import place
from core.tracking.inference import Dplsa, Inference
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import sight
from core.tracking.tracker import Estimate, PoseTracker

_LENS = Lens(1600, 800, fov=90)  # Wide enough for any piece, at a webcam's pixels to the metre.
_HEADINGS = (-0.3, 0.8, -1.3)  # Radians, on average over a piece.
_PIECE = 180  # Frames.
SCORED_JOINTS = [joint for limb in LIMBS for part in limb for joint in both(part)]


@dataclass
class Assessment:
    """For each true activity: each frame's mean error in metres, and how often each activity was named."""

    held_out: bool
    errors: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    named: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def __str__(self) -> str:
        what = (
            "motion that was held out of training"
            if self.held_out
            else "the takes, too short to hold any out"
        )
        width = max(len(activity) for activity in [*self.named, "Activity"])
        lines = [
            f"Tracked on renders of {what}:",
            f"{'Activity':{width}}  Frames  Error, mm  Named right, %  Taken for, %",
        ]
        for activity, named in sorted(self.named.items()):
            total = named.total()
            others = [
                f"{name} {100 * n / total:.0f}"
                for name, n in named.most_common()
                if name != activity and n > total / 200
            ]
            figures = (
                f"{total:6}  {_millimetres(self.errors[activity]):>9}  {100 * named[activity] / total:14.0f}"
            )
            lines.append(f"{activity:{width}}  {figures}  {', '.join(others)}".rstrip())
        total, right = (
            sum(named.total() for named in self.named.values()),
            sum(n[a] for a, n in self.named.items()),
        )
        error = _millimetres([error for errors in self.errors.values() for error in errors])
        return "\n".join([*lines, f"{'All':{width}}  {total:6}  {error:>9}  {100 * right / total:14.0f}"])


def assess(
    model: MotionModel,
    takes: Sequence[Labelled],
    held_out: bool,
    progress: Callable[[float], None],
    method: Callable[[MotionModel], Inference] = Dplsa,
) -> Assessment:
    rng, tracker, assessment = (
        np.random.default_rng(1),
        PoseTracker(model, causal=False, method=method),
        Assessment(held_out),
    )
    for number, (motion, activities) in enumerate(takes, 1):
        for rows in np.array_split(np.arange(len(motion)), -(-len(motion) // _PIECE)):
            for heading in _HEADINGS:
                staged = _staged(motion[rows[0] : rows[-1] + 1], heading)
                estimates = _track(tracker, model, staged, rng)
                for activity, truth, estimate in zip(
                    activities[rows].tolist(), staged.joints(), estimates, strict=True
                ):
                    assessment.named[activity][estimate.activity if estimate else "nobody"] += 1
                    if estimate:
                        misses = place(estimate.scene)[0] - truth
                        assessment.errors[activity].append(
                            np.linalg.norm(misses[SCORED_JOINTS] - misses[0], axis=1).mean()
                        )
        progress(number / len(takes))
    return assessment


def _staged(motion: Motion, heading: float) -> Motion:
    turn = heading - motion.headings.mean()
    path = turn_about_y(motion.path - motion.path.mean(axis=0) * (1, 0, 1), turn)
    distance = max(5.0, 2.5 + (path[:, 2] + np.abs(path[:, 0])).max())
    return Motion(motion.poses, motion.headings + turn, path - (0, 0, distance))


def _track(
    tracker: PoseTracker, model: MotionModel, motion: Motion, rng: np.random.Generator
) -> Iterator[Estimate | None]:
    shots = Shots.random(np.zeros(1, dtype=bool), rng)
    for index, frame in enumerate(zip(motion.poses, motion.headings, motion.path, strict=True)):
        silhouette = spoiled_silhouette(*frame, shots, _LENS, rng)
        yield from tracker.update(
            index / RATE, sight(index / RATE, silhouette, model) if silhouette else None
        )
    yield from tracker.finish()


def _millimetres(errors: list[float]) -> str:
    return f"{1000 * np.mean(errors):.0f}" if errors else "-"
