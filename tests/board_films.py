"""Boards, filmed through known lenses. OpenCV's own model of distortion draws them, not ours."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

SIZE = (800, 450)


def camera_matrix(focal, size=SIZE, shift=(9, -6)):
    centre = (np.array(size) - 1) / 2 + shift
    return np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])


def chessboard(columns=9, rows=6):
    squares = np.indices((rows, columns)).sum(axis=0) % 2 * 255
    return np.pad(np.kron(squares, np.ones((80, 80))), 60, constant_values=255).astype(np.uint8)


def film_board(board, matrix, distortion, rng, count=12, tilt=0.6, size=SIZE):
    """Grey pictures, with blur and noise. The board is a unit wide, and `tilt` is its largest, in radians."""
    board = cv2.resize(
        board, None, fx=600 / board.shape[1], fy=600 / board.shape[1], interpolation=cv2.INTER_AREA
    )
    pixels = np.indices(size, dtype=np.float32).T.reshape(-1, 1, 2)
    rays = cv2.undistortPoints(pixels, matrix, np.array(distortion, float)).reshape(*size[::-1], 2)
    height, width = board.shape
    from_board = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, width]])
    for _ in range(count):
        turn = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * (tilt, tilt, 0.3)).as_matrix()
        distance = matrix[0, 0] / size[0] / rng.uniform(0.4, 0.55)
        place = distance * np.append(rng.uniform(-1, 1, 2) * (0.24, 0.1) * size[0] / matrix[0, 0], 1)
        to_board = np.linalg.inv(np.column_stack([turn[:, :2], place]) @ from_board)
        grey = cv2.remap(
            board, cv2.perspectiveTransform(rays, to_board), None, cv2.INTER_LINEAR, borderValue=140
        )
        yield np.uint8(0.75 * cv2.GaussianBlur(grey, (0, 0), 0.7) + 30 + rng.normal(0, 2, grey.shape))
