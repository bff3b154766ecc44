"""What the two calibrations need to know."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from core.errors import InputError
from tracker_app.gui.dialogs.form import VIDEOS, Form, PathField, number_in
from tracker_app.gui.widgets import button, row
from tracker_app.options import Options

_RECORDING = "To use a webcam, record a take with its video, and save it."


class CalibrationDialog(Form):
    def __init__(self, parent: QWidget, title: str, advice: str, footage: str) -> None:
        super().__init__(parent, title, "Calibrate…", f"{advice} {_RECORDING}")
        self.footage = PathField("a video, or a folder of images", f"Videos ({VIDEOS})", footage)
        self.rows.addRow("Footage", self.footage)

    def given(self) -> Path:
        if (path := self.footage.path()) is None:
            raise InputError("Choose the footage.")
        return path

    def check(self) -> None:
        self.given()


class LensDialog(CalibrationDialog):
    def __init__(self, parent: QWidget, footage: str, save_board: Callable[[], object]) -> None:
        advice = (
            "Print the board, or take any chessboard, and keep it flat. "
            "Film it for twenty seconds, tilting it every way and visiting the picture's corners."
        )
        super().__init__(parent, "Calibrate the lens", advice, footage)
        self.rows.insertRow(0, "Board", row(button("Save one to print…", save_board), None))


class FloorDialog(CalibrationDialog):
    def __init__(self, parent: QWidget, footage: str, options: Options) -> None:
        advice = (
            "With the camera on its stand, film somebody who walks toward it and back. "
            "That gives its height, tilt and roll. The lens is the one in the settings."
        )
        super().__init__(parent, "Calibrate the floor", advice, footage)
        self.options = options
        self.stature = QLineEdit(
            f"{options.height or ''}", placeholderText=f"{options.stature:.2f} is assumed"
        )
        self.rows.addRow("Stature, in metres", self.stature)

    def check(self) -> None:
        super().check()
        self.options = replace(self.options, height=number_in(self.stature, "Stature"))
