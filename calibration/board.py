"""Calibration boards: ours to print, and finding any in a picture."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from cv2 import aruco

SQUARES = (10, 7)
_MARKER = 0.72  # Of a square's side.
_DICTIONARIES = (
    aruco.DICT_4X4_1000,
    aruco.DICT_5X5_1000,
    aruco.DICT_6X6_1000,
    aruco.DICT_7X7_1000,
    aruco.DICT_APRILTAG_36h11,
    aruco.DICT_ARUCO_ORIGINAL,
)
_FEWEST_CORNERS = 12


@dataclass(frozen=True, eq=False)
class View:
    """Corners (N, 2) on the board, in squares, and in the picture, in pixels."""

    corners: np.ndarray
    pixels: np.ndarray


def board_picture() -> np.ndarray:
    """A ChArUco board with the proportions of A4 paper, at 300 dots to the inch."""
    squares = _charuco(SQUARES, _DICTIONARIES[0]).generateImage((300 * SQUARES[0], 300 * SQUARES[1]))
    return np.pad(squares, ((190, 190), (254, 254)), constant_values=255)


def _charuco(squares: tuple[int, int], dictionary: int, legacy: bool = False) -> aruco.CharucoBoard:
    board = aruco.CharucoBoard(squares, 1.0, _MARKER, aruco.getPredefinedDictionary(dictionary))
    board.setLegacyPattern(legacy)
    return board


class BoardFinder:
    """Finds a plain chessboard of any size, or a ChArUco board of so many `squares`, in any usual dictionary.

    Once it has seen a ChArUco board, it looks for no other.
    """

    def __init__(self, squares: tuple[int, int] = SQUARES) -> None:
        self._kinds: list[list[aruco.CharucoDetector]] = [
            [
                aruco.CharucoDetector(_charuco(shape, dictionary, legacy))
                for shape, legacy in product((squares, squares[::-1]), (False, True))
            ]
            for dictionary in _DICTIONARIES
        ]

    def __call__(self, grey: np.ndarray) -> View | None:
        for layouts in self._kinds:
            first = layouts[0]
            markers, ids, _ = aruco.ArucoDetector(first.getBoard().getDictionary()).detectMarkers(grey)
            for layout in layouts if len(markers) >= 6 else ():
                pixels, found, _, _ = layout.detectBoard(grey, markerCorners=markers, markerIds=ids)
                corners = np.array(layout.getBoard().getChessboardCorners())[:, :2]
                if found is not None and (view := _view(corners[found.ravel().astype(int)], pixels)):
                    self._kinds = [[layout]]
                    return view
        return _chessboard(grey) if len(self._kinds) > 1 else None


def _chessboard(grey: np.ndarray) -> View | None:
    found, pixels, grid = cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER)
    return _view(np.indices(grid.shape)[::-1].reshape(2, -1).T, pixels) if found else None


def _view(corners: np.ndarray, pixels: np.ndarray) -> View | None:
    """Unless the corners are few, or nearly in a line, or could not be those of a plane through any lens."""
    corners, pixels = corners.astype(np.float32), pixels.reshape(-1, 2).astype(np.float32)
    if len(corners) < _FEWEST_CORNERS or np.linalg.eigvalsh(np.cov(corners.T))[0] < 0.5:
        return None
    if (homography := cv2.findHomography(corners, pixels)[0]) is None:
        return None
    misses = cv2.perspectiveTransform(corners[None], homography)[0] - pixels
    return View(corners, pixels) if misses.std() < 0.05 * pixels.std(axis=0).max() else None
