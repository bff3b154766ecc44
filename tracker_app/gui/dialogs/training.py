"""What to train a model on."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QListWidget, QWidget

from core.errors import InputError
from tracker_app.gui.dialogs.form import Form, PathField
from tracker_app.gui.widgets import button, column, row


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
        self.mapping = PathField("only if joints cannot be matched by name", "Mappings (*.toml)")
        self.rows.addRow(
            "Takes", row(self.takes, column(button("Add…", self._add), button("Remove", self._remove), None))
        )
        self.rows.addRow("Joint names", self.mapping)
        self.rows.addRow("", self.extend)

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
