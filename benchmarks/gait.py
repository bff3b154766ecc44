"""Does each gait figure follow the person? Run it from the repository's root: python -m benchmarks.gait

Random made-up walks are filmed from several directions and tracked. Each figure is regressed on its true
value: a slope of 1 follows the person, and a slope of 0 reports the training data.
"""

import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np

from tests.scenes import LENS
from tests.takes import true_poses
from tests.walks import Gait
from tracker_app import Track, track
from tracker_app.demo import empty_room, film, write_clip
from tracker_app.gait.bouts import bouts_of
from tracker_app.gait.steps import steps_of
from tracker_app.gait.walking import CURVES, asymmetry, walk_of

HEADINGS = (90, 50, 210, 0)
WALKS = 12


def random_gait(rng):
    def pair(low, high, apart):
        return tuple(rng.uniform(low, high) + rng.uniform(-apart, apart) * np.array((1, -1)))

    return Gait(
        cadence=rng.uniform(85, 130),
        steps=pair(0.45, 0.7, 0.06),
        left_share=rng.uniform(0.45, 0.55),
        stance=pair(0.58, 0.67, 0.025),
        lift=pair(0.02, 0.1, 0.04),
        push=pair(0.6, 1.1, 0.15),
    )


def figures(take):
    if (walk := walk_of([step for bout in bouts_of(take, 0) for step in steps_of(bout)])) is None:
        return {}
    sided = dict(walk.sided)
    found = {"cadence": walk.cadence, "speed": walk.speed, "stride_length": walk.stride_length}
    if "stance_time" in sided:
        found["stance, % of stride"] = 100 * sided["stance_time"]["mean"] / walk.stride_time
    for name in CURVES:
        left, right = (curve.mean for curve in walk.curves[name].values())
        found[f"{name} curve"] = np.r_[left, right]
        found[f"{name} range"] = mean = (np.ptp(left) + np.ptp(right)) / 2
        sided[f"{name} range"] = {"left": np.ptp(left), "right": np.ptp(right), "mean": mean}
    return found | {f"{name} asymmetry": asymmetry(values) for name, values in sided.items()}


def main():
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    gaits, table = [random_gait(rng) for _ in range(WALKS)], {}
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(room := f"{folder}/room.png", empty_room(LENS))
        for heading in HEADINGS:
            for gait in gaits:
                motion = gait.motion(np.radians(heading), seconds=min(5, 4.8 / gait.speed), distance=5.8)
                write_clip(film(motion, LENS), clip := Path(folder, "walk.mp4"))
                truth, found = (
                    figures(Track.of(true_poses(motion))),
                    figures(track(clip, fov=LENS.fov, background=room)),
                )
                for name in found:
                    table.setdefault(name, {}).setdefault(heading, []).append((truth[name], found[name]))
    print(f"{'slope, r, mean error (walks)':36}", *(f"{f'heading {heading}':>24}" for heading in HEADINGS))
    for name, views in table.items():
        cells = []
        for true, found in (np.swapaxes(pairs, 0, 1) for pairs in views.values()):
            own = [(values - values.mean(axis=0)).ravel() for values in (true, found)]  # Of each walk.
            slope, r = np.polyfit(*own, 1)[0], np.corrcoef(*own)[0, 1]
            cells.append(f"{slope:7.2f}{r:6.2f}{np.abs(found - true).mean():6.2f} ({len(true):2})")
        print(f"{name:36}", *cells)


if __name__ == "__main__":
    main()
