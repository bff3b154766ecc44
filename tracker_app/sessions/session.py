"""What the window's three uses have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tracker_app.results import TrackedPose
from tracker_app.sources.frame import Size

TRAIL_SECONDS = 10.0
OUTAGE_SECONDS = 1.1  # Between two frames, beyond which nothing is drawn across the gap.

People = Sequence[TrackedPose]  # Everybody in one frame, the main person first.


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame for every panel at once, so that no two can disagree.

    image: BGR pixels, of a frame whose full size is `size`. trail: the main person's poses up to this one.
    page: the poses whose curves are plotted, between the times `span`. arrived: when the camera gave it.
    """

    image: np.ndarray | None = None
    size: Size = (16, 9)
    people: People = ()
    trail: Sequence[TrackedPose] = ()
    page: Sequence[TrackedPose] = ()
    span: tuple[float, float] = (0.0, TRAIL_SECONDS)
    arrived: float | None = None

    @property
    def pose(self) -> TrackedPose | None:
        """The main person, if in view."""
        return self.people[0] if self.people and self.people[0].status != "absent" else None


NOTHING = Moment()


class Notice(NamedTuple):
    """A sentence for the user. If busy, `done` is the share of the work, where that is known."""

    text: str = ""
    kind: Literal["note", "hint", "busy", "countdown", "error"] = "note"
    done: float | None = None


class Session(ABC):
    title = ""

    @abstractmethod
    def moment(self) -> Moment:
        """The same object for as long as nothing has changed."""

    @abstractmethod
    def notice(self) -> Notice: ...

    @abstractmethod
    def close(self) -> None: ...


def rolling_span(now: float) -> tuple[float, float]:
    """The times to plot of something endless. They move on in steps: sliding curves are hard to read."""
    step = TRAIL_SECONDS / 4
    end = max(math.ceil(now / step) * step, TRAIL_SECONDS)
    return end - TRAIL_SECONDS, end
