"""Makes one input of the benchmarks: python -m benchmarks.inputs FOLDER NAME [CLIP]"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from calibration.board import board_picture
from core.body.motion import RATE, Motion
from core.camera import Lens
from tests.board_films import camera_matrix, film_board
from tests.mocap_files import bvh_text
from tests.scenes import masks_of
from tests.takes import true_poses
from tests.walks import Gait
from tracker_app import Track, save
from tracker_app.demo import empty_room, film, write_clip

LENS = Lens(1280, 720)
_CAMERA = ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-g", "60"]
_WEBCAM = ["-pix_fmt", "yuv420p", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "30"]
_CLOTHES = [(60, 70, 170), (170, 80, 50), (60, 150, 60), (40, 40, 40), (150, 60, 150)]


class Inputs:
    def __init__(self, folder: Path, video: Path | None) -> None:
        self._folder, self._video = folder, video

    def __getitem__(self, name: str) -> Path:
        if not (path := self._folder / name).exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._maker(name)(partial_path := self._folder / f"partial-{name}")
            partial_path.rename(path)
        return path

    def _maker(self, name: str) -> Callable[[Path], object]:
        if sized := re.fullmatch(r"(\d+)x(\d+)-(\d+)s\.mp4", name):
            return partial(self._clip, *map(int, sized.groups()))
        if take := re.fullmatch(r"walk-(\d+)s\.bvh", name):
            return lambda path: path.write_text(bvh_text(Gait().motion(seconds=int(take[1]))))
        return {
            "crossing.mp4": lambda path: _write((image for _, image in film(_crossings(), LENS)), path),
            "masks.mp4": lambda path: _write(
                (np.dstack([m * np.uint8(255)] * 3) for m in masks_of(_crossings(4))), path
            ),
            "crowd.mp4": _crowd,
            "board.mp4": _board,
            "hour.npz": _hour,
            "images": self._images,
            "stream.mp4": lambda path: _ffmpeg("-i", self["1280x720-20s.mp4"], *_WEBCAM, path),
            "room.png": self._room,
        }[name]

    def _clip(self, width: int, height: int, seconds: int, path: Path) -> None:
        if seconds > 20:
            _ffmpeg(
                "-stream_loop", -1, "-i", self[f"{width}x{height}-20s.mp4"], "-t", seconds, "-c", "copy", path
            )
            return
        size = f"{width}:{height}"
        fit = f"fps=30,scale={size}:force_original_aspect_ratio=decrease,pad={size}:-1:-1,setsar=1"
        reading = ["-stream_loop", -1, "-i", self._video or self["crossing.mp4"]]
        _ffmpeg(*reading, "-ss", 2, "-t", seconds, "-an", "-vf", fit, *_CAMERA, path)

    def _images(self, path: Path) -> None:
        path.mkdir(exist_ok=True)
        _ffmpeg("-i", self["1280x720-20s.mp4"], "-t", 10, "-q:v", 3, path / "%04d.jpg")

    def _room(self, path: Path) -> None:
        video = cv2.VideoCapture(str(self["1280x720-20s.mp4"]))
        pictures = [
            picture for number in range(600) if (picture := video.read()[1]) is not None and number % 29 == 0
        ]
        cv2.imwrite(str(path), np.uint8(np.median(pictures, axis=0)))


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def _write(pictures: Iterable[np.ndarray], path: Path) -> None:
    write_clip(((number / RATE, picture) for number, picture in enumerate(pictures)), path)


def _crossings(count: int = 2, distance: float = 5.5, turn: float = 0.3) -> Motion:
    """To and fro, five seconds each way."""
    walks = [Gait().motion(np.pi / 2 + turn + np.pi * way, 5, distance) for way in range(count)]
    return Motion(
        *(
            np.concatenate(parts)
            for parts in zip(*((w.poses, w.headings, w.path) for w in walks), strict=True)
        )
    )


def _crowd(path: Path) -> None:
    room, walks = empty_room(LENS), [_crossings(6, 7.5 - 0.7 * i, 0.1 * i) for i in range(len(_CLOTHES))]
    times = np.arange(0, 20, 1 / RATE)
    people = [masks_of(walk.at(times + 1.9 * i), LENS) for i, walk in enumerate(walks)]

    def picture(*masks: np.ndarray) -> np.ndarray:
        image = room.copy()
        for mask, colour in zip(masks, _CLOTHES, strict=True):
            image[mask] = colour
        return image

    _write(map(picture, *people), path)


def _board(path: Path) -> None:
    size = LENS.width, LENS.height
    views = film_board(
        board_picture(), camera_matrix(1000, size), [-0.1, 0, 0, 0], np.random.default_rng(0), 20, size=size
    )
    _write((np.dstack([view] * 3) for view in views for _ in range(15)), path)


def _hour(path: Path) -> None:
    strides, frames = (
        Track.of(true_poses(Gait(cadence=120).motion(seconds=10, treadmill=True))),
        np.arange(round(3600 * RATE)),
    )
    columns = (values[frames % len(strides)] for values in vars(strides).values())
    save(replace(Track(*columns), frame=frames, time=frames / RATE), path)


if __name__ == "__main__":
    Inputs(Path(sys.argv[1]), Path(sys.argv[3]) if sys.argv[3:] else None)[sys.argv[2]]
