"""What to train a model on."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QListWidget, QWidget

from core.errors import InputError
from core.methods import OTHER_METHODS
from core.vision.descriptors import DESCRIPTORS
from tracker_app.gui.dialogs.form import Form, PathField
from tracker_app.gui.widgets import button, column, row
from tracker_app.gui.wording import LABELS


class TrainingDialog(Form):
    def __init__(self, parent: QWidget, folder: str) -> None:
        advice = "Give BVH takes, AMC takes with their ASF beside them, or a recipe. Ten seconds will do."
        super().__init__(parent, "Train on your own motion", "Train…", advice)
        self._folder = folder
        self.takes = QListWidget()
        self.takes.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.takes.setMaximumHeight(140)
        self.extend = QCheckBox("Add it to the shipped repertoire")
        self.extend.setToolTip(
            "The new model then knows the shipped motions too. The shipped file is not changed."
        )
        self.methods = {name: QCheckBox(name.upper()) for name in OTHER_METHODS}
        self.features = QComboBox()
        self.features.addItems(DESCRIPTORS)
        self.features.setToolTip(
            "What describes a silhouette: a small network, the thesis' ten moments, or HOG"
        )
        self.mapping = PathField("only if joints cannot be matched by name", "Mappings (*.toml)")
        self.rows.addRow(
            "Takes", row(self.takes, column(button("Add…", self._add), button("Remove", self._remove), None))
        )
        self.rows.addRow(LABELS["mapping"], self.mapping)
        self.rows.addRow(LABELS["features"], self.features)
        self.rows.addRow("Learn too", row(*self.methods.values(), None, spacing=16))
        self.rows.addRow(LABELS["extend"], self.extend)

    def choices(self) -> dict[str, Any]:
        """As `train_to_file` takes them."""
        return {
            "mapping": self.mapping.path(),
            "extend": self.extend.isChecked(),
            "methods": [name for name, box in self.methods.items() if box.isChecked()],
            "features": self.features.currentText(),
        }

    def inputs(self) -> list[Path]:
        return [Path(self.takes.item(line).text()) for line in range(self.takes.count())]

    def check(self) -> None:
        self.mapping.path()
        if not self.inputs():
            raise InputError("Add a take first.")

    def _add(self) -> None:
        kinds = "Motion capture and recipes (*.bvh *.amc *.toml);;All files (*)"
        names = QFileDialog.getOpenFileNames(self, "Add takes", self._folder, kinds)[0]
        self.takes.addItems([name for name in names if Path(name) not in self.inputs()])

    def _remove(self) -> None:
        for item in self.takes.selectedItems():
            self.takes.takeItem(self.takes.row(item))
