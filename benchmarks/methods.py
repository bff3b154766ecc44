"""Each method's time for a frame, from the features to the final pose: python benchmarks/methods.py CLIP"""

import sys
import time

from core.methods import METHODS
from core.tracking.sighting import sight
from core.tracking.tracker import PoseTracker
from tracker_app.inference import inference_for
from tracker_app.options import Options, load_model
from tracker_app.sources import open_source
from tracker_app.stages import silhouettes

model, options = load_model(), Options()
seen = silhouettes(open_source(sys.argv[1], options), options)
sightings = [sight(when, silhouette, model) for when, silhouette in seen if silhouette]
for method in METHODS:
    tracker = PoseTracker(model, causal=False, method=inference_for(model, method))
    for part in (sightings[:10], sightings):  # The first few load kernels and tables.
        start = time.perf_counter()
        for sighting in part:
            tracker.update(sighting.time, sighting)
        tracker.finish()
    print(f"{method:8}{1000 * (time.perf_counter() - start) / len(sightings):6.2f} ms a frame")
