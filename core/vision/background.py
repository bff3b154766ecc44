"""The empty scene, found without help and kept up to date.

A picture is a uint8 array (3, H, W) of Y, U and V at video levels, which is what decoders give for free.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from core.jit import kernel
from core.vision import lighting
from core.vision.boxes import Box, region, whole, widened
from core.vision.subtraction import BLACK, NARROWEST, STRONG, changes

SQUARE = np.ones((3, 3), np.uint8)
ANOTHER_SCENE = 0.5  # The share of a picture that differs.
_SPREADS = 3.0  # Quartile spreads that a pixel may stray.
_TREMBLE = 0.12  # The share of an edge's height that a trembling tripod moves.
_RELIT = 0.12  # The share of the scene that must newly differ before a change of light is suspected.
_FEWEST_SIGHTS = 3  # Of a place. The network now and then misses a foot.
_MOST_NOISE = 12  # Levels.
_MARKED_LUMA, _MARKED_SHARE, _MARKED_CHROMA = 7, 0.15, 15  # Levels, and a share of the brightness.
_DIMMEST = 0.2  # The gain below which a picture teaches nothing.
_DEAD_BAND = 2  # Levels. Were slow changes of exposure learned, they would be missed behind a still person.


class Background:
    """`picture`; `restlessness` (2, H, W), how far luma and chroma stray with nobody there; `known` (H, W),
    1 where the scene has been seen; and as of the last picture that was met, the `exposure`, and `misfit`,
    the share of the scene that differs all the same.
    """

    def __init__(self, samples: Sequence[np.ndarray], people: Sequence[np.ndarray] = ()) -> None:
        """The median of pictures, less the 0/1 masks of the `people` in each, if those are known."""
        if people:
            ranked = np.stack(
                _sort_pixels([s | m * np.uint8(255) for s, m in zip(samples, people, strict=True)])
            )
            count = len(samples) - np.stack(people).sum(axis=0, dtype=np.int16)
            middle, reach = count // 2, np.maximum(count - 1, 0) // 4
            low, self.picture, high = (
                np.take_along_axis(ranked, rank[None, None], axis=0)[0]
                for rank in (middle - reach, middle, middle + reach)
            )
            self.known: np.ndarray = (count >= min(_FEWEST_SIGHTS, len(samples))).view(np.uint8)
        else:
            layers, half, quarter = _sort_pixels(samples), len(samples) // 2, (len(samples) - 1) // 4
            low, self.picture, high = layers[half - quarter], layers[half], layers[half + quarter]
            self.known = np.ones(self.picture.shape[1:], np.uint8)
        # A passer-by widens the spread on one side only; leaves, flicker and sensor noise widen both.
        spread = np.minimum(self.picture - low, high - self.picture)
        luma, chroma = (
            cv2.blur(cv2.convertScaleAbs(plane, alpha=_SPREADS), (5, 5))
            for plane in (spread[0], spread[1:].max(axis=0))
        )
        edges = _trembling(self.picture[0]) * cv2.erode(self.known, SQUARE)
        self.restlessness = np.stack([cv2.add(luma, edges), chroma])
        self.exposure, self.misfit = (1.0, 0.0, 0.0), 0.0
        self._tolerated = np.zeros_like(self.restlessness)  # The part of the restlessness that wears off.
        self._sights = np.zeros_like(self.known)  # How often in a row each place has been free.
        self._usual_misfit = 0.0

    def misfit_of(self, picture: np.ndarray) -> float:
        return lighting.exposure(
            picture, self.picture, self.restlessness, *lighting.grid_outside((), picture.shape)
        )[1]

    def meet(self, picture: np.ndarray, people: Sequence[Box]) -> None:
        """Take on the light of a picture."""
        grid = lighting.grid_outside(people, picture.shape)
        self.exposure, misfit = lighting.exposure(picture, self.picture, self.restlessness, *grid)
        if misfit > self._usual_misfit + _RELIT:
            relit = lighting.relit(self.picture, picture, *grid)
            exposure, rest = lighting.exposure(picture, relit, self.restlessness, *grid)
            if rest < 0.7 * misfit:
                self.picture, self.exposure, misfit = relit, exposure, rest
            self._usual_misfit = misfit
        self.misfit, self._usual_misfit = misfit, min(self._usual_misfit, misfit)

    def is_outdated_by(self, picture: np.ndarray) -> bool:
        """Whether the picture that was last met shows another scene."""
        return (
            self.misfit > ANOTHER_SCENE
            and self.differences(picture, whole(picture.shape))[1].mean() > ANOTHER_SCENE / 2
        )

    def changes(self, picture: np.ndarray, box: Box, row_step: int = 1) -> np.ndarray:
        return self._changes(picture, self.picture, self.exposure, box, row_step)

    def moved(self, picture: np.ndarray, earlier: np.ndarray, box: Box) -> np.ndarray:
        """As `changes`, but since an earlier picture."""
        return self._changes(picture, earlier, (1.0, 0.0, 0.0), box, 1)

    def _changes(
        self, picture: np.ndarray, other: np.ndarray, exposure: tuple, box: Box, step: int
    ) -> np.ndarray:
        wide = widened(box, NARROWEST, picture.shape)
        found = changes(picture, other, self.restlessness, exposure, wide, step)
        return found if wide == box else found[:, box[0] - wide[0] : box[2] - wide[0]].copy()

    def follow_camera(self, homography: np.ndarray, picture: np.ndarray) -> None:
        """Follow the camera to `picture`, which also supplies what has come into view."""
        self.picture = warped(self.picture, homography, picture)
        self.restlessness = warped(self.restlessness, homography, self.restlessness)
        self.known = warped(self.known[None], homography, np.ones_like(self.known[None]))[0]

    def learn(self, picture: np.ndarray, free: np.ndarray, step: int) -> None:
        """Where `free` (H, W) is 1, a running median takes a step of some levels, and gaps are filled."""
        if self.exposure[0] < _DIMMEST:
            return
        _learn(self.picture, self.known, self._sights, picture, free, self.exposure, step)

    def adopt_what_stays(self, picture: np.ndarray, earlier: np.ndarray, free: np.ndarray) -> None:
        """Learn at once what differs strongly but has not moved, such as a caption."""
        strong = cv2.bitwise_and((self.changes(picture, whole(picture.shape)) == STRONG).view(np.uint8), free)
        x, y, width, height = cv2.boundingRect(strong)
        if height:
            box = x, y, x + width, y + height
            strong[region(box)] &= self.moved(picture, earlier, box) == 0
            self.learn(picture, strong, 255)

    def differences(self, picture: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Over a box: how far luma and chroma are off (2, H, W), and 1 where that is marked (H, W)."""
        now, (luma, u, v) = picture[region(box)], self.lit(box)
        gaps = np.stack([cv2.absdiff(now[0], luma), cv2.max(*map(cv2.absdiff, now[1:], (u, v)))])
        marked = (gaps[0] > cv2.convertScaleAbs(luma, alpha=_MARKED_SHARE, beta=_MARKED_LUMA)) | (
            gaps[1] > _MARKED_CHROMA
        )
        return gaps, marked.view(np.uint8)

    def lit(self, box: Box) -> Iterator[np.ndarray]:
        """Each plane of the scene within a box, as exposed now."""
        gain, shift_u, shift_v = self.exposure
        for plane, scale, offset in zip(
            self.picture[region(box)], (gain, 1, 1), (BLACK * (1 - gain), shift_u, shift_v), strict=True
        ):
            yield cv2.convertScaleAbs(plane, alpha=scale, beta=offset)

    def tolerate(self, picture: np.ndarray) -> None:
        """Take the differences that are not marked for noise, until the background has calmed down."""
        gaps, marked = self.differences(picture, whole(picture.shape))
        noise = np.stack(
            [cv2.blur(np.minimum(gap, _MOST_NOISE) * (1 - marked), (9, 9)) for gap in gaps]
        ) * np.uint8(2)
        more = noise - np.minimum(noise, self.restlessness)
        self.restlessness += more
        self._tolerated += more

    def calm_down(self) -> None:
        _wear_off(self.restlessness.reshape(-1), self._tolerated.reshape(-1))

    def replace(self, picture: np.ndarray, where: np.ndarray) -> None:
        """Where a 0/1 mask (H, W) says, forget what was there and how it moved."""
        self.learn(picture, where, 255)
        usual = np.median(self.restlessness[:, ::8, ::8], axis=(1, 2)).astype(np.uint8)
        calm = np.stack([_trembling(self.picture[0]) + usual[0], np.full_like(where, usual[1])])
        np.copyto(self.restlessness, calm, where=where > 0)


def steepness(luma: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, SQUARE)


def _trembling(luma: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(steepness(luma), alpha=_TREMBLE)


def warped(planes: np.ndarray, homography: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Planes (N, H, W) moved, over a copy of `beyond`."""
    moved = beyond.copy()
    for plane, target in zip(planes, moved, strict=True):
        cv2.warpPerspective(plane, homography, plane.shape[::-1], target, borderMode=cv2.BORDER_TRANSPARENT)
    return moved


def _sort_pixels(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """An odd-even sorting network: it works on whole pictures, where np.sort goes pixel by pixel."""
    ranked = [sample.copy() for sample in samples]
    spare = np.empty_like(ranked[0])
    for round_ in range(len(ranked)):
        for i in range(round_ % 2, len(ranked) - 1, 2):
            np.minimum(ranked[i], ranked[i + 1], out=spare)
            np.maximum(ranked[i], ranked[i + 1], out=ranked[i + 1])
            ranked[i], spare = spare, ranked[i]
    return ranked


@kernel
def _wear_off(restlessness: np.ndarray, tolerated: np.ndarray) -> None:
    for i in range(len(tolerated)):
        less = np.uint8((tolerated[i] > 0) & (restlessness[i] > 0))
        restlessness[i], tolerated[i] = restlessness[i] - less, tolerated[i] - less


@kernel
def _learn(
    empty: np.ndarray,
    known: np.ndarray,
    sights: np.ndarray,
    picture: np.ndarray,
    free: np.ndarray,
    exposure: tuple,
    step: int,
) -> None:
    f = np.float32
    for row in range(len(free)):
        seen, allowed, counts, any_free = known[row], free[row], sights[row], np.uint8(0)
        for i in range(len(allowed)):
            any_free = np.uint8(any_free | allowed[i])
        for plane in range(3 if any_free else 0):
            scale = f(1 / exposure[0] if plane == 0 else 1)
            offset = f(BLACK * (1 - scale) if plane == 0 else -exposure[plane]) + f(0.5)
            old, new = empty[plane, row], picture[plane, row]
            for i in range(len(old)):
                gap = np.floor(min(max(scale * f(new[i]) + offset, f(0)), f(255))) - f(old[i])
                most = f(allowed[i]) * (f(step) if seen[i] else f(255)) * f(abs(gap) > f(_DEAD_BAND))
                old[i] = np.uint8(np.int32(f(old[i]) + min(max(gap, -most), most)))
        for i in range(len(allowed)):
            counts[i] = np.uint8(min(counts[i], np.uint8(_FEWEST_SIGHTS)) + np.uint8(1)) * allowed[i]
            seen[i] |= counts[i] >= _FEWEST_SIGHTS
