"""A pyqtgraph plot in the window's look, with layers that are painted in pixels."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QGraphicsItem

from tracker_app.gui import theme

_SHADES = pg.ColorMap(
    [0, 0.45, 0.8, 1], [theme.CANVAS, (22, 26, 50), (40, 48, 104), (70, 84, 156)]
).getLookupTable(alpha=True)


class Plot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background=theme.CANVAS, enableMenu=False)
        self.hideButtons()
        self.box = self.getViewBox()
        self.box.disableAutoRange()
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=1)
            axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def layer(self, draw: Callable[[QPainter], None], cached: bool = False) -> "Layer":
        """A cached layer is painted again only after its `update`, or when the view changes."""
        made = Layer(self.box, draw)
        if cached:
            made.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return made

    def draw_map(self, painter: QPainter, values: np.ndarray, bounds: np.ndarray) -> None:
        """Values [y, x] from dark to bright, between the lowest corner and the highest."""
        levels = np.interp(values[::-1], (values.min(), values.max()), (0, len(_SHADES) - 1))
        pixels = np.ascontiguousarray(_SHADES[levels.astype(int)])
        (left, bottom), (right, top) = self.to_pixels(bounds)
        image = QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGBA8888)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image)

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2) of the data, in a layer's coordinates."""
        (left, right), (bottom, top) = self.box.viewRange()
        return (points - (left, top)) * (
            self.box.width() / (right - left),
            self.box.height() / (bottom - top),
        )


class Layer(pg.GraphicsObject):
    def __init__(self, box: pg.ViewBox, draw: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._draw, self._bounds = draw, box.rect()
        self.setParentItem(box)
        box.sigResized.connect(self._refit)
        box.sigRangeChanged.connect(self._refit)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw(painter)

    def _refit(self, box: pg.ViewBox, *_: object) -> None:
        self.prepareGeometryChange()
        self._bounds = box.rect()
        self.update()
