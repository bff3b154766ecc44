"""What the window remembers from one run to the next."""

import platformdirs
from PySide6.QtCore import QByteArray, QSettings

_MOST_RECENT = 8


class Memory(QSettings):
    def __init__(self) -> None:
        folder = platformdirs.user_config_path("shadowpose", appauthor=False)
        super().__init__(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self.value(key, default))

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.value(key, default, bool))

    def recent(self) -> list[str]:
        """Paths, and the public names of streams."""
        return [name for number in range(_MOST_RECENT) if (name := self.text(f"recent/{number}"))]

    def remember(self, name: str) -> None:
        names = dict.fromkeys([name, *self.recent()])
        for number, each in zip(range(_MOST_RECENT), names, strict=False):
            self.setValue(f"recent/{number}", each)

    def blob(self, key: str) -> QByteArray:
        return value if isinstance(value := self.value(key), QByteArray) else QByteArray()
