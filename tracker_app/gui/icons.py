"""Line icons, as SVG paths on a grid of 24."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer


def _ring(x: float, y: float, radius: float) -> str:
    return (
        f"M{x - radius} {y}a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 {-2 * radius} 0z"
    )


_PATHS = {
    "camera": "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
    "open": "M3 19V5h6l2 3h10v11z",
    "person": _ring(13.5, 4, 2) + "M12.5 8.5L11 14l4 3 1 5M11 14l-1.5 4L6 21M6.5 13L8 10l4.5-1.5L15 12l3.5 1",
    "latent": "M12 12C9 5 3 7 3 12s6 7 9 0 9-5 9 0-6 7-9 0",
    "home": "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
    "export": "M12 15V3M8 7l4-4 4 4M4 14v6h16v-6",
    "save": "M12 3v12M8 11l4 4 4-4M4 14v6h16v-6",
    "settings": "M3 7h9M18 7h3M3 17h3M12 17h9" + _ring(15, 7, 3) + _ring(9, 17, 3),
    "play": "M8 5l11 7-11 7z",
    "pause": "M7 5h3v14H7zM14 5h3v14h-3z",
    "previous": "M6 6v12M18 6l-8 6 8 6z",
    "next": "M18 6v12M6 6l8 6-8 6z",
    "loop": "M4 12V8h15l-3-3M20 12v4H5l3 3",
    "trim start": "M11 4H6v16h5M12 12h7M16 9l3 3-3 3",
    "trim end": "M13 4h5v16h-5M12 12H5M8 9l-3 3 3 3",
    "close": "M6 6l12 12M18 6L6 18",
    "front-back": "M12 3v18M8 7l4-4 4 4M8 17l4 4 4-4",
    "left-right": "M3 12h18M7 8l-4 4 4 4M17 8l4 4-4 4",
    "record": _ring(12, 12, 6),
    "stop": "M7 7h10v10H7z",
    "again": "M19 12a7 7 0 1 1-2.5-5.4M18 3v4.5h-4.5",
    "back": "M20 12H5M11 6l-6 6 6 6",
}
_DISABLED = "#565c69"
_SOLID = {"play", "pause", "previous", "next", "record", "stop"}


@cache
def icon(name: str, colour: str = "#d5d9e2") -> QIcon:
    made = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, _DISABLED)):
        drawing = (
            f'<svg viewBox="0 0 24 24"><path d="{_PATHS[name]}" fill="{ink if name in _SOLID else "none"}" '
            f'stroke="{ink}" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        for side in (20, 40, 144):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                QSvgRenderer(drawing.encode()).render(painter)
            made.addPixmap(pixmap, mode)
    return made
