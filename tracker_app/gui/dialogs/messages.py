"""Messages, and the choice of a file to write."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from core.errors import InputError
from tracker_app.gui.memory import Memory
from tracker_app.gui.wording import reworded

Button = QMessageBox.StandardButton


def _show(parent: QWidget | None, text: str, icon: QMessageBox.Icon, buttons: Button) -> int:
    box = QMessageBox(icon, "Shadowpose", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    answer = box.exec()
    box.deleteLater()
    return answer


@contextmanager
def explained() -> Iterator[None]:
    """As a decorator: input that cannot be used ends the command with its message."""
    try:
        yield
    except InputError as error:
        _show(None, reworded(str(error)), QMessageBox.Icon.Warning, Button.Ok)


def inform(parent: QWidget, text: str) -> None:
    _show(parent, text, QMessageBox.Icon.NoIcon, Button.Ok)


def ask(parent: QWidget, text: str) -> Literal["save", "discard", "cancel"]:
    answer = _show(parent, text, QMessageBox.Icon.Question, Button.Save | Button.Discard | Button.Cancel)
    return "save" if answer == Button.Save else "discard" if answer == Button.Discard else "cancel"


def choose_output(
    parent: QWidget, memory: Memory, title: str, stem: str, formats: Mapping[str, str]
) -> Path | None:
    """`formats` names each suffix. A name that ends in none of them takes the chosen one's."""
    suffixes = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}
    suggestion = str(Path(memory.text("folder"), stem))
    name, kind = QFileDialog.getSaveFileName(parent, title, suggestion, ";;".join(suffixes))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower() not in formats:
        path = path.with_name(path.name + suffixes[kind])
        question = f"{path} exists. Replace it?"  # The dialog has asked only about the name as it was typed.
        if (
            path.exists()
            and _show(parent, question, QMessageBox.Icon.Question, Button.No | Button.Yes) != Button.Yes
        ):
            return None
    memory.setValue("folder", str(path.parent))
    return path
