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


def choose_extractor(
    first: Frame,
    lens: Lens,
    roster: Roster,
    options: Options,
    samples: Callable[[int], Iterable[Frame]],
    announce: Callable[[str], None],
) -> Extractor:
    """A background where one can be had, and otherwise the network."""
    given = None if options.segmenter is None else read_network(Path(options.segmenter))

    def network(reason: str) -> Network:
        try:
            return load_network(given or cached_network() or fetch_network(announce))
        except InputError as cause:
            raise InputError(
                f"The segmentation network is needed, because {reason}. {cause} {CURES}"
            ) from cause

    def rescue(reason: str = "the background no longer fits") -> Network | None:
        try:
            return None if options.silhouettes == "background" else network(reason)
        except InputError as error:
            announce(str(error))
            return None

    size, insisted = (lens.width, lens.height), options.silhouettes == "network"
    if options.background is not None:
        background = Background([_given_background(Path(options.background), first, size)])
        return Extractor(lens, roster, background, network("you asked for it") if insisted else None, rescue)
    if not (pictures := [frame.picture(size) for frame in samples(SAMPLES)]):
        # Nothing tells whether a live picture starts empty, so a network that is at hand is used.
        at_hand = options.silhouettes == "auto" and (given or cached_network())
        return Extractor(
            lens, roster, None, network("you asked for it") if insisted or at_hand else None, rescue
        )

    found, chosen = survey(pictures, lens), None
    if insisted or (options.silhouettes == "auto" and found.verdict in (Verdict.OCCUPIED, Verdict.MOVING)):
        chosen = network("you asked for it" if insisted else found.verdict.value)
    elif found.verdict is Verdict.UNCLEAR:
        chosen = rescue(found.verdict.value)
    cleared = behind_people(found, chosen, lens) if chosen else None
    roster.wanted = (cleared or found).main
    if chosen and found.verdict is Verdict.MOVING:
        return Extractor(lens, roster, None, chosen)
    if cleared or insisted:
        return Extractor(lens, roster, (cleared or found).background, chosen)
    return Extractor(
        lens, roster, found.background, None, rescue if found.verdict is Verdict.CLEAR else lambda: None
    )


def _given_background(path: Path, first: Frame, size: tuple[int, int]) -> np.ndarray:
    empty = Frame.from_array(0, read_image(path))
    if not np.isclose(np.divide(*empty.size), np.divide(*first.size), rtol=0.01):
        sizes = "is {} x {}, and the video {} x {}".format(*empty.size, *first.size)
        raise InputError(f"The background {path} {sizes}. Take it with the same camera and framing.")
    return empty.picture(size, first.colorspace)
