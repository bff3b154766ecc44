"""Loading the tracker's kernels before anybody steps into view."""

import numpy as np

from core.body.motion import RATE
from core.camera import Lens
from core.tracking.motion_model import MotionModel
from core.tracking.sighting import sight
from core.tracking.tracker import PoseTracker
from core.vision.silhouette import Silhouette
from tracker_app.inference import inference_for


def warm_up(model: MotionModel, method: str) -> None:
    post = Silhouette(np.ones((100, 20), np.uint8), 150, 70, Lens(320, 240))
    tracker = PoseTracker(model, causal=False, method=inference_for(model, method))
    for time in (0.0, 1 / RATE):
        tracker.update(time, sight(time, post, model))
    tracker.finish()
