"""Waiting for a job, with a way out."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QTimerEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from core.errors import InputError
from tracker_app.gui.widgets import button, column, label, lay_out, row
from tracker_app.sessions.job import Job

Result = TypeVar("Result")

_STEPS = 1000
_MOMENT = 0.15  # Seconds within which a job may end with no dialog at all.


class Bar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)

    def show_share(self, done: float | None) -> None:
        self.setMaximum(0 if done is None else _STEPS)
        self.setValue(round(_STEPS * (done or 0)))


class ProgressDialog(QDialog):
    def __init__(self, parent: QWidget, job: Job) -> None:
        super().__init__(parent)
        self._job, self.stage, self.bar = job, label(job.stage), Bar()
        self.setWindowTitle(job.stage)
        self.setMinimumWidth(420)
        lay_out(self, column(self.stage, self.bar, row(None, button("Cancel", self.reject)), spacing=12), 18)
        self.startTimer(50)

    def timerEvent(self, event: QTimerEvent) -> None:
        self.stage.setText(self._job.stage)
        self.bar.show_share(self._job.done)
        if not self._job.running:
            self.killTimer(event.timerId())
            self.accept()


def run_job(parent: QWidget, title: str, work: Callable[[Job], Result]) -> Result | None:
    """The work's result, or None if the user cancelled it."""
    job = Job(work, title)
    job.wait(_MOMENT)
    if job.running:
        dialog = ProgressDialog(parent, job)
        dialog.exec()
        dialog.deleteLater()
        job.close()
    if job.error:
        raise InputError(job.error)
    return job.result
