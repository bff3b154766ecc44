"""The lens, from views of a board."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.board import View
from calibration.camera_file import Calibration
from core.camera import trusted_radius
from core.errors import InputError

FEWEST_VIEWS = 5
_LEAST_TILT = 15.0  # Degrees between the two views that differ most.
_FOCAL_SD = 0.007  # As a share. Three times this is the 2 % that we promise.
_LARGEST_ERROR = 0.0015  # Of the picture's longer side.
_SAME_VIEW = 0.015  # Likewise.
# Ever freer models of distortion. Terms that the views do not call for would run wild outside them.
_MODELS = (
    cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST,
    cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST,
    cv2.CALIB_FIX_K3,
    0,
)
_ADVICE = "Fill a third of the picture or more with the board, and tilt it about 30 degrees each way."


@dataclass(frozen=True, eq=False)
class LensFit:
    """`errors` (V,) is each view's RMS reprojection error in pixels, and `error` that of all.

    `focal_sd` is a share of the focal length, and `tilt` the largest angle between two views, in degrees.
    """

    calibration: Calibration
    error: float
    errors: np.ndarray
    focal_sd: float
    tilt: float


def is_new(view: View, views: Sequence[View], size: tuple[int, int]) -> bool:
    """A board that is held still adds nothing, but would seem to add certainty."""

    def outline(each: View) -> np.ndarray:
        return np.percentile(each.pixels, (0, 50, 100), axis=0)

    return all(np.abs(outline(view) - outline(other)).max() > _SAME_VIEW * max(size) for other in views)


def fit_lens(views: Sequence[View], size: tuple[int, int]) -> LensFit:
    if len(views) < FEWEST_VIEWS:
        raise InputError(
            f"The board was found in {len(views)} different positions, and {FEWEST_VIEWS} are needed. "
            f"{_ADVICE} A ChArUco board other than ours needs `shadowpose calibrate lens --squares WxH`."
        )
    errors = _fit(views, size, _MODELS[1]).errors
    blurred = max(3 * np.median(errors), np.sort(errors)[FEWEST_VIEWS - 1])
    views = [view for view, error in zip(views, errors, strict=True) if error <= blurred]
    best, *freer = (_fit(views, size, model) for model in _MODELS)
    for fit in freer:
        if fit.error < 0.97 * best.error and _unfolded(fit) >= min(_unfolded(best), 1):
            best = fit
    if best.error > _LARGEST_ERROR * max(size):
        raise InputError(
            f"No one lens fits these views: the reprojection error is {best.error:.1f} pixels. "
            "Keep the board flat, move it slowly, and turn zoom and stabilisation off."
        )
    if best.tilt < _LEAST_TILT or not best.focal_sd < _FOCAL_SD:
        raise InputError(f"These views of the board do not determine the focal length. {_ADVICE}")
    return best


def _fit(views: Sequence[View], size: tuple[int, int], flags: int) -> LensFit:
    corners = [np.pad(view.corners, ((0, 0), (0, 1))) for view in views]
    try:
        error, matrix, distortion, turns, _, sds, _, errors = cv2.calibrateCameraExtended(
            corners, [view.pixels for view in views], size, np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error as cause:
        raise InputError(f"These views of the board do not determine the lens. {_ADVICE}") from cause
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    tilt = np.degrees(np.arccos(min(np.abs(normals @ normals.T).min(), 1)))
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    calibration = Calibration(size, (fx, fy), (cx, cy), tuple(distortion.ravel().tolist()))
    return LensFit(calibration, error, errors.ravel(), float(sds.ravel()[0] / abs(fx)), float(tilt))


def _unfolded(fit: LensFit) -> float:
    """How far toward the picture's corner its distortion is plausible, as a share."""
    lens = fit.calibration.lens()
    reach = lens.to_pixels(np.array([trusted_radius(lens.distortion), 0]))[0] - lens.centre[0]
    return float(reach / np.hypot(lens.width, lens.height) * 2)
