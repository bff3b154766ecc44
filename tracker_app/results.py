"""What tracking gives, in the user's units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from core.body.angles import ANGLES, joint_angles
from core.body.skeleton import N_JOINTS, N_ROTATING, POSE_SIZE, STATURE, by_part
from core.camera import Lens, project
from core.tracking.body_image import CAMERA_HEIGHT, CLEARANCE, HEADING, PITCH, ROLL, place
from core.tracking.tracker import Estimate

# Metres, for a joint of a leg that is below the picture.
_UNSEEN_ERRORS = by_part(knee=0.25, ankle=0.35, toe=0.35)


@dataclass(frozen=True, eq=False)
class Insight:
    """What lies behind a pose.

    particles (P, Q) and weights (P,), in the pose's latent space; the belief over views (N_VIEWS,) and over
    the model's activities; and each rival hypothesis' share of it, and joints (J, 3).
    """

    particles: np.ndarray
    weights: np.ndarray
    views: np.ndarray
    activities: np.ndarray
    rivals: list[tuple[float, np.ndarray]]

    @classmethod
    def of(cls, estimate: Estimate, scale: float) -> "Insight | None":
        if (thoughts := estimate.thoughts) is None:
            return None
        own, rivals = estimate.particles, []
        for share, rival in thoughts.rivals:
            scene = estimate.scene.copy()
            scene[:POSE_SIZE] = rival.frame[:POSE_SIZE]
            scene[HEADING] += rival.view - own.view
            rivals.append((share, scale * place(scene)[0]))
        return cls(own.latents, own.weights, thoughts.views, thoughts.activities, rivals)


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
    space: int = -1  # The model's latent space that `latent` is in.
    person: int = 0
    hint: str = ""  # What the user could do for a better track.
    insight: Insight | None = None

    @classmethod
    def absent(cls, frame: int, time: float, latent_axes: int) -> "TrackedPose":
        shapes = ((N_JOINTS, 3), (N_JOINTS, 2), N_JOINTS, len(ANGLES), (N_ROTATING, 3), latent_axes, 3)
        return cls(frame, time, "absent", "", math.nan, *(np.full(shape, np.nan) for shape in shapes))

    @classmethod
    def of(cls, frame: int, time: float, estimate: Estimate, lens: Lens, stature: float) -> "TrackedPose":
        scene, confidence, scale = estimate.scene, estimate.confidence, stature / STATURE
        joints, frames, _ = place(scene)
        pixels = lens.to_pixels(project(joints, scene[CAMERA_HEIGHT], scene[PITCH], scene[ROLL])[:, :2])
        joints[:, 1] -= min(scene[CLEARANCE], 0)  # The fit may dip into a shadow; a foot cannot.
        sd = confidence.joint_errors(joints)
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
            angles=joint_angles(frames),
            rotations=scene[:POSE_SIZE].reshape(N_ROTATING, 3),
            latent=estimate.particles.weights @ estimate.particles.latents,
            camera=np.array(
                [scale * scene[CAMERA_HEIGHT], math.degrees(scene[PITCH]), math.degrees(scene[ROLL])]
            ),
            space=estimate.particles.space,
            hint=confidence.hint,
            insight=Insight.of(estimate, scale),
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
