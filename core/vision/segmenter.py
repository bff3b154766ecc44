"""Google's selfie segmentation network, pointed at whole bodies."""

import threading
from collections.abc import Callable, Sequence
from itertools import product

import cv2
import numpy as np

from core.camera import Lens
from core.jit import kernel
from core.vision.boxes import Box, common, region, share_within, similarity, whole
from core.vision.silhouette import Silhouette, find_figures
from core.vision.subtraction import BLACK

Network = Callable[[np.ndarray], np.ndarray]  # From RGB (3, SIDE, SIDE) in 0..1 to each pixel's chance.

SIDE = 256
_RGB = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]], np.float32) / 255
_CRISP = 0.55  # Most furniture comes out more blurred than this.
_CLOSER_LOOKS = 5


def load_network(tflite: bytes) -> Network:
    net, busy = cv2.dnn.readNetFromTFLite(np.frombuffer(tflite, np.uint8)), threading.Lock()

    def run(rgb: np.ndarray) -> np.ndarray:
        with busy:
            net.setInput(rgb[None])
            return net.forward()[0, 0].copy()

    return run


def crop_for(box: Box, shape: tuple[int, ...]) -> Box:
    """What to show the network of a person. It knows busts, and does best on a body stretched wide."""
    left, top, right, bottom = box
    height = bottom - top
    side = round(max(0.14 * height, (0.72 * height - (right - left)) / 2)) + 2
    above, below = round(0.12 * height) + 2, round(0.07 * height) + 2
    return common((left - side, top - above, right + side, bottom + below), whole(shape))


def chances(network: Network, picture: np.ndarray, crop: Box) -> np.ndarray:
    """For each pixel of a crop, how likely it is part of a person."""
    planes = np.stack([cv2.resize(plane, (SIDE, SIDE)) for plane in picture[region(crop)]])
    rgb = _to_rgb(planes.reshape(3, -1)).reshape(planes.shape)
    return cv2.resize(network(rgb), (crop[2] - crop[0], crop[3] - crop[1]))


@kernel
def _to_rgb(planes: np.ndarray) -> np.ndarray:
    f, rgb = np.float32, np.empty(planes.shape, np.float32)
    for channel in range(3):
        (of_y, of_u, of_v), out = _RGB[channel], rgb[channel]
        for i in range(len(out)):
            y, u, v = f(planes[0, i]) - f(BLACK), f(planes[1, i]) - f(128), f(planes[2, i]) - f(128)
            out[i] = min(max(of_y * y + of_u * u + of_v * v, f(0)), f(1))
    return rgb


def crispness(figure: Silhouette, chance: np.ndarray, crop: Box) -> float:
    """Of the pixels around a figure that may be a person, the share that surely are."""
    near = chance[region(figure.box, crop)]
    return int(np.count_nonzero(near > 0.9)) / max(int(np.count_nonzero(near > 0.1)), figure.area)


def search(
    network: Network, picture: np.ndarray, crop: Box, known: Sequence[Box], lens: Lens
) -> list[Silhouette]:
    """People in a crop, other than the `known`. Each must stand up to closer looks."""

    def look(crop: Box) -> tuple[list[Silhouette], np.ndarray]:
        chance = chances(network, picture, crop)
        return find_figures((chance > 0.5).view(np.uint8), lens, crop[:2]), chance

    def confirmed(figure: Silhouette) -> Silhouette | None:
        for _ in range(_CLOSER_LOOKS):
            if any(share_within(figure.box, box) > 0.5 for box in [*known, *(f.box for f in found)]):
                return None
            left, top, right, bottom = figure.box  # A first glimpse often lacks the legs.
            closer = crop_for((left, top, right, bottom + (bottom - top) // 8), picture.shape)
            figures, chance = look(closer)
            if not (figures := [f for f in figures if share_within(figure.box, f.box) > 0.3]):
                return None
            before, figure = figure.box, figures[0]
            if similarity(before, figure.box) > 0.86:
                break
        return figure if crispness(figure, chance, closer) > _CRISP else None

    found: list[Silhouette] = []
    for glimpse in look(crop)[0][:3]:
        if figure := confirmed(glimpse):
            found.append(figure)
    return found


def tiles(lens: Lens) -> list[Box]:
    """Crops that between them show a person anywhere. The whole picture, which finds most, comes often."""
    everything, crops = (0, 0, lens.width, lens.height), []
    for share in (1.0, 0.6):
        height = round(share * min(lens.height, lens.width / 0.7))
        width = round(0.7 * height)
        lefts, tops = (
            np.linspace(0, room - size, int(np.ceil((room - size) / (0.7 * size))) + 1, dtype=int).tolist()
            for room, size in ((lens.width, width), (lens.height, height))
        )
        crops += [(left, top, left + width, top + height) for left, top in product(lefts, tops)]
    return [crop for i in range(0, len(crops), 2) for crop in (everything, *crops[i : i + 2])]
