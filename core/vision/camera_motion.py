"""How the camera has turned between two pictures, from corners of the scene."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from core.vision.background import steepness
from core.vision.boxes import Box, region, scaled

_STILL = 0.7  # Pixels that a picture may shift unnoticed.
_CELLS = 10  # Along each side. Each gives one corner at most, so that a person or a caption is outvoted.
_FAINTEST_CORNER, _FAINTEST_EDGE = 2e-4, 20
_FEWEST_CORNERS = 10
_LOST = 0.08  # Of the corners, still in place.
_CALM_SECONDS = 1.5
_SHAKES = 4  # Moves within that time which are more than a bump.
_SWEEP = 0.02  # Of the picture's longer side within that time: less leaves travel much as it is.


class Landmarks:
    """Corners of a luma plane, outside the boxes to `avoid`. They are followed at half its size."""

    def __init__(self, luma: np.ndarray, avoid: Sequence[Box] = ()) -> None:
        self._detail = _detail(luma)
        strength = cv2.cornerMinEigenVal(self._detail, 7)
        for box in avoid:
            strength[region(scaled(box, 0.5))] = 0
        self._corners = _best_of_cells(strength, _FAINTEST_CORNER).astype(np.float32)
        self.stayed = 1.0  # The share of them that the last picture had in place.

    def motion(self, luma: np.ndarray) -> np.ndarray | None:
        """The homography (3, 3) onto another picture, unless the camera has stayed or nothing can be told."""
        if len(start := self._corners) < _FEWEST_CORNERS:
            return None
        detail = _detail(luma)
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            self._detail, detail, start, start.copy(), winSize=(13, 13), criteria=(3, 10, 0.03)
        )
        start, end = start[found[:, 0] > 0], end[found[:, 0] > 0]
        stayed = int(np.sum(2 * np.linalg.norm(end - start, axis=1) < _STILL))
        self.stayed = stayed / len(self._corners)
        if len(start) < _FEWEST_CORNERS or stayed > 0.4 * len(start):
            return None
        agree = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=1, maxIters=100)[1][:, 0] > 0
        if agree.sum() < max(_FEWEST_CORNERS, len(start) / 4):
            return None
        homography, _ = cv2.findHomography(start[agree], end[agree])
        if homography is None or not self._explains(homography, detail):
            return None
        return homography * [[1, 1, 2], [1, 1, 2], [0.5, 0.5, 1]]

    def _explains(self, homography: np.ndarray, detail: np.ndarray) -> bool:
        """Whether it is a move, and fits all over. On a plain wall, the only corners are on the person."""
        size, old = detail.shape[::-1], self._detail
        moved = cv2.warpPerspective(old, homography, size, old.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        before, after = (
            cv2.resize(cv2.absdiff(each, detail), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).astype(
                float
            )
            for each in (old, moved)
        )
        better, worse = after < 0.85 * before - 1, before < 0.85 * after - 1
        all_over = better.any(axis=0).mean() > 0.5 and better.mean() > 0.07 + 3 * worse.mean()
        return bool(all_over) and 2 * _shift(homography, detail.shape) > _STILL


class CameraWatch:
    """Notices the camera's moves. While it stays, that costs a look at a hundred pixels."""

    def __init__(self, luma: np.ndarray) -> None:
        self._moves: deque[tuple[float, float]] = deque()  # Times, and shares of the picture.
        self._landmarks, self._probes, self._started = Landmarks(luma), _Probes(luma), False

    def __call__(
        self, time: float, luma: np.ndarray, people: Sequence[Box], rooted: bool
    ) -> np.ndarray | None:
        """The homography from the picture of the last move to this one, if there is a new move.

        Unless `rooted` to a background, it takes the loss of all landmarks for a move too fast to follow.
        """
        while self._moves and time - self._moves[0][0] > _CALM_SECONDS:
            self._moves.popleft()
        started, self._started = self._started, True
        if not self._probes.disturbed(luma):
            return None
        if (homography := self._landmarks.motion(luma)) is None and (
            rooted or self._landmarks.stayed > _LOST
        ):
            return None
        if started:  # The first picture may only differ from a background that was taken later.
            self._moves.append(
                (time, _SWEEP / 2 if homography is None else _shift(homography, luma.shape) / max(luma.shape))
            )
        self._landmarks, self._probes = Landmarks(luma, people), _Probes(luma)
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


class _Probes:
    """Pixels on the sharpest edges, which the least move changes."""

    def __init__(self, luma: np.ndarray) -> None:
        steep = steepness(luma)
        columns, rows = _best_of_cells(steep, _FAINTEST_EDGE).T
        self._at, self._slack = rows * luma.shape[1] + columns, 4 + 0.15 * steep[rows, columns]
        self._levels = luma.take(self._at).astype(float)

    def disturbed(self, luma: np.ndarray) -> bool:
        """Whether many have changed since the last time that this was so."""
        levels = luma.take(self._at)
        if np.count_nonzero(abs(levels - self._levels) > self._slack) <= 0.3 * len(levels):
            return False
        self._levels = levels.astype(float)
        return True


def _detail(luma: np.ndarray) -> np.ndarray:
    """At half size, fine texture alone, and clipped: then neither light nor a dark coat outweighs plaster."""
    small = cv2.pyrDown(luma)
    gain = 500 / max(cv2.mean(small)[0], 30)
    return cv2.addWeighted(small, gain, cv2.blur(small, (9, 9)), -gain, 128)


def _best_of_cells(strength: np.ndarray, least: float) -> np.ndarray:
    """The column and row (N, 2) of the strongest point in each cell that has one."""
    height, width = (side // _CELLS for side in strength.shape)
    grid = strength[: height * _CELLS, : width * _CELLS].reshape(_CELLS, height, _CELLS, width)
    cells = grid.swapaxes(1, 2).reshape(_CELLS, _CELLS, height * width)
    row, column = np.nonzero(cells.max(axis=2, initial=0) > least)
    down, across = np.divmod(cells[row, column].argmax(axis=1) if len(row) else row, max(width, 1))
    return np.column_stack([column * width + across, row * height + down])


def _shift(homography: np.ndarray, shape: tuple[int, ...]) -> float:
    """The mean distance in pixels by which a picture of shape (H, W) is moved."""
    points = np.array([[(x * shape[1], y * shape[0]) for x in (0.25, 0.75) for y in (0.25, 0.75)]])
    return float(np.linalg.norm(cv2.perspectiveTransform(points, homography) - points, axis=2).mean())
