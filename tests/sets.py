"""A film set with known silhouettes, and a stand-in for the segmentation network."""

from functools import cache

import cv2
import numpy as np

from core.camera import Lens
from core.vision.boxes import whole
from tests.scenes import made_up_walk, masks_of
from tracker_app.options import Options
from tracker_app.sources.frame import Frame
from tracker_app.stages import Spotter

LENS, RATE = Lens(320, 180, fov=60), 15
RED, BLUE, GREEN = (50, 50, 190), (190, 80, 30), (40, 170, 60)
NOBODY = np.zeros((LENS.height, LENS.width), bool)


@cache
def room():
    """Grey clutter, with a margin for the camera to turn into."""
    rng = np.random.default_rng(3)
    patches = cv2.resize(
        rng.integers(90, 190, (24, 44), dtype=np.uint8), (440, 240), interpolation=cv2.INTER_NEAREST
    )
    return cv2.cvtColor(cv2.GaussianBlur(patches, (0, 0), 0.8), cv2.COLOR_GRAY2BGR)


def view(turned=(0, 0)):
    return cv2.getRectSubPix(room(), (LENS.width, LENS.height), (219.5 + turned[0], 119.5 + turned[1]))


@cache
def crossing(start=-2.0, depth=4.5, seconds=3.4):
    """The masks of a walk toward the other side."""
    walk = made_up_walk(seconds, heading=np.copysign(np.pi / 2, -start), start=(start, 0, -depth))
    return list(masks_of(walk.at(np.arange(0, seconds - 0.1, 1 / RATE)), LENS))


@cache
def marching():
    """The masks of a walk on the spot."""
    walk = made_up_walk(3.4, heading=1.0).at(np.arange(0, 3.3, 1 / RATE))
    return list(masks_of(type(walk)(walk.poses, walk.headings, 0 * walk.path + (0, 0, -4.5)), LENS))


def shot(*people, scene=None):
    """Masks and their colours, the nearest last."""
    image = view() if scene is None else scene.copy()
    for mask, colour in people:
        image[mask] = colour
    return image


def colourful(rgb):
    """The stand-in takes whatever is not grey for a person."""
    return np.clip((0.7 - rgb.min(axis=0) / (rgb.max(axis=0) + 1e-3)) * 4, 0, 1)


def frames_of(images, rate=RATE):
    return [Frame.from_array(i / rate, image) for i, image in enumerate(images)]


def watch(images, live=False, rate=RATE, coming=0, **options):
    """Each frame's view, and the method at the end."""
    frames = frames_of(images, rate)
    pictures = [(frame.time, frame.picture(frame.size)) for frame in frames] if coming else []
    spot = Spotter(
        frames[0], Options(**options), lambda count: [] if live else frames[:: len(frames) // count + 1]
    )
    return [
        spot(frame, None, pictures[i + 1 :][:coming]) for i, frame in enumerate(frames)
    ], spot.extract.method


def overlaps(views, masks, number=0):
    """Intersection over union in each frame, or 1 where it rightly has nobody."""
    found = (
        each.people[number].silhouette.within(whole(NOBODY.shape)) > 0 if number in each.people else NOBODY
        for each in views
    )
    return np.array([((a & b).sum() + 1) / ((a | b).sum() + 1) for a, b in zip(found, masks, strict=True)])
