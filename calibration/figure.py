"""Random people, for training and for the demo."""

from dataclasses import dataclass, replace

import numpy as np

from core.body.kinematics import articulate, lowest_sole
from core.body.shape import N_SPHERES, PARTS, RADII, SPHERE_OFFSETS, SPHERE_PARTS, SPHERES, sphere_centres
from core.body.skeleton import INDEX, MIRRORED, N_JOINTS, OFFSETS, mirror_pose, pose_of
from core.jit import kernel

# Radians by which people's habitual postures differ. Limbs are mirrored.
_POSTURE = pose_of(
    pelvis=(0.03, 0, 0),
    spine=(0.03, 0, 0),
    neck=(0.08, 0, 0),
    left_shoulder=(0.07, 0.07, 0.06),
    left_elbow=(0, 0.15, 0),
    left_hip=(0.02, 0.05, 0.015),
    left_ankle=(0.05, 0.1, 0),
)

# How often each is worn, and the metres that it adds at most: a jacket, a T-shirt, trousers, shorts, hair.
_GARMENTS = (
    (
        0.25,
        {
            "buttock": 0.035,
            "waist": 0.04,
            "chest": 0.025,
            "collar": 0.02,
            "shoulder": 0.02,
            "elbow": 0.025,
            "wrist": 0.02,
        },
    ),
    (0.25, {"buttock": 0.015, "waist": 0.03, "shoulder": 0.015}),
    (0.3, {"hip": 0.01, "knee": 0.025, "calf": 0.018, "ankle": 0.03, "heel": 0.01, "toe": 0.008}),
    (0.1, {"hip": 0.025, "knee": 0.012}),
    (0.2, {"nape": 0.035, "jaw": 0.025, "skull": 0.012}),
)


@dataclass(frozen=True, eq=False)
class Figure:
    """One body: bone offsets (J, 3), sphere offsets (S, 3), radii (S,), and what it adds to every pose."""

    bones: np.ndarray
    spheres: np.ndarray
    radii: np.ndarray
    posture: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Figure":
        lengths = rng.normal(1, 0.04, N_JOINTS)
        lengths[INDEX["left_hip"]] += rng.normal(0, 0.08)
        lengths = lengths[np.minimum(np.arange(N_JOINTS), MIRRORED)]
        girth = np.exp(rng.normal(0.02, 0.09)) * np.exp(rng.normal(0, 0.05, len(PARTS)))
        girth[PARTS.index("head")] = rng.uniform(0.92, 1.2)
        # Left and right spheres draw the same numbers.
        twins = [SPHERES.index(name.replace("right", "left")) for name in SPHERES]
        radii = RADII * girth[SPHERE_PARTS] * rng.normal(1, 0.05, N_SPHERES)[twins]
        clothes = rng.uniform(0, 0.03, len(PARTS)) * (rng.random() < 0.5)
        clothes[[PARTS.index("head"), PARTS.index("foot")]] /= 3
        spheres = SPHERE_OFFSETS + rng.normal(0, 1, (N_SPHERES, 3))[twins] * (0, 0.005, 0.008)
        spheres[:, 0] *= rng.normal(1, 0.15)
        posture = _POSTURE * rng.normal(size=_POSTURE.size)
        posture += mirror_pose(posture) + 0.3 * _POSTURE * rng.normal(size=_POSTURE.size)
        return cls(OFFSETS * lengths[:, None], spheres, radii + clothes[SPHERE_PARTS], posture)

    def dressed(self, rng: np.random.Generator) -> "Figure":
        """In some of the loose clothes, and with some of the hair, that change an outline most."""
        radii, spheres = self.radii.copy(), self.spheres.copy()
        for chance, garment in _GARMENTS:
            looseness = rng.uniform(0.3, 1) * (rng.random() < chance)
            radii += looseness * np.array([garment.get(name.split("_")[-1], 0) for name in SPHERES])
        spheres[SPHERES.index("nape"), 2] -= radii[SPHERES.index("nape")] - self.radii[SPHERES.index("nape")]
        return replace(self, radii=radii, spheres=spheres)

    def centres(self, pose: np.ndarray, heading: float, place: np.ndarray) -> np.ndarray:
        """The spheres (S, 3) in the world, where place is a row of Motion.path."""
        return figure_centres(pose + self.posture, heading, place, self.bones, self.spheres)

    def stature(self) -> float:
        skull = SPHERES.index("skull")
        return float(self.centres(-self.posture, 0.0, np.zeros(3))[skull, 1] + RADII[skull])


@kernel
def figure_centres(
    pose: np.ndarray, heading: float, place: np.ndarray, bones: np.ndarray, spheres: np.ndarray
) -> np.ndarray:
    joints, frames, _ = articulate(pose, heading, bones)
    centres = sphere_centres(joints, frames, spheres) + place
    centres[:, 1] -= lowest_sole(joints)[1]
    return centres
