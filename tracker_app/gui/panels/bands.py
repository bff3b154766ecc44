"""A curve with a band round it."""

import numpy as np
from PySide6.QtGui import QColor, QPainter

from tracker_app.gui import theme
from tracker_app.gui.panels.canvas import NO_PEN, curve, polygon
from tracker_app.gui.panels.plot import Plot


def draw_band(
    painter: QPainter, plot: Plot, xs: np.ndarray, ys: np.ndarray, reach: np.ndarray, colour: QColor
) -> None:
    """From ys - reach to ys + reach, with gaps at NaN."""
    low, middle, high = (plot.to_pixels(np.column_stack([xs, ys + side * reach])) for side in (-1, 0, 1))
    edges = np.flatnonzero(np.diff(np.isfinite(high[:, 1]), prepend=False, append=False))
    painter.setPen(NO_PEN)
    painter.setBrush(theme.faded(colour, 0.2))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for start, end in edges.reshape(-1, 2):
        painter.drawPolygon(polygon(np.vstack([low[start:end], high[start:end][::-1]])))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    curve(painter, middle, colour, 1.6)
