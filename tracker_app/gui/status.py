"""The status bar."""

from html import escape

from PySide6.QtWidgets import QStatusBar

from core.methods import DEFAULT_METHOD
from tracker_app.gui.dialogs.progress import Bar
from tracker_app.gui.widgets import button, label
from tracker_app.sessions.session import Notice
from tracker_app.sessions.studio import Studio


class Status(QStatusBar):
    def __init__(self, studio: Studio) -> None:
        super().__init__(sizeGripEnabled=False)
        self._studio = studio
        self.message, self.details, self.bar = label(), label(style="muted"), Bar()
        self.cancel = button("Cancel", self._cancel, "link")
        self.message.setMinimumWidth(1)
        self.bar.setFixedWidth(160)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        self.setContentsMargins(6, 0, 6, 0)
        self.addWidget(self.message, 1)
        for widget in (self.bar, self.cancel, self.details):
            self.addPermanentWidget(widget)

    def show_notice(self, notice: Notice) -> None:
        studio = self._studio
        if notice.text != self.message.text():
            self.message.setText(notice.text)
            self.message.setToolTip(f"<p>{escape(notice.text)}</p>" * bool(notice.text))  # It may not fit.
        self.bar.setVisible(notice.kind == "busy")
        self.bar.show_share(notice.done)
        self.cancel.setVisible(bool(studio.playback and studio.playback.cancellable))
        pipeline = studio.session.pipeline if studio.session else None
        method = pipeline.silhouette_method if pipeline else ""
        details = ["Sending VMC"] * bool(studio.sender) + [f"Silhouettes: {method}"] * bool(method)
        if method and pipeline and pipeline.options.height is None:
            details.append(f"Stature: {studio.options.stature:.2f} m assumed")
        if pipeline and pipeline.options.method != DEFAULT_METHOD:
            details.append(f"Method: {pipeline.options.method.upper()}")
        self.details.setText("    ".join(details))

    def _cancel(self) -> None:
        if self._studio.playback:
            self._studio.playback.cancel()
