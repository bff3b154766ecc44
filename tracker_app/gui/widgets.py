"""Small widgets that many parts use."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLabel, QLayout, QPushButton, QVBoxLayout, QWidget

Part = QWidget | QLayout | None  # None is a gap that stretches.


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Plain text always, because so much of it is the user's."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    return made


def button(text: str, action: Callable[[], object], style: str = "") -> QPushButton:
    made = QPushButton(literal(text), autoDefault=False)
    made.setObjectName(style)
    made.clicked.connect(lambda: action())
    return made


def literal(text: str) -> str:
    """For a menu or a button, where & would mark a shortcut."""
    return text.replace("&", "&&")


def row(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def lay_out(widget: QWidget, layout: QLayout, margin: int = 0) -> QWidget:
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
