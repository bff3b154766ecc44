"""The choice of a camera or a stream."""

import re
from urllib.parse import quote, unquote

from PySide6.QtWidgets import QComboBox, QLineEdit, QRadioButton, QWidget

from core.errors import InputError
from tracker_app.gui.dialogs.form import Form
from tracker_app.gui.memory import Memory
from tracker_app.gui.widgets import button, column, label, row
from tracker_app.sources.cameras import Address, cameras, public_name


class CameraDialog(Form):
    def __init__(self, parent: QWidget, memory: Memory, stream: str) -> None:
        advice = "Stand the camera still, where it sees you from head to feet."
        super().__init__(parent, "Live tracking", "Start", advice)
        self._memory = memory
        self.choice, self.url = QComboBox(), QLineEdit(stream, placeholderText="rtsp://192.168.1.20/stream")
        self.user = QLineEdit(placeholderText="if it asks for one")
        self.password = QLineEdit(placeholderText="never stored", echoMode=QLineEdit.EchoMode.Password)
        self.step_out = QRadioButton("I step out for three seconds, so that it learns the room (best)")
        self.stay = QRadioButton("I stay in view")
        self.stay.setToolTip("A small segmentation network finds you. It is downloaded once.")
        (self.step_out if memory.flag("step out", True) else self.stay).setChecked(True)
        self._none = label("No camera was found. Plug one in and look again, or use a stream.", "muted")

        choosing = row(self.choice, button("Look again", self._list_cameras))
        choosing.setStretch(0, 1)
        self.rows.addRow("Camera", choosing)
        self.rows.addRow("", self._none)
        for name, field in (("Address", self.url), ("User", self.user), ("Password", self.password)):
            self.rows.addRow(name, field)
        self.rows.addRow("To begin", column(self.step_out, self.stay))
        self.choice.currentIndexChanged.connect(self._show_fields)
        self.url.textChanged.connect(self._hide_login)
        self._list_cameras()
        if stream or not self._cameras:
            self.choice.setCurrentIndex(len(self._cameras))
            self.url.setFocus()

    def address(self) -> Address:
        if self.choice.currentIndex() < len(self._cameras):
            return self._cameras[self.choice.currentIndex()]
        scheme, _, place = self.url.text().strip().partition("://")
        if not (place and re.fullmatch(r"\w{2,}", scheme)):
            raise InputError("A stream's address begins like rtsp:// or http://.")
        login = ":".join(quote(field.text(), safe="") for field in (self.user, self.password))
        return f"{scheme}://{login}@{place}" if login != ":" else f"{scheme}://{place}"

    def check(self) -> None:
        self.address()
        self._memory.setValue("camera", self.choice.currentText())
        self._memory.setValue("step out", self.step_out.isChecked())

    def _list_cameras(self) -> None:
        self._cameras = cameras()
        self.choice.clear()
        self.choice.addItems([*map(public_name, self._cameras), "A network stream"])
        self.choice.setCurrentText(self._memory.text("camera"))
        self.rows.setRowVisible(self._none, not self._cameras)

    def _show_fields(self, index: int) -> None:
        for field in (self.url, self.user, self.password):
            self.rows.setRowVisible(field, index == len(self._cameras))

    def _hide_login(self, text: str) -> None:
        """A login that is pasted with the address moves to its own fields."""
        if found := re.fullmatch(r"\s*(\w+://)([^:/?]*):([^?]*)@(.+)", text):
            scheme, user, password, place = found.groups()
            self.user.setText(unquote(user))
            self.password.setText(unquote(password))
            self.url.setText(scheme + place)
