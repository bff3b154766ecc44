"""The CSV: one row for each frame and person."""

from functools import cache
from typing import BinaryIO

import numpy as np

from core.body.angles import ANGLES
from core.body.skeleton import JOINTS
from tracker_app.exports.writer import Writer
from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Frame

_JOINT_CELLS = {"x": "%.4f", "y": "%.4f", "z": "%.4f", "u": "%.1f", "v": "%.1f", "sd": "%.3f"}
_NUMBERS = {
    "heading": "%.1f",
    **{f"{joint}_{cell}": form for joint in JOINTS for cell, form in _JOINT_CELLS.items()},
    **dict.fromkeys(ANGLES, "%.1f"),
}
_ROW = ",".join(_NUMBERS.values())


class CsvWriter(Writer):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        file.write(",".join(["frame", "time", "person", "status", "activity", *_NUMBERS]).encode() + b"\n")

    def add(self, pose: TrackedPose, frame: Frame | None) -> None:
        if pose.status == "absent":
            numbers = "," * (len(_NUMBERS) - 1)
        else:
            joints = np.concatenate([pose.joints, pose.pixels, pose.sd[:, None]], axis=1)
            numbers = _ROW % (pose.heading, *joints.ravel().tolist(), *pose.angles.tolist())
        labels = f"{pose.frame},{pose.time:.6f},{pose.person},{pose.status},{text_cell(pose.activity)}"
        self._file.write(f"{labels},{numbers}\n".encode())


@cache
def text_cell(text: str) -> str:
    """Users name activities and files, and a spreadsheet must see neither a formula nor two cells in one."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\r\n\t') else text
