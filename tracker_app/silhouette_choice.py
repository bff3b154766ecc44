"""Choosing how silhouettes are found."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from core.camera import Lens
from core.errors import InputError
from core.vision.background import Background
from core.vision.extractor import Extractor
from core.vision.people import Roster
from core.vision.segmenter import Network, load_network
from core.vision.survey import Verdict, behind_people, survey
from tracker_app.network_file import cached_network, fetch_network, read_network
from tracker_app.options import Options
from tracker_app.sources.frame import Frame
from tracker_app.sources.images import read_image

SAMPLES = 21
CURES = (
    "Go online once, or give the network's file as --segmenter, a picture of the empty scene from a still "
    "camera as --background, or your own silhouettes with --masks."
)


class _Supply:
    """The network: the given file, or else the cached one, or else a download."""

    def __init__(self, options: Options, announce: Callable[[str], None]) -> None:
        self._given = None if options.segmenter is None else read_network(Path(options.segmenter))
        self._allowed, self._announce = options.silhouettes != "background", announce

    def at_hand(self) -> Network | None:
        tflite = self._allowed and (self._given or cached_network())
        return load_network(tflite) if tflite else None

    def needed(self, reason: str) -> Network | None:
        if not self._allowed:
            return None
        try:
            return self.at_hand() or load_network(fetch_network(self._announce))
        except InputError as cause:
            raise InputError(
                f"The segmentation network is needed, because {reason}. {cause} {CURES}"
            ) from cause

    def wished(self, reason: str = "the background does not fit") -> Network | None:
        try:
            return self.needed(reason)
        except InputError as error:
            self._announce(str(error))
            self._allowed = False
            return None


def choose_extractor(
    first: Frame,
    lens: Lens,
    roster: Roster,
    options: Options,
    samples: Callable[[int], Iterable[Frame]],
    announce: Callable[[str], None],
) -> Extractor:
    """A background where one can be had, and otherwise the network."""
    supply, size = _Supply(options, announce), (lens.width, lens.height)
    asked_for = supply.needed("you asked for it") if options.silhouettes == "network" else None
    if options.background is not None:
        background = Background([_given_background(Path(options.background), first, size)])
        return Extractor(lens, roster, background, asked_for, supply.wished)
    if not (pictures := [frame.picture(size) for frame in samples(SAMPLES)]):
        # Only the network can tell whether a live picture starts empty, but that is no cause to fetch it.
        return Extractor(
            lens, roster, None, asked_for or supply.at_hand(), supply.wished, on_trial=not asked_for
        )

    found, network = survey(pictures, lens), asked_for
    if not network and found.verdict is not Verdict.CLEAR:
        network = (supply.wished if found.verdict is Verdict.UNCLEAR else supply.needed)(found.verdict.value)
    cleared = behind_people(found, network, lens) if network else None
    roster.wanted = (cleared or found).main
    if network and found.verdict is Verdict.MOVING:
        return Extractor(lens, roster, None, network)
    if cleared or asked_for:
        return Extractor(lens, roster, (cleared or found).background, network)
    # A network that has seen nobody, as in thermal or drawn footage, would be no rescue.
    return Extractor(lens, roster, found.background, None, (lambda: None) if network else supply.wished)


def _given_background(path: Path, first: Frame, size: tuple[int, int]) -> np.ndarray:
    empty = Frame.from_array(0, read_image(path))
    if not np.isclose(np.divide(*empty.size), np.divide(*first.size), rtol=0.01):
        sizes = "is {} x {}, and the video {} x {}".format(*empty.size, *first.size)
        raise InputError(f"The background {path} {sizes}. Take it with the same camera and framing.")
    return empty.picture(size, first.colorspace)
