"""A stretch of motion on our skeleton."""

from dataclasses import dataclass

import numpy as np

from core.body.kinematics import stand, turn_about_y
from core.body.skeleton import POSE_SIZE, mirror_pose

RATE = 30.0  # Frames a second of all that is learned.

# One frame of motion as a vector, free of where it happens: what the pose GP predicts.
POSE = slice(0, POSE_SIZE)
POSE_RATE = slice(POSE_SIZE, 2 * POSE_SIZE)  # Radians a second.
SPEED_LEFT, SPEED_FRONT = 2 * POSE_SIZE, 2 * POSE_SIZE + 1  # Of the pelvis, in the body's directions; m/s.
TURN_RATE = 2 * POSE_SIZE + 2  # Radians a second.
CLEARANCE = 2 * POSE_SIZE + 3  # Of the lower foot above the floor; metres.
FRAME_SIZE = 2 * POSE_SIZE + 4


@dataclass(frozen=True, eq=False)
class Motion:
    """At RATE: poses (T, POSE_SIZE); unwrapped headings (T,) in radians; path (T, 3) in metres.

    The path holds the pelvis' x, the lower foot's clearance and the pelvis' z.
    """

    poses: np.ndarray
    headings: np.ndarray
    path: np.ndarray

    @classmethod
    def integrate(cls, frames: np.ndarray) -> "Motion":
        """The motion of frames (T, FRAME_SIZE), from the origin and facing +Z."""
        headings = np.cumsum(frames[:, TURN_RATE]) / RATE
        velocity = np.insert(frames[:, [SPEED_LEFT, SPEED_FRONT]], 1, 0, axis=1)
        path = np.cumsum(turn_about_y(velocity, headings), axis=0) / RATE
        path[:, 1] = np.maximum(frames[:, CLEARANCE], 0)
        return cls(frames[:, POSE], headings, path)

    def at(self, times: np.ndarray) -> "Motion":
        """The frames at other times, by linear interpolation."""
        own = np.arange(len(self)) / RATE
        arrays = (self.poses, self.headings, self.path)
        return Motion(
            *(np.apply_along_axis(lambda column: np.interp(times, own, column), 0, a) for a in arrays)
        )

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, frames: slice) -> "Motion":
        return Motion(self.poses[frames], self.headings[frames], self.path[frames])

    def joints(self) -> np.ndarray:
        return stand(self.poses, self.headings)[0] + self.path[:, None]

    def fastest(self, joints: list[int]) -> np.ndarray:
        """(T,): metres a second, of whichever of these joints moves most."""
        return RATE * np.linalg.norm(np.gradient(self.joints()[:, joints], axis=0), axis=-1).max(axis=1)

    def mirrored(self) -> "Motion":
        return Motion(mirror_pose(self.poses), -self.headings, self.path * (-1, 1, 1))

    def frames(self) -> np.ndarray:
        """(T, FRAME_SIZE), laid out as above."""
        pose_rate, velocity, turn_rate = (
            RATE * np.gradient(values, axis=0) for values in (self.poses, self.path, self.headings)
        )
        velocity = turn_about_y(velocity, -self.headings)[:, [0, 2]]
        return np.column_stack([self.poses, pose_rate, velocity, turn_rate, self.path[:, 1]])
