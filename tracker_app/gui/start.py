"""The start page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from tracker_app.gui import theme
from tracker_app.gui.flows import Flows
from tracker_app.gui.icons import icon
from tracker_app.gui.widgets import button, column, label, lay_out, row
from tracker_app.sessions.recording import Recording

_CARD = (224, 152)
_MOST_LINKS = 5


class StartPage(QWidget):
    def __init__(self, flows: Flows) -> None:
        super().__init__()
        self._flows = flows
        self.cards = [
            _card("camera", "Camera", "Track yourself live, from a webcam or a stream", flows.choose_camera),
            _card("open", "Open a video", "Or drop a video or a folder of images here", flows.choose_file),
            _card("person", "Demo", "See it work on a synthetic clip", flows.demo),
            _card("latent", "Explore", "Pose the body by dragging in the latent space", flows.explore),
        ]
        self._links = column(spacing=0)
        page = column(
            None,
            _sized(label("Shadowpose"), 2.8),
            _sized(label("A person's 3D skeleton, from one ordinary camera", "muted"), 1.25),
            row(*self.cards, spacing=14),
            self._links,
            None,
        )
        page.insertSpacing(3, 22)
        page.insertSpacing(5, 16)
        lay_out(self, row(None, page, None), 12)
        self.setMinimumSize(1, 1)  # Or it would stretch the window while the docks come and go.
        self.setObjectName("start")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def list_links(self) -> None:
        while item := self._links.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        flows = self._flows
        unsaved = [
            (take.name, str(take.folder), partial(flows.recover, take)) for take in Recording.left_behind()
        ]
        recent = [(short_name(name), name, partial(flows.reopen, name)) for name in flows.memory.recent()]
        for heading, links in (("Takes that were not saved", unsaved), ("Recent", recent)):
            if links:
                self._links.addWidget(label(heading, "heading"))
            for text, tip, action in links[:_MOST_LINKS]:
                link = button(
                    self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 700), action, "link"
                )
                link.setStatusTip(tip)
                self._links.addWidget(link)


def short_name(recent: str) -> str:
    return recent if "://" in recent else Path(recent).name


def _sized(text: QLabel, factor: float) -> QLabel:
    font = text.font()
    font.setPointSizeF(factor * font.pointSizeF())
    font.setBold(not text.objectName())
    text.setFont(font)
    return text


def _card(picture: str, title: str, words: str, action: Callable[[], object]) -> QPushButton:
    card, image = button("", action, "card"), QLabel()
    image.setPixmap(icon(picture, theme.ACCENT.name()).pixmap(44, 44))
    card.setAccessibleName(title)
    card.setFixedSize(*_CARD)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    lay_out(card, column(image, _sized(label(title), 1.3), label(words, "muted", wrap=True), None), 18)
    return card
