"""The CSV: one row for each frame and person."""

from functools import cache
from typing import BinaryIO

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import JOINTS
from tracker_app.exports.decimals import lines
from tracker_app.exports.writer import Writer
from tracker_app.results import Track, TrackedPose
from tracker_app.sources.frame import Frame

_JOINT_CELLS = {"x": 4, "y": 4, "z": 4, "u": 1, "v": 1, "sd": 3}  # Decimals.
_NUMBERS = {
    "heading": 1,
    **{f"{joint}_{cell}": places for joint in JOINTS for cell, places in _JOINT_CELLS.items()},
    **dict.fromkeys(ANGLES, 1),
}
_DECIMALS, _BLANKS = np.array([*_NUMBERS.values()]), b"," * (len(_NUMBERS) - 1)
_CHUNK = 64  # Rows that are written at once.


class CsvWriter(Writer):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        file.write(",".join(["frame", "time", "person", "status", "activity", *_NUMBERS]).encode() + b"\n")
        self._waiting: list[TrackedPose] = []

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        self._waiting.append(pose)
        if len(self._waiting) == _CHUNK:
            self.finish()

    def finish(self) -> None:
        poses, self._waiting = self._waiting, []
        if not poses:
            return
        track = Track.of(poses)
        joints = np.concatenate([track.joints, track.pixels, track.sd[..., None]], axis=2)
        table = np.column_stack([track.heading, joints.reshape(len(poses), -1), track.angles])
        for pose, numbers in zip(poses, lines(table, _DECIMALS, ",").splitlines(), strict=True):
            labels = f"{pose.frame},{pose.time:.6f},{pose.person},{pose.status},{text_cell(pose.activity)},"
            self._file.write(labels.encode() + (_BLANKS if pose.status == "absent" else numbers) + b"\n")


@cache
def text_cell(text: str) -> str:
    """Users name activities and files, and a spreadsheet must see neither a formula nor two cells in one."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\r\n\t') else text
