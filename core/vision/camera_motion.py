"""How the camera has turned between two pictures, from corners of the scene."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from core.vision.boxes import Box, region, scaled

_STILL = 0.7  # Pixels that a picture may shift unnoticed.
_CELLS = 10  # Along each side. Each gives one corner at most, so that a person or a caption is outvoted.
_FAINTEST_CORNER = 1.5e-4
_FEWEST_CORNERS = 8
_CALM_SECONDS = 1.5
_SHAKES = 4  # Moves within that time which are more than a bump.
_SWEEP = 0.02  # Of the picture's longer side within that time: less leaves travel much as it is.


class Landmarks:
    """Corners of a luma plane, outside the boxes to `avoid`. They are followed at half its size."""

    def __init__(self, luma: np.ndarray, avoid: Sequence[Box] = ()) -> None:
        self._small = cv2.pyrDown(luma)
        strength = cv2.cornerMinEigenVal(self._small, 5)
        for box in avoid:
            strength[region(scaled(box, 0.5))] = 0
        height, width = (max((side - 4) // _CELLS, 1) for side in strength.shape)
        cells = strength[2:, 2:][: height * _CELLS, : width * _CELLS]
        cells = cells.reshape(_CELLS, height, _CELLS, width).swapaxes(1, 2).reshape(_CELLS, _CELLS, -1)
        row, column = np.nonzero(cells.max(axis=2) > _FAINTEST_CORNER)
        down, across = np.divmod(cells.argmax(axis=2)[row, column], width)
        self.corners = 2 * (2 + np.column_stack([column * width + across, row * height + down]))

    def motion(self, luma: np.ndarray) -> np.ndarray | None:
        """The homography (3, 3) onto another picture, unless the camera has stayed or nothing can be told."""
        if len(self.corners) < _FEWEST_CORNERS:
            return None
        small = cv2.pyrDown(luma)
        small = cv2.convertScaleAbs(small, alpha=cv2.mean(self._small)[0] / max(cv2.mean(small)[0], 1))
        start = (self.corners / 2).astype(np.float32)
        end, found, _ = cv2.calcOpticalFlowPyrLK(self._small, small, start, start.copy(), winSize=(11, 11))
        start, end = start[found[:, 0] > 0], end[found[:, 0] > 0]
        stayed = np.count_nonzero(2 * np.linalg.norm(end - start, axis=1) < _STILL)
        if len(start) < _FEWEST_CORNERS or stayed > 0.4 * len(start):
            return None
        homography, agree = cv2.findHomography(start, end, cv2.RHO, 0.7, maxIters=200)
        if homography is None or agree.sum() < max(_FEWEST_CORNERS, 0.25 * len(start)):
            return None
        if not _is_rigid(homography, small.shape) or not self._explains(homography, small):
            return None
        return homography * [[1, 1, 2], [1, 1, 2], [0.5, 0.5, 1]]

    def _explains(self, homography: np.ndarray, small: np.ndarray) -> bool:
        """Whether it fits all over the picture. On a plain wall, the only corners are on the person."""
        moved = cv2.warpPerspective(
            self._small, homography, small.shape[::-1], self._small.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
        before, after = (
            cv2.resize(
                cv2.absdiff(old, small).astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA
            )
            for old in (self._small, moved)
        )
        better, worse = after < 0.85 * before - 0.1, before < 0.85 * after - 0.1
        return bool(better.any(axis=0).mean() > 0.5 and better.mean() > 0.1 + 3 * worse.mean())


def _is_rigid(homography: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether it keeps the picture's sides near their lengths, as a turning camera does."""
    corners = np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]], dtype=float) * shape[::-1]
    before, after = (
        np.linalg.norm(each[0] - np.roll(each[0], 1, axis=0), axis=1)
        for each in (corners, cv2.perspectiveTransform(corners, homography))
    )
    return bool(np.abs(after / before - 1).max() < 0.15)


def shift(homography: np.ndarray, shape: tuple[int, ...]) -> float:
    """The mean distance in pixels by which a picture of shape (..., H, W) is moved."""
    points = np.array([[(x * shape[-1], y * shape[-2]) for x in (0.25, 0.75) for y in (0.25, 0.75)]])
    return float(np.linalg.norm(cv2.perspectiveTransform(points, homography) - points, axis=2).mean())


class CameraWatch:
    """Notices the camera's moves. While it stays, that costs a look at a few hundred pixels."""

    def __init__(self, luma: np.ndarray) -> None:
        self._moves: deque[tuple[float, float]] = deque()  # Times, and shares of the picture.
        self._levels: np.ndarray
        self._anchor(luma, ())

    def __call__(self, time: float, luma: np.ndarray, people: Sequence[Box]) -> np.ndarray | None:
        """The homography from the picture of the last move to this one, if there is a new move."""
        while self._moves and time - self._moves[0][0] > _CALM_SECONDS:
            self._moves.popleft()
        levels = luma[self._probes].astype(np.int16)
        if np.count_nonzero(np.abs(levels - self._levels) > 6) <= 0.3 * len(levels):
            return None
        self._levels = levels
        if (homography := self._landmarks.motion(luma)) is not None:
            self._moves.append((time, shift(homography, luma.shape) / max(luma.shape)))
            self._anchor(luma, people)
        return homography

    @property
    def calm(self) -> bool:
        return not self._moves

    @property
    def shaking(self) -> bool:
        return len(self._moves) >= _SHAKES and self._moves[-1][0] - self._moves[0][0] > _CALM_SECONDS / 2

    @property
    def sweeping(self) -> bool:
        return sum(share for _, share in self._moves) > _SWEEP

    def _anchor(self, luma: np.ndarray, people: Sequence[Box]) -> None:
        self._landmarks = Landmarks(luma, people)
        probes = (self._landmarks.corners[:, None] + [(-2, -2), (-2, 2), (2, -2), (2, 2)]).reshape(-1, 2)
        self._probes = probes[:, 1], probes[:, 0]
        self._levels = luma[self._probes].astype(np.int16)
