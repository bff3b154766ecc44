"""All that the tracker takes from one silhouette."""

import math
from dataclasses import dataclass

import numpy as np

from core.camera import Mount
from core.jit import kernel
from core.tracking.motion_model import MotionModel
from core.tracking.senses import CUT_OFF, WHOLE, impress
from core.vision.descriptors import LEARNED, describe
from core.vision.features import edge_cuts, shape_features, shape_grid
from core.vision.moments import MEAN_U, MEAN_V, SD_V, find_runs, run_extents
from core.vision.outline import outline_points
from core.vision.silhouette import Silhouette
from core.vision.straightening import straightened

USUAL_CAMERA_HEIGHT = 1.3  # Metres, as are the next two.
_USUAL_SPAN = 1.72  # From the top of a walking silhouette to its bottom.
_USUAL_CENTRE = 0.9
# Lengths of outline on the picture's edge, in heights of the silhouette.
_LEGS_CUT = 0.13  # At the bottom: more than two feet.
_BODY_CUT = 0.2  # Elsewhere: more than a head or a hand.


@dataclass(frozen=True, eq=False)
class Sighting:
    """features (F,), projected for `framing`; the network's percept; outline (N, 4), in an image plane that
    reaches `bounds` from its centre.

    azimuth is in radians to the right. It, the range along the floor, the camera's pitch and the height of
    the silhouette's centre are rough. `feet`, `elevation` and `head` are the image-plane y of its bottom,
    centre and top. `framed` says that the picture's edges cut the body in no way that the model has not
    learned.
    """

    time: float
    framing: int
    features: np.ndarray
    percept: np.ndarray
    outline: np.ndarray
    bounds: tuple[float, float]
    azimuth: float
    range: float
    pitch: float
    centre: float
    feet: float
    elevation: float
    head: float
    framed: bool
    camera_moves: bool
    rows: int
    mount: Mount | None

    @property
    def whole(self) -> bool:
        return self.framed and self.framing == WHOLE


def sight(time: float, silhouette: Silhouette, model: MotionModel) -> Sighting:
    silhouette = straightened(silhouette)
    lens, (left, top, right, bottom), senses = silhouette.lens, silhouette.box, model.senses
    focal, (centre_u, centre_v), rows = lens.focal, lens.centre, bottom - top
    x, y = ((left + right) / 2 - centre_u) / focal, (centre_v - (top + bottom) / 2) / focal
    depth, centre = _USUAL_SPAN * focal / rows, _USUAL_CENTRE
    pitch = _pitch(lens.mount, centre, depth, y)
    # Verticals converge in a tilted camera.
    lean = -x * math.sin(pitch) / (math.cos(pitch) + y * math.sin(pitch)) - (
        lens.mount.roll if lens.mount else 0
    )
    impressions, percept, extents, cuts = _look(
        senses.network.eye, silhouette.mask, lean, math.hypot(1, x), silhouette.touches
    )
    described = impressions
    if senses.descriptor != LEARNED:
        described = describe(senses.descriptor, find_runs(silhouette.mask, lean), math.hypot(1, x))
    framing = CUT_OFF if cuts[3] > _LEGS_CUT * rows and len(senses.projection) > CUT_OFF else WHOLE
    framed = sum(cuts[: 3 if framing == CUT_OFF else 4]) < _BODY_CUT * rows

    x = (left + extents[MEAN_U] + lean * extents[MEAN_V] - centre_u) / focal
    y = (centre_v - top - extents[MEAN_V]) / focal
    if framed:
        # The features tell of holes, shadows and crouching, all of which would pass for a change of range.
        log_size, centre = (impressions @ senses.placing[framing, :-1] + senses.placing[framing, -1]).tolist()
        centre = min(max(centre, 0.2), 1.6)
        depth = math.exp(min(max(log_size, -2.5), 0.0)) * focal / extents[SD_V]
        pitch = _pitch(lens.mount, centre, depth, y)
    ahead = math.cos(pitch) + y * math.sin(pitch)
    return Sighting(
        time=time,
        framing=framing,
        features=described @ senses.projection[framing],
        percept=percept,
        outline=outline_points(silhouette),
        bounds=(lens.width / 2 / focal, lens.height / 2 / focal),
        azimuth=math.atan2(x, ahead),
        range=depth * ahead * math.hypot(ahead, x),
        pitch=pitch,
        centre=centre,
        feet=(centre_v - bottom) / focal,
        elevation=y,
        head=(centre_v - top) / focal,
        framed=framed,
        camera_moves=silhouette.camera_moves,
        rows=rows,
        mount=lens.mount,
    )


def _pitch(mount: Mount | None, centre: float, depth: float, y: float) -> float:
    """Without a calibration it is guessed afresh in each frame, so that no error can build up."""
    return mount.pitch if mount else math.atan((USUAL_CAMERA_HEIGHT - centre) / depth) + math.atan(y)


@kernel
def _look(eye: tuple, mask: np.ndarray, lean: float, stretch: float, touches: tuple) -> tuple:
    runs, cuts = find_runs(mask, lean), edge_cuts(mask, touches)
    extents = run_extents(runs)
    features, grid = shape_features(runs, extents, stretch), shape_grid(runs, extents, stretch, cuts)
    impressions, percept = impress(eye, features, grid)
    return impressions, percept, extents, cuts
