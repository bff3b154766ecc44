"""Loading the tracker's kernels before anybody steps into view."""

from core.body.motion import POSE, RATE
from tracker_app.api import Tracker
from tracker_app.options import Options
from tracker_app.sessions.puppet import puppet

_FRAMES = 12


def warm_up(options: Options) -> None:
    model = options.motion_model()
    tracker, space = Tracker(masks=True, model=model, method=options.method), model.spaces[0]
    for number, frame in enumerate(space.motion.predict(space.embedding[:_FRAMES])):
        tracker.update(puppet(frame[POSE], 1.0, 0.0)[2], number / RATE)
