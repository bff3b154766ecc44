"""What tracking gives, in the user's units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from core.body.angles import ANGLES, joint_angles
from core.body.skeleton import N_JOINTS, N_ROTATING, POSE_SIZE, STATURE
from core.camera import Lens, project
from core.tracking.body_image import CAMERA_HEIGHT, CLEARANCE, HEADING, PITCH, ROLL, place
from core.tracking.tracker import Estimate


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

    @classmethod
    def absent(cls, frame: int, time: float, latent_axes: int) -> "TrackedPose":
        shapes = ((N_JOINTS, 3), (N_JOINTS, 2), N_JOINTS, len(ANGLES), (N_ROTATING, 3), latent_axes)
        return cls(frame, time, "absent", "", math.nan, *(np.full(shape, np.nan) for shape in shapes))

    @classmethod
    def of(cls, frame: int, time: float, estimate: Estimate, lens: Lens, stature: float) -> "TrackedPose":
        scene, scale = estimate.scene, stature / STATURE
        joints, frames, _ = place(scene)
        pixels = lens.to_pixels(project(joints, scene[CAMERA_HEIGHT], scene[PITCH], scene[ROLL])[:, :2])
        joints[:, 1] -= min(scene[CLEARANCE], 0)  # The fit may dip into a shadow; a foot cannot.
        return cls(
            frame=frame,
            time=time,
            status="tracking" if estimate.confidence.sure else "unsure",
            activity=estimate.activity,
            heading=math.degrees(scene[HEADING]) % 360,
            joints=scale * joints,
            pixels=pixels,
            sd=scale * estimate.confidence.joint_errors(joints),
            angles=joint_angles(frames),
            rotations=scene[:POSE_SIZE].reshape(N_ROTATING, 3),
            latent=estimate.particles.weights @ estimate.particles.latents,
        )


@dataclass(frozen=True, eq=False)
class Track:
    """The fields of TrackedPose, each with a first axis over the frames."""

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

    @classmethod
    def of(cls, poses: Sequence[TrackedPose]) -> "Track":
        return cls(*(np.array([getattr(pose, field.name) for pose in poses]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.frame)
