"""The options of tracking."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from core.body.skeleton import STATURE
from core.camera import DEFAULT_FOV
from tracker_app.gui.dialogs.form import Form, PathField, number_in
from tracker_app.gui.wording import LABELS
from tracker_app.options import Options
from tracker_app.sources.source import USUAL_RATE

# By their fields of Options: the unit, and what stands in it when it is empty.
_NUMBERS = {
    "height": (", in metres", f"{STATURE:.2f} is assumed"),
    "fov": (", in degrees", f"across the longer side; {DEFAULT_FOV:g} is assumed"),
    "people": ("", "1"),
    "fps": ("", f"of a folder of images; {USUAL_RATE} is assumed"),
}
_FILES = {
    "camera": ("none; see the Tools menu", "Calibrations (*.toml *.yml *.yaml *.xml *.json)"),
    "segmenter": ("downloaded when it is needed", "Networks (*.tflite)"),
    "model": ("the shipped one", "Models (*.npz)"),
    "background": ("found by itself", "Images (*.png *.jpg *.jpeg *.bmp *.tif *.tiff *.webp)"),
}
_SILHOUETTES = {
    "auto": "choose by itself",
    "background": "subtract the background",
    "network": "use the network",
}
_SWITCHES = {
    "masks": "The frames are silhouettes already, white on black",
    "causal": "Track files without look-ahead, as a camera is",
}


class SettingsDialog(Form):
    def __init__(self, parent: QWidget, options: Options) -> None:
        super().__init__(
            parent, "Settings", "Apply", "What is open is tracked again. These last until you quit."
        )
        self.options, given = options, vars(options)
        self.numbers = {
            name: QLineEdit(f"{given[name]:g}" if given[name] else "", placeholderText=empty)
            for name, (_, empty) in _NUMBERS.items()
        }
        self.files = {name: PathField(empty, kinds, given[name]) for name, (empty, kinds) in _FILES.items()}
        self.silhouettes = QComboBox()
        for value, words in _SILHOUETTES.items():
            self.silhouettes.addItem(words, value)
        self.silhouettes.setCurrentText(_SILHOUETTES[options.silhouettes])
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES.items()}
        for name, box in self.switches.items():
            box.setChecked(given[name])
        for name, (unit, _) in _NUMBERS.items():
            self.rows.addRow(LABELS[name] + unit, self.numbers[name])
        for name, field in {**self.files, "silhouettes": self.silhouettes, **self.switches}.items():
            self.rows.addRow(LABELS[name], field)

    def check(self) -> None:
        changes: dict = {name: box.isChecked() for name, box in self.switches.items()}
        for name, field in self.numbers.items():
            typed = number_in(field, LABELS[name], int if name == "people" else float)
            changes[name] = getattr(Options, name) if typed is None else typed
        changes |= {name: field.path() for name, field in self.files.items()}
        self.options = replace(self.options, silhouettes=self.silhouettes.currentData(), **changes)
        _ = self.options.calibration
