"""Seeing the window as its user does."""

from contextlib import contextmanager

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from tracker_app.gui.dialogs.progress import ProgressDialog

PATIENCE_MS = 300_000  # The kernels may have to be compiled first.
LEFT = Qt.MouseButton.LeftButton


def pixels(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1].astype(int)


def places_of(widget, colour, tolerance=25):
    """(N, 2): x and y wherever the colour is drawn."""
    rgb = colour.getRgb()[:3] if isinstance(colour, QColor) else colour
    return np.argwhere(np.abs(pixels(widget) - rgb).max(axis=-1) < tolerance)[:, ::-1]


def point(x, y):
    return QPoint(round(x), round(y))


def drag(widget, start, end, button=LEFT, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.mousePress(widget, button, modifier, point(*start))
    QTest.mouseMove(widget, point(*end))
    QTest.mouseRelease(widget, button, modifier, point(*end))


def settle(qtbot, window):
    qtbot.waitUntil(lambda: not window.studio.playback.busy, timeout=PATIENCE_MS)
    qtbot.waitUntil(lambda: window.status.bar.isHidden() and window.commands.export.isEnabled())


@contextmanager
def answering(*steps):
    """Each dialog that asks something meets the next step: a message box's button, or a function of it.

    Yields the texts of the message boxes.
    """
    steps, texts = list(steps), []

    def answer():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            assert dialog.textFormat() == Qt.TextFormat.PlainText
            texts.append(dialog.text())
            if steps and isinstance(steps[0], str):
                dialog.button(QMessageBox.StandardButton[steps.pop(0)]).click()
            else:
                dialog.reject()
                pytest.fail(f"Unexpected message: {texts[-1]}")
        elif dialog and not isinstance(dialog, ProgressDialog) and steps and callable(steps[0]):
            try:
                steps.pop(0)(dialog)
            except BaseException:
                dialog.reject()  # Or the test would wait for ever.
                raise

    timer = QTimer(interval=10, timeout=answer)
    timer.start()
    try:
        yield texts
    finally:
        timer.stop()
    assert not steps


def choose_to_save(monkeypatch, path, kind=".csv"):
    def choose(parent, title, suggestion, kinds):
        return str(path), next((each for each in kinds.split(";;") if kind in each), "")

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
