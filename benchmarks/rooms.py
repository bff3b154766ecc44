"""Accuracy on rendered scenes with known cameras: the lens, the tilt, the distance walked, and the feet.

    python -m benchmarks.rooms [WALK...]

WALK is a BVH or AMC take of a walk of about 4 m. Without any, the demo's walk is used.
"""

import sys
import tempfile
from itertools import cycle, product
from pathlib import Path

import cv2
import numpy as np

from calibration.board import board_picture
from calibration.camera_file import read_camera
from calibration.figure import Figure
from calibration.recipe import Excerpt
from core.body.motion import Motion
from core.errors import InputError
from tests.board_films import camera_matrix, chessboard, film_board
from tests.rooms import SIZE, distance_walked, laid_out, slides, write_masks
from tracker_app import load_model, track
from tracker_app.calibrating import calibrate_floor, calibrate_lens
from tracker_app.demo import demo_motion
from tracker_app.options import Options

FOV, DISTANCE = 65, 5.5
# Height in metres; tilt and roll in degrees.
CAMERAS = ((0.5, -4, 2), (1.0, -3, -3), (1.3, 4, 0), (1.7, 13, 0), (2.4, 15, 4), (3.0, 21, 0))
COURSES = (0, 45, 90, 200)
LENSES = ((420, (-0.25, 0.07, 0, 0)), (620, (-0.1, 0.02, 0.002, 0)), (900, (0.08, -0.15, 0, 0)))


def quietly(stage: str, done: float | None) -> None:
    pass


def focal_errors(scratch: Path, rng: np.random.Generator) -> list[float]:
    errors, file = [], scratch / "lens.toml"
    for board, (focal, distortion) in product((board_picture(), chessboard()), LENSES):
        for number, picture in enumerate(film_board(board, camera_matrix(focal), distortion, rng, 16)):
            cv2.imwrite(str(scratch / f"{number}.png"), picture)
        calibrate_lens(scratch, file, quietly)
        errors.append(100 * (read_camera(file).focal[0] / focal - 1))
    return errors


def room_errors(folder: Path, walk: Motion, camera: tuple, figure: Figure) -> dict[str, list[float]]:
    matrix = camera_matrix(SIZE[0] / 2 / np.tan(np.radians(FOV / 2)), SIZE, (0, 0))
    write_masks(folder, walk, figure, (camera[0], *np.radians(camera[1:])), matrix)
    known = {"masks": True, "fps": 30, "height": figure.stature()}
    runs = {"smoothed": {"fov": FOV}, "causal": {"fov": FOV, "causal": True}}
    try:
        calibrate_floor(folder, folder / "room.toml", quietly, Options(fov=FOV, **known))
        runs["calibrated"] = {"camera": folder / "room.toml"}
    except InputError as refusal:
        print(f"Camera {camera}: {refusal}")
    errors = {}
    for name, options in runs.items():
        found = track(folder, **known, **options)
        seen = found.status != "absent"
        joints, truth = found.joints[seen], walk.joints()[seen]
        tilt, roll = found.camera[seen][-1, 1:] - camera[1:]
        errors[f"{name}: tilt, degrees"], errors[f"{name}: roll, degrees"] = [tilt], [roll]
        errors[f"{name}: distance, %"] = [100 * (distance_walked(joints) / distance_walked(truth) - 1)]
        errors[f"{name}: slide of a step, mm"] = list(1000 * slides(joints, truth).max(axis=1))
    return errors


def main() -> None:
    rng = np.random.default_rng(0)
    walks = [Excerpt(Path(name), "walk").load() for name in sys.argv[1:]]
    walks = walks or [demo_motion(load_model()).at(np.arange(1, 5, 1 / 30))]
    with tempfile.TemporaryDirectory() as scratch:
        errors = {"board: focal length, %": focal_errors(Path(scratch), rng)}
        for number, (walk, (camera, course)) in enumerate(zip(cycle(walks), product(CAMERAS, COURSES))):
            placed, folder = laid_out(walk, course, DISTANCE), Path(scratch) / f"room{number}"
            for name, values in room_errors(folder, placed, camera, Figure.random(rng)).items():
                errors.setdefault(name, []).extend(values)
    print(f"{'Absolute error':34}{'count':>7}{'median':>8}{'mean':>8}{'90 %':>8}{'largest':>8}")
    for name, values in errors.items():
        sizes = np.abs(values)
        figures = (np.median(sizes), sizes.mean(), np.percentile(sizes, 90), sizes.max())
        print(f"{name:34}{len(sizes):7}" + "".join(f"{figure:8.2f}" for figure in figures))


if __name__ == "__main__":
    main()
