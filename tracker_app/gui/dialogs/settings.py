"""The options of tracking."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tracker_app.gui.dialogs.form import Form, PathField, number_in
from tracker_app.options import Options

# The field of Options, its label, and what stands in it when it is empty.
_NUMBERS = (
    ("height", "Stature, in metres", "1.70 is assumed"),
    ("fov", "Field of view, in degrees", "across the longer side; 65 is assumed"),
    ("people", "People to track", "1"),
    ("fps", "Frames a second", "of a folder of images; 30 is assumed"),
)
_FILES = (
    ("camera", "Camera file", "none; see the Tools menu", "Calibrations (*.toml *.yml *.yaml *.xml *.json)"),
    ("segmenter", "Segmentation network", "downloaded when it is needed", "Networks (*.tflite *.onnx)"),
    ("model", "Motion model", "the shipped one", "Models (*.npz)"),
    ("background", "Empty scene", "found by itself", "Images (*.png *.jpg *.jpeg *.bmp *.tif *.tiff *.webp)"),
)
_CHOICES = (
    (
        "silhouettes",
        "Silhouettes",
        {"auto": "choose by itself", "background": "subtract the background", "network": "use the network"},
    ),
)
_SWITCHES = (
    ("masks", "The frames are silhouettes already, white on black"),
    ("causal", "Track files without look-ahead, as a camera is"),
)


class SettingsDialog(Form):
    def __init__(self, parent: QWidget, options: Options) -> None:
        super().__init__(
            parent, "Settings", "Apply", "What is open is tracked again. These last until you quit."
        )
        self.options, given = options, vars(options)
        self.numbers = {
            name: QLineEdit(f"{given[name]:g}" if given[name] else "", placeholderText=empty)
            for name, _, empty in _NUMBERS
        }
        self.files = {name: PathField(empty, kinds, given[name]) for name, _, empty, kinds in _FILES}
        self.switches = {name: QCheckBox(text) for name, text in _SWITCHES}
        for name, text, *_ in _NUMBERS:
            self.rows.addRow(text, self.numbers[name])
        for name, text, *_ in _FILES:
            self.rows.addRow(text, self.files[name])
        self.choices = {name: QComboBox() for name, *_ in _CHOICES}
        for name, text, values in _CHOICES:
            for value, words in values.items():
                self.choices[name].addItem(words, value)
            self.choices[name].setCurrentText(values[given[name]])
            self.rows.addRow(text, self.choices[name])
        for name, box in self.switches.items():
            box.setChecked(given[name])
            self.rows.addRow("", box)

    def check(self) -> None:
        changes: dict = {name: box.isChecked() for name, box in self.switches.items()}
        changes |= {name: box.currentData() for name, box in self.choices.items()}
        for name, text, _ in _NUMBERS:
            typed = number_in(self.numbers[name], text, int if name == "people" else float)
            changes[name] = getattr(Options, name) if typed is None else typed
        changes |= {name: field.path() for name, field in self.files.items()}
        self.options = replace(self.options, **changes)
        _ = self.options.calibration
