"""Motion capture as the thesis used it: joint angles, and clean silhouettes of one body."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from calibration.figure import Figure
from calibration.mocap import read_take
from calibration.mocap.acclaim import RATE
from calibration.mocap.take import numbers, read_lines
from calibration.retarget import retarget
from core.body.kinematics import stand
from core.body.render import distance_field
from core.body.shape import CAPSULES
from core.body.skeleton import BONES, JOINTS
from core.camera import project
from core.vision.moments import N_EXTENTS, alt_moments

SIDE = np.pi / 2
_HEIGHT, _WIDTH = 160, 100
_DISTANCE, _PIXELS_A_METRE = 6.0, 76


@dataclass(frozen=True, eq=False)
class Performance:
    """The AMC file's angles (T, A), in degrees; the bone (A,) of each; and poses on our skeleton."""

    angles: np.ndarray
    bones: np.ndarray
    poses: np.ndarray

    @classmethod
    def read(cls, path: Path, stride: int = 1) -> "Performance":
        motion, lines = retarget(read_take(path)), read_lines(path)
        bones: dict[str, list] = {}
        for number, (name, *values) in lines:
            if name[0].isalpha():
                bones.setdefault(name, []).append((number, values))
        channels = np.hstack([numbers(path, rows, len(rows[0][1])) for rows in bones.values()])
        angles = np.unwrap(channels[:, 3:], period=360, axis=0)
        names = np.repeat(list(bones), [len(rows[0][1]) for rows in bones.values()])[3:]
        return cls(angles[::stride], names, motion.at(np.arange(0, len(angles), stride) / RATE).poses)

    def liveliest(self, count: int, without: tuple[str, ...] = ()) -> np.ndarray:
        """The columns that vary most, but for the root's and those of the bones `without`, on both sides."""
        order = np.argsort(-self.angles.var(axis=0))
        return np.array(
            [column for column in order if not self.bones[column].endswith(("root", *without))][:count]
        )


def silhouettes(poses: np.ndarray, headings: np.ndarray | float = SIDE) -> np.ndarray:
    """(T, 160, 100), through a level camera 6 m away."""
    figure, place, masks = Figure.random(np.random.default_rng(0)), np.array([0, 0, -_DISTANCE]), []
    for pose, heading in zip(poses, np.full(len(poses), headings), strict=True):
        discs = project(figure.centres(pose, heading, place), 0.9, 0.0, 0.0) * (_PIXELS_A_METRE * _DISTANCE)
        discs = np.column_stack(
            [_WIDTH / 2 + discs[:, 0], _HEIGHT / 2 - discs[:, 1], discs[:, 2] * figure.radii]
        )
        masks.append(distance_field(discs, CAPSULES, _WIDTH, _HEIGHT) < 0)
    return np.array(masks)


def ten_moments(poses: np.ndarray, headings: np.ndarray | float = SIDE) -> np.ndarray:
    return np.array([alt_moments(mask, 4)[N_EXTENTS:] for mask in silhouettes(poses, headings)])


def angle_errors(guessed: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Each frame's mean absolute wrapped difference, which the thesis calls RMS."""
    return np.abs((guessed - true + 180) % 360 - 180).mean(axis=1)


def joints_of(poses: np.ndarray, headings: np.ndarray | float = 0.0) -> np.ndarray:
    """(T, J, 3), in metres from the pelvis."""
    joints = stand(poses, headings)[0]
    return joints - joints[:, :1]


def draw_skeletons(axes: Any, skeletons: np.ndarray, title: str) -> None:
    """Joints (N, J, 3) in a row, as the camera sees them, with the left side in red."""
    for place, joints in enumerate(skeletons):
        for bone in BONES:
            x, y, _ = joints[list(bone)].T
            axes.plot(x + 1.1 * place, y, color="C3" if "left" in JOINTS[bone[1]] else "0.25")
    axes.set(title=title, aspect="equal", xlim=(-0.55, 1.1 * len(skeletons) - 0.55))
    axes.set_axis_off()


def draw_silhouettes(axes: Any, masks: np.ndarray, title: str) -> None:
    axes.imshow(np.hstack(list(masks)), cmap="Greys")
    axes.set_title(title)
    axes.set_axis_off()
