"""A menu bar whose commands know by themselves when they apply."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenuBar

from tracker_app.gui.icons import icon

Test = Callable[[], object]
Subject = TypeVar("Subject")


class Actions:
    def __init__(self, bar: QMenuBar, menus: Sequence[str]) -> None:
        self.menus = {name: bar.addMenu(f"&{name}") for name in menus}
        self._enabled: dict[QAction, Test] = {}
        self._checked: dict[QAction, Test] = {}

    def add(
        self,
        menu: str,
        text: str,
        do: Callable[[], object],
        keys: str = "",
        picture: str = "",
        tip: str = "",
        when: Test | None = None,
        checked: Test | None = None,
    ) -> QAction:
        action = self.menus[menu].addAction(text)
        action.triggered.connect(lambda: do() if when is None or when() else None)
        action.setShortcut(QKeySequence(keys))
        action.setToolTip(f"{tip or text.rstrip('…')}{f'  ({keys})' if keys else ''}")
        action.setCheckable(checked is not None)
        if picture:
            action.setIcon(icon(picture))
            action.setIconVisibleInMenu(checked is None)
        for tests, test in ((self._enabled, when), (self._checked, checked)):
            if test:
                tests[action] = test
        return action

    def on(
        self,
        subject: Callable[[], Subject | None],
        menu: str,
        text: str,
        do: Callable[[Subject], object],
        keys: str = "",
        picture: str = "",
        tip: str = "",
        checked: Test | None = None,
    ) -> QAction:
        """A command that acts on something, and applies only while that exists."""
        return self.add(
            menu, text, lambda: (it := subject()) and do(it), keys, picture, tip, subject, checked
        )

    def refresh(self) -> None:
        for action, test in self._enabled.items():
            action.setEnabled(bool(test()))
        for action, test in self._checked.items():
            action.setChecked(bool(test()))
