"""What a few pictures from all over a clip tell: whether there is a background, and who the clip is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

import numpy as np

from core.camera import Lens
from core.vision import lighting
from core.vision.background import ANOTHER_SCENE, Background, warped
from core.vision.boxes import overlaps, region, similarity, whole
from core.vision.by_background import (
    GHOST,
    HAUNTED,
    changed_places,
    exorcise,
    ghostliness,
    is_litter,
    subtract,
)
from core.vision.camera_motion import Landmarks
from core.vision.fusion import is_scenery
from core.vision.looks import Wanted, main_person
from core.vision.segmenter import Network, crop_for, search
from core.vision.silhouette import Silhouette, covered_by

_MOST_BUMPS = 3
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
    moves = sum(Landmarks(a[0]).motion(b[0]) is not None for a, b in pairwise(pictures))
    samples = [] if moves > min(_MOST_BUMPS, len(pictures) / 3) else _alike(pictures)
    if len(samples) < len(pictures) / 3:
        samples = list(pictures[::3])  # They can still show who the clip is about.
        return Survey(Verdict.MOVING, Background(samples), samples, None)
    background = Background(samples)
    seen = _figures(background, samples, lens)
    # Somebody who stays for most of the clip is in the median, but shows what is behind them by leaving.
    fullest = max(
        range(len(seen)), key=lambda i: sum(f.area * share for f, share in seen[i].items() if share > GHOST)
    )
    if ghosts := [figure for figure, share in seen[fullest].items() if share > GHOST]:
        background.meet(samples[fullest], ())
        exorcise(background, samples[fullest], ghosts, [f for f in seen[fullest] if f not in ghosts])
        seen = _figures(background, samples, lens)
    verdict = _judge(seen, max((ghost.area for ghost in ghosts), default=0), lens)
    return Survey(verdict, background, samples, main_person(samples, [[*some] for some in seen]))


def behind_people(found: Survey, network: Network, lens: Lens) -> Survey | None:
    """The survey again, with the people cut out of the samples, unless the network sees none."""
    median, samples, seen, furniture = found.background, found.samples, [], []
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
        if misfit < ANOTHER_SCENE and gain > 0.15:
            samples.append(picture)
    return samples


def _figures(background: Background, samples: list[np.ndarray], lens: Lens) -> list[dict[Silhouette, float]]:
    """Those of each sample, with their ghostliness."""
    seen = []
    for sample in samples:
        background.meet(sample, ())
        figures = subtract(background, sample, changed_places(background, sample), lens)
        seen.append(
            {f: ghostliness(f, sample, background) for f in figures if not is_litter(f, sample, background)}
        )
    return seen


def _judge(seen: list[dict[Silhouette, float]], uncovered: int, lens: Lens) -> Verdict:
    """`uncovered` is the area that somebody has been seen to leave."""
    least = max((figure.area for some in seen for figure in some), default=0) / 4
    large = [kept for some in seen if (kept := {f: share for f, share in some.items() if f.area > least})]
    if not large:
        return Verdict.UNCLEAR
    visits = np.zeros((lens.height, lens.width), np.uint8)
    for some in large:
        visits[region(max(some, key=lambda figure: figure.area).box)] += 1
    stays = visits.max() > _ONE_PLACE * len(large)
    # Compression blurs whatever moves, which passes for a little ghostliness.
    haunting = np.quantile([max(some.values()) for some in large], 0.65) / HAUNTED
    if haunting > (1 if stays else 2):
        return Verdict.OCCUPIED
    return Verdict.UNCLEAR if haunting > 1 or (stays and uncovered < least) else Verdict.CLEAR
