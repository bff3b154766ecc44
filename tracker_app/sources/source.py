from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from tracker_app.sources.frame import Frame

USUAL_RATE = 30  # Frames a second, for input that does not say.


class Source(ABC):
    """Where frames come from. Unless it is live, it can be read again, by several threads at once.

    `length` is a guess at the number of frames, for progress alone. `notices` gathers what the user should
    hear about the input.
    """

    live = False
    length: int | None = None
    paths: Sequence[Path] = ()

    def __init__(self, name: str) -> None:
        self.name = name
        self.notices: set[str] = set()

    @abstractmethod
    def frames(self) -> Generator[Frame, None, None]:
        """Every frame, with times that rise from zero."""

    def samples(self, count: int) -> Iterator[Frame]:
        """About `count` frames from all over the input, if it can be read ahead."""
        return iter(())

    def stop(self) -> None:
        """End `frames` soon, even if it is waiting for a picture. Any thread may call this."""
        return
