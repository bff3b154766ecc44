"""Cameras and network streams as a source."""

import threading
from collections.abc import Generator
from dataclasses import dataclass, field

from core.errors import InputError
from tracker_app.sources.cameras import Camera
from tracker_app.sources.capture import Capture, Shot
from tracker_app.sources.frame import Frame
from tracker_app.sources.source import Source

_GLANCE = 0.05  # Seconds between looks at whether to stop, while no picture comes.


@dataclass(frozen=True, eq=False)
class LiveFrame(Frame):
    shot: Shot = field(kw_only=True)


class LiveSource(Source):
    """A camera's number or a URL is opened at once, and closed at the end. A capture stays its owner's."""

    live = True

    def __init__(self, given: int | str | Capture) -> None:
        if isinstance(given, Capture):
            self.capture = given
        else:
            self.capture = Capture(Camera(given) if isinstance(given, int) else given)
            self.capture.open()
        super().__init__(self.capture.name)
        self._owned = self.capture is not given
        self._stopping = threading.Event()

    def frames(self) -> Generator[Frame, None, None]:
        capture, origin, time = self.capture, None, 0.0
        capture.start()
        try:
            while not self._stopping.is_set():
                ended = capture.ended
                if shot := capture.take(_GLANCE):
                    origin = shot.time if origin is None else origin
                    time = shot.time - origin
                    yield LiveFrame(time, Frame.from_array(time, shot.pixels).image, shot=shot)
                elif ended and origin is None:
                    raise InputError(capture.trouble)
                elif ended:
                    self.notices.add(f"No more pictures came from {self.name} after {time:.1f} s.")
                    return
        finally:
            if capture.outages:
                self.notices.add(
                    f"The pictures from {self.name} stopped and came back, so the times have gaps."
                )
            if capture.dropped:
                self.notices.add(f"{capture.dropped} frames came while tracking was busy, and were left out.")
            if self._owned:
                capture.close()

    def stop(self) -> None:
        self._stopping.set()
