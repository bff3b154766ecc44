"""Google's selfie segmentation network, pointed at whole bodies."""

from collections.abc import Callable, Sequence
from itertools import product

import cv2
import numpy as np

from core.camera import Lens
from core.vision.boxes import Box, common, region, share_within, whole
from core.vision.silhouette import Silhouette, find_figures

Network = Callable[[np.ndarray], np.ndarray]  # From RGB (3, SIDE, SIDE) in 0..1 to each pixel's chance.

SIDE = 256
_RGB = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])
_TO_RGB = np.column_stack([_RGB, -_RGB @ (16, 128, 128)])
_CRISP = 0.55  # Of the pixels that may be a person, those that surely are. Furniture comes out blurred.
_CLOSER_LOOKS = 2


def load_network(tflite: bytes) -> Network:
    net = cv2.dnn.readNetFromTFLite(np.frombuffer(tflite, np.uint8))

    def run(rgb: np.ndarray) -> np.ndarray:
        net.setInput(rgb[None])
        return net.forward()[0, 0]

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
    planes = cv2.merge([cv2.resize(plane, (SIDE, SIDE)) for plane in picture[region(crop)]])
    rgb = np.stack(cv2.split(cv2.transform(planes, _TO_RGB))) * np.float32(1 / 255)
    return cv2.resize(network(rgb), (crop[2] - crop[0], crop[3] - crop[1]))


def is_crisp(figure: Silhouette, chance: np.ndarray, crop: Box) -> bool:
    near = chance[region(figure.box, crop)]
    return bool(np.count_nonzero(near > 0.9) > _CRISP * np.count_nonzero(near > 0.1))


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
            closer = crop_for(figure.box, picture.shape)
            figures, chance = look(closer)
            if not (figures := [f for f in figures if share_within(figure.box, f.box) > 0.3]):
                return None
            figure = figures[0]
        return figure if is_crisp(figure, chance, closer) else None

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
