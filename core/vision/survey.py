"""What a few pictures from all over a clip tell: whether there is a background, and who the clip is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

import numpy as np

from core.camera import Lens
from core.vision import lighting
from core.vision.background import Background, warped
from core.vision.boxes import overlaps, region, similarity, whole
from core.vision.by_background import HAUNTED, changed_places, ghostliness, subtract
from core.vision.camera_motion import Landmarks
from core.vision.fusion import is_scenery
from core.vision.looks import Wanted, main_person
from core.vision.segmenter import Network, crop_for, search
from core.vision.silhouette import Silhouette, covered_by

_MOST_BUMPS = 3
_ANOTHER_SCENE = 0.5  # The share of a picture that differs.
_ONE_PLACE = 0.75  # Of the samples: something that stays there may be only the arm of somebody still.


class Verdict(Enum):
    CLEAR = "the background is the empty scene"
    UNCLEAR = "nobody crosses the picture"
    OCCUPIED = "the person stays in one place"
    MOVING = "the camera moves"


@dataclass(frozen=True, eq=False)
class Survey:
    """`samples` are brought to one framing and one light."""

    verdict: Verdict
    background: Background
    samples: list[np.ndarray]
    main: Wanted | None


def survey(pictures: Sequence[np.ndarray], lens: Lens) -> Survey:
    samples = _alike(pictures)
    background, seen = Background(samples), []
    for sample in samples:
        background.meet(sample, ())
        seen.append(subtract(background, sample, changed_places(background, sample), lens))
    moves = sum(Landmarks(a[0]).motion(b[0]) is not None for a, b in pairwise(pictures))
    if moves > min(_MOST_BUMPS, len(pictures) / 3) or len(samples) < len(pictures) / 3:
        return Survey(Verdict.MOVING, background, samples, None)
    return Survey(_judge(background, samples, seen), background, samples, main_person(samples, seen))


def behind_people(found: Survey, network: Network, lens: Lens) -> Survey | None:
    """The survey again, with the people cut out of the samples, unless the network sees none."""
    median, seen, furniture = found.background, [], []
    samples = found.samples[:: 3 if found.verdict is Verdict.MOVING else 1]
    people: list[Silhouette] = []
    for index, sample in enumerate(samples):
        median.meet(sample, ())
        places, people = [person.box for person in people] + changed_places(median, sample)[:2], []
        for place in [*places, None]:
            known = [person.box for person in people]
            if not any(overlaps(place, box) if place else index % 3 for box in known):
                crop = crop_for(place, sample.shape) if place else whole(sample.shape)
                people += search(network, sample, crop, known, lens)
        seen.append(people)
        # Somebody who stands still is in the median too, but is not seen moving elsewhere at that time.
        still = [person.box for person in people if is_scenery(person, sample, median)]
        furniture += still if len(still) < len(people) else []
    seen = [[f for f in some if not any(similarity(f.box, box) > 0.7 for box in furniture)] for some in seen]
    if not any(seen):
        return None
    background = Background(samples, [covered_by(some, samples[0].shape) for some in seen])
    return Survey(found.verdict, background, samples, main_person(samples, seen))


def _alike(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Those pictures that can be brought to the framing and the light of the most usual one."""
    grid = lighting.grid_outside((), pictures[0].shape)
    probes = np.array([picture[0][grid] for picture in pictures], dtype=np.float32)
    usual = pictures[np.abs(probes - probes[:, None]).sum(axis=(1, 2)).argmin()]
    noise = np.full_like(usual[:2], 6)
    landmarks, samples = Landmarks(usual[0]), []
    for picture in pictures:
        if (homography := landmarks.motion(picture[0])) is not None:
            picture = warped(picture, np.linalg.inv(homography), usual)
        (gain, *tints), misfit = lighting.exposure(picture, usual, noise, *grid)
        if abs(gain - 1) > 0.035 or max(map(abs, tints)) > 1 or misfit > 0.3:
            picture = lighting.relit(picture, usual, *grid)
            misfit = lighting.exposure(picture, usual, noise, *grid)[1]
        if misfit < _ANOTHER_SCENE and gain > 0.15:
            samples.append(picture)
    return samples


def _judge(background: Background, samples: list[np.ndarray], seen: list[list[Silhouette]]) -> Verdict:
    largest = [(max(some, key=lambda f: f.area), s) for some, s in zip(seen, samples, strict=True) if some]
    if not largest:
        return Verdict.UNCLEAR
    least = max(figure.area for figure, _ in largest) / 4
    large = [(figure, sample) for figure, sample in largest if figure.area > least]
    if np.quantile([ghostliness(figure, sample, background) for figure, sample in large], 0.65) > HAUNTED:
        return Verdict.OCCUPIED
    visits = np.zeros(background.known.shape, np.uint8)
    for figure, _ in large:
        visits[region(figure.box)] += 1
    return Verdict.UNCLEAR if visits.max() > _ONE_PLACE * len(large) else Verdict.CLEAR
