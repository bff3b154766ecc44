"""What training or calibrating has found."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tracker_app.gui.dialogs.form import Form
from tracker_app.gui.wording import reworded


class ReportDialog(Form):
    def __init__(self, parent: QWidget, title: str, report: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.text = QPlainTextEdit(reworded(report), readOnly=True)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setMinimumSize(700, min(24 * report.count("\n") + 100, 420))
        self.rows.addRow(self.text)
        self.cancel.setText("Close")
