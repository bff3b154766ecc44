"""The latent panel: the model's training paths, and the person's recent one."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from core.tracking.motion_model import MotionModel
from tracker_app.results import TrackedPose

TRAIL_COLOUR = (0, 220, 160)
_BINS = 360


class LatentView(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background=(24, 26, 30), enableMenu=False)
        self.setMinimumSize(260, 200)
        self.setToolTip("Grey: the motion that the model learned. Green: the last few seconds.")
        self.hideButtons()
        self._model: MotionModel | None = None
        self._axes = np.arange(2)
        self._training = pg.ImageItem(axisOrder="col-major")
        self.addItem(self._training)
        self._trail = self.plot(pen=pg.mkPen(TRAIL_COLOUR, width=2), connect="finite", antialias=True)
        self._now = self.plot(pen=None, symbol="o", symbolSize=11, symbolBrush="w", symbolPen=None)

    def show_trail(self, model: MotionModel, trail: Sequence[TrackedPose]) -> None:
        if model is not self._model:
            self._show_model(model)
        path = np.array([pose.latent[self._axes] for pose in trail])
        self._trail.setData(path)
        self._now.setData(path[-1:][np.isfinite(path[-1:, 0])])

    def _show_model(self, model: MotionModel) -> None:
        """As an image of how often the paths pass each place: thousands of lines would be slow to repaint."""
        self._model = model
        # The two axes that move fastest are those in which a gait goes round.
        self._axes = np.sort(
            np.argsort(-np.median(np.abs(np.diff(model.spaces[0].embedding, axis=0)), axis=0))[:2]
        )
        self.setLabels(bottom=f"latent axis {self._axes[0] + 1}", left=f"latent axis {self._axes[1] + 1}")
        points, shares = (
            model.spaces[0].embedding[:, self._axes],
            np.linspace(0, 1, 24, endpoint=False)[:, None, None],
        )
        joined = np.delete(np.arange(len(points)), np.cumsum(model.spaces[0].lengths) - 1)
        dense = (points[joined] + shares * (points[joined + 1] - points[joined])).reshape(-1, 2)
        counts, xs, ys = np.histogram2d(dense[:, 0], dense[:, 1], bins=_BINS)
        opacity = 150 * np.log1p(counts) / np.log1p(np.percentile(counts[counts > 0], 98))
        pixels = np.full((*counts.shape, 4), 190, dtype=np.uint8)
        pixels[..., 3] = np.minimum(opacity, 170)
        self._training.setImage(pixels, levels=(0, 255), rect=(xs[0], ys[0], np.ptp(xs), np.ptp(ys)))
        self.setRange(xRange=xs[[0, -1]], yRange=ys[[0, -1]])
