"""The video panel."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget


class PictureView(QWidget):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setMinimumSize(320, 240)
        self._placeholder = placeholder
        self._pixels: np.ndarray | None = None

    def show_pixels(self, pixels: np.ndarray) -> None:
        self._pixels = pixels
        self.update()

    def show_text(self, text: str) -> None:
        self._pixels, self._placeholder = None, text
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if self._pixels is None:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self._placeholder)
                return
            height, width, _ = self._pixels.shape
            scale = min(self.width() / width, self.height() / height)
            target = QRectF(0, 0, scale * width, scale * height)
            target.moveCenter(QRectF(self.rect()).center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(
                target, QImage(self._pixels.data, width, height, 3 * width, QImage.Format.Format_BGR888)
            )
