"""Known motion, known cameras, and ways to compare a track with them."""

import csv
import subprocess
import sys

import numpy as np

from calibration.assessment import SCORED_JOINTS as LIMBS
from core.body.kinematics import stand
from core.body.motion import RATE, Motion
from core.body.render import distance_field
from core.body.shape import CAPSULES, RADII, SPHERE_OFFSETS, sphere_centres
from core.body.skeleton import JOINTS, mirror_pose, pose_of
from core.camera import Lens, project
from core.vision.silhouette import find_figures
from tracker_app import Track
from tracker_app.options import Options
from tracker_app.sources.frame import Frame
from tracker_app.stages import Follower, Observer

LENS = Lens(640, 360, fov=60)
ARMS_DOWN = pose_of(left_shoulder=(0, 0, -1.45), right_shoulder=(0, 0, 1.45))


def shadowpose(*arguments, **options):
    call = [sys.executable, "-m", "tracker_app", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, check=False, timeout=600, **options)


def made_up_walk(seconds=3.0, heading=1.2, start=(-1.5, 0, -5.5)):
    """A walk of sine waves, which no model has been trained on."""
    times = np.arange(0, seconds, 1 / RATE)

    def left_side(phase):
        return pose_of(
            left_hip=(-0.15 - 0.38 * np.cos(phase), 0, 0),
            left_knee=(0.15 + np.exp(3 * (np.cos(phase + 1.6) - 1)), 0, 0),
            left_shoulder=(0.2 * np.cos(phase), 0.2 * np.cos(phase), 0),
            left_elbow=(0, -0.4, 0),
        )

    phases = 2 * np.pi * 0.9 * times
    poses = [ARMS_DOWN + left_side(phase) + mirror_pose(left_side(phase + np.pi)) for phase in phases]
    path = np.array(start) + 1.15 * np.outer(times, (np.sin(heading), 0, np.cos(heading)))
    return Motion(np.array(poses), np.full(len(times), heading), path)


def masks_of(motion, lens=LENS, camera=(1.2, 0.06, 0.0)):
    """Exact silhouettes of the plain body."""
    joints, frames = stand(motion.poses, motion.headings)
    for at, turned, place in zip(joints, frames, motion.path, strict=True):
        seen = project(sphere_centres(at, turned, SPHERE_OFFSETS) + place, *camera)
        discs = np.column_stack([lens.to_pixels(seen[:, :2]), RADII * seen[:, 2] * lens.focal])
        yield distance_field(discs, CAPSULES, lens.width, lens.height) < 0


def silhouettes_of(motion):
    return (find_figures(mask.view(np.uint8), LENS)[0] for mask in masks_of(motion))


def follow(model, masks, times=None, causal=False, **options):
    masks = list(masks)
    times = np.arange(len(masks)) / 30 if times is None else times
    frames = [Frame.from_array(float(time), mask) for time, mask in zip(times, masks, strict=True)]
    options = Options(masks=True, fov=LENS.fov, **options)
    observe, follower = Observer(frames[0], options, model, None), Follower(options, model, causal)
    return Track.of(
        [pose for frame in frames for pose in follower.update(observe(frame))] + follower.finish()
    )


def picture_of(bgr):
    frame = Frame.from_array(0.0, bgr)
    return frame.picture(frame.size)


def pose_error(joints, truth):
    """Millimetres over the limb joints, about the pelvis, with no alignment at all."""
    errors = (joints - joints[:, :1]) - (truth - truth[:, :1])
    return 1000 * np.linalg.norm(errors[:, LIMBS], axis=-1).mean()


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def columns(rows, axes):
    return np.array(
        [[[float(row[f"{joint}_{axis}"] or "nan") for axis in axes] for joint in JOINTS] for row in rows]
    )
