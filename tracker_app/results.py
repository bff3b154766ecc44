"""What tracking gives, in the user's units."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from core.body.angles import ANGLES, joint_angles
from core.body.skeleton import N_JOINTS, N_ROTATING, POSE_SIZE, STATURE, by_part
from core.camera import Lens, project
from core.jit import kernel
from core.tracking.body_image import CAMERA_HEIGHT, CLEARANCE, HEADING, PITCH, ROLL, place
from core.tracking.evidence import Evidence
from core.tracking.particles import Particles
from core.tracking.tracker import Estimate

if TYPE_CHECKING:
    from core.methods.slides import Landscape

Landscapes = Callable[[Evidence], "Landscape"]

# Metres, for a joint of a leg that is below the picture.
_UNSEEN_ERRORS = by_part(knee=0.25, ankle=0.35, toe=0.35)


class Ambiguity(NamedTuple):
    """What one silhouette leaves open, by NCCA.

    grid (H, W): the log-likelihood over two of the pose's private axes, with ticks across (W,) and up (H,).
    Its modes, best supported first, have places (K, 2) on it, weights (K,) and joints (K, J, 3).
    """

    across: np.ndarray
    up: np.ndarray
    grid: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    joints: np.ndarray


@dataclass(frozen=True, eq=False)
class Insight:
    """What lies behind a pose.

    particles (P, Q) and weights (P,), in the pose's latent space; the belief over views (N_VIEWS,) and over
    the model's activities; and each rival hypothesis' share of it, and joints (J, 3). `ambiguity` is
    there if the model has NCCA, and takes some milliseconds to call.
    """

    particles: np.ndarray
    weights: np.ndarray
    views: np.ndarray
    activities: np.ndarray
    rivals: list[tuple[float, np.ndarray]]
    ambiguity: Callable[[], Ambiguity] | None = None

    @classmethod
    def of(cls, estimate: Estimate, scale: float, landscapes: Landscapes | None) -> "Insight | None":
        if (thoughts := estimate.thoughts) is None:
            return None
        own = estimate.particles
        placed = partial(_in_place_of, estimate.scene, own.view, scale)
        rivals = [(share, placed(rival)) for share, rival in thoughts.rivals]
        ambiguity = partial(_ambiguity, landscapes, thoughts.evidence, placed) if landscapes else None
        return cls(own.latents, own.weights, thoughts.views, thoughts.activities, rivals, ambiguity)


def _in_place_of(scene: np.ndarray, view: float, scale: float, rival: Particles) -> np.ndarray:
    scene = scene.copy()
    scene[:POSE_SIZE] = rival.frame[:POSE_SIZE]
    scene[HEADING] += rival.view - view
    return scale * place(scene)[0]


def _ambiguity(
    landscapes: Landscapes, evidence: Evidence, placed: Callable[[Particles], np.ndarray]
) -> Ambiguity:
    found = landscapes(evidence)
    return Ambiguity(*found[:5], np.array([placed(pose) for pose in found.poses]))


@kernel
def _seen(scene: np.ndarray) -> tuple:
    """The joints in the world and in the image plane, and the anatomical angles."""
    joints, frames, _ = place(scene)
    plane = project(joints, scene[CAMERA_HEIGHT], scene[PITCH], scene[ROLL])[:, :2]
    for j in range(N_JOINTS):
        joints[j, 1] -= min(scene[CLEARANCE], 0)  # The fit may dip into a shadow; a foot cannot.
    return joints, plane, joint_angles(frames)


@dataclass(frozen=True, eq=False)
class TrackedPose:
    """One frame. docs/formats.md defines the fields; where status is "absent", the numbers are NaN."""

    frame: int
    time: float
    status: str
    activity: str
    heading: float
    joints: np.ndarray
    pixels: np.ndarray
    sd: np.ndarray
    angles: np.ndarray
    rotations: np.ndarray
    latent: np.ndarray
    camera: np.ndarray  # Its height in metres, and its pitch (down) and roll in degrees.
    space: int = -1  # The model's latent space that `latent` is in; -1 for the other methods.
    person: int = 0
    hint: str = ""  # What the user could do for a better track.
    insight: Insight | None = None

    @classmethod
    def absent(cls, frame: int, time: float, latent_axes: int) -> "TrackedPose":
        shapes = ((N_JOINTS, 3), (N_JOINTS, 2), N_JOINTS, len(ANGLES), (N_ROTATING, 3), latent_axes, 3)
        blanks: list[Any] = [np.full(shape, np.nan) for shape in shapes]
        return cls(frame, time, "absent", "", math.nan, *blanks)

    @classmethod
    def of(
        cls,
        frame: int,
        time: float,
        estimate: Estimate,
        lens: Lens,
        stature: float,
        landscapes: Landscapes | None = None,
    ) -> "TrackedPose":
        scene, confidence, scale = estimate.scene, estimate.confidence, stature / STATURE
        joints, plane, angles = _seen(scene)
        pixels = lens.to_pixels(plane)
        sd = confidence.joint_errors(joints)
        particles = estimate.particles
        if confidence.legs_cut:
            sd = np.maximum(sd, _UNSEEN_ERRORS * (pixels[:, 1] > lens.height))
        return cls(
            frame=frame,
            time=time,
            status="unsure" if confidence.doubt else "tracking",
            activity=estimate.activity,
            heading=math.degrees(scene[HEADING]) % 360,
            joints=scale * joints,
            pixels=pixels,
            sd=scale * sd,
            angles=angles,
            rotations=scene[:POSE_SIZE].reshape(N_ROTATING, 3),
            latent=np.dot(particles.weights, particles.latents) + (math.nan if particles.space < 0 else 0),
            camera=np.array(
                [scale * scene[CAMERA_HEIGHT], math.degrees(scene[PITCH]), math.degrees(scene[ROLL])]
            ),
            space=particles.space,
            hint=confidence.hint,
            insight=Insight.of(estimate, scale, landscapes),
        )


@dataclass(frozen=True, eq=False)
class Track:
    """The fields of TrackedPose but its hint and insight, each with a first axis over the frames."""

    frame: np.ndarray
    time: np.ndarray
    status: np.ndarray
    activity: np.ndarray
    heading: np.ndarray
    joints: np.ndarray
    pixels: np.ndarray
    sd: np.ndarray
    angles: np.ndarray
    rotations: np.ndarray
    latent: np.ndarray
    camera: np.ndarray
    space: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, poses: Sequence[TrackedPose]) -> "Track":
        return cls(*(np.array([getattr(pose, field.name) for pose in poses]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.frame)
