"""What subtraction finds around a person that is not the person."""

import cv2
import numpy as np

from core.vision.background import SQUARE, Background
from core.vision.boxes import region
from core.vision.silhouette import Silhouette, find_figures
from core.vision.subtraction import BLACK, FAINT

_STRIDE = 0.45  # Of a person's height: no foot is further than this from under the trunk.
_NOISE = 8  # Levels.
_SAME_SHADE = 0.1  # In the share of the light that is left.


def trim_blur(rough: Silhouette, picture: np.ndarray, background: Background) -> np.ndarray:
    """A blurred edge starts to differ before the person does. The outline is half way up it."""
    mask, box = rough.mask, rough.box
    change = cv2.absdiff(picture[0][region(box)], next(background.lit(box)))
    halfway = cv2.convertScaleAbs(cv2.dilate(change, SQUARE), alpha=0.4)
    inner = cv2.erode(mask, SQUARE, borderValue=(0,)) > 0
    return mask & (inner | (change >= halfway) | (halfway < _NOISE))


def without_cast_shadow(figure: Silhouette, picture: np.ndarray, background: Background) -> Silhouette:
    """A hard shadow has edges like clothes, but reaches further than a foot, and there shows its shade."""
    height, width = figure.mask.shape
    if width < (_STRIDE + 0.1) * height:
        return figure
    trunk = figure.mask[height // 8 : height // 2].sum(axis=0) ** 2.0
    aside = np.abs(np.arange(width) - trunk @ np.arange(width) / max(trunk.sum(), 1)) / height
    rows = np.arange(height)[:, None] / height
    far = figure.mask & (aside > _STRIDE) & (rows > 0.75)
    if (count := cv2.countNonZero(far)) < 0.02 * figure.area:
        return figure
    now, then = picture[0][region(figure.box)], next(background.lit(figure.box))
    light = (now - float(BLACK)) / np.maximum(then - float(BLACK), 1)
    dimmed = (background.changes(picture, figure.box) <= FAINT) & (light < 1)
    if cv2.countNonZero(far & dimmed) < 0.7 * count:
        return figure
    shadow = dimmed & (light > np.median(light[(far & dimmed) > 0]) - _SAME_SHADE) & (rows > 0.5)
    thighs = figure.mask & (aside < 0.1) & (rows > 0.5) & (rows < 0.7)
    if cv2.countNonZero(thighs & shadow) > 0.3 * cv2.countNonZero(thighs):  # The trousers are of that shade.
        shadow &= (aside > 0.7 * _STRIDE) & (rows > 0.75)
    # What is left of the shadow's rim is thin.
    kept = figure.mask & ~(shadow | ((aside > _STRIDE) & (rows > 0.75)))
    kept &= cv2.morphologyEx(kept, cv2.MORPH_OPEN, SQUARE) | (rows < 0.75)
    return next(iter(find_figures(kept, figure.lens, figure.box[:2])), figure)
