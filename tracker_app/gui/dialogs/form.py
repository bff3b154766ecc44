"""What the dialogs share."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from core.errors import InputError
from tracker_app.gui.widgets import button, column, label, lay_out, row
from tracker_app.gui.wording import reworded

VIDEOS = "*.mp4 *.mov *.avi *.mkv *.webm *.m4v *.mts *.mpg *.ts *.wmv *.gif"


class Form(QDialog):
    """Rows of fields. It stays open, and shows the message, for as long as `check` raises InputError."""

    def __init__(self, parent: QWidget, title: str, verb: str, advice: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(540)
        self.rows, self.complaint = QFormLayout(), label(style="alarm", wrap=True)
        self.rows.setSpacing(9)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        agree = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = self.buttons.button(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        heading = [label(advice, "muted", wrap=True)] if advice else []
        lay_out(self, column(*heading, self.rows, self.complaint, None, self.buttons, spacing=12), 18)
        self.cancel.setAutoDefault(False)
        agree.setDefault(True)

    def ask(self) -> bool:
        """Whether the user agreed. Read the fields at once: the dialog is then deleted."""
        agreed = bool(self.exec())
        self.deleteLater()
        return agreed

    def check(self) -> None:
        pass

    def accept(self) -> None:
        try:
            self.check()
        except InputError as error:
            self.complaint.setText(reworded(str(error)))
        else:
            super().accept()


def number_in(field: QLineEdit, name: str, kind: Callable[[str], float] = float) -> float | None:
    typed = field.text().strip()
    try:
        return kind(typed.replace(",", ".")) if typed else None
    except ValueError as cause:
        raise InputError(f"{name}: {typed} will not do. Type a number, or nothing.") from cause


class PathField(QWidget):
    def __init__(self, placeholder: str, kinds: str, value: object = None) -> None:
        super().__init__()
        self._kinds = kinds
        self.edit = QLineEdit(str(value or ""), placeholderText=placeholder, clearButtonEnabled=True)
        lay_out(self, row(self.edit, button("Choose…", self._choose)))

    def path(self) -> Path | None:
        path = Path(self.edit.text()).expanduser() if self.edit.text().strip() else None
        if path and not os.path.lexists(path):
            raise InputError(f"There is no file {path}. Check the path.")
        return path

    def _choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "", self.edit.text(), f"{self._kinds};;All files (*)")
        if name:
            self.edit.setText(name)
