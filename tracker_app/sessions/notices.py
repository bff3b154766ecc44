"""What the user is told, and where."""

from time import perf_counter

from tracker_app.sessions.compiling import Compiling
from tracker_app.sessions.session import Moment, Notice
from tracker_app.sessions.studio import Studio

_LINGER = 8.0  # Seconds.


class Notices:
    def __init__(self, studio: Studio) -> None:
        self._studio, self._compiling = studio, Compiling()
        self._said = self._latest = "", 0.0  # A text, and since when.

    def say(self, text: str) -> None:
        """A passing message."""
        self._said = text, perf_counter()

    def current(self, moment: Moment) -> tuple[Notice, Notice]:
        """For the status bar, and for the picture, which a live user reads from across the room."""
        studio, now = self._studio, perf_counter()
        notice = studio.current.notice() if studio.current else Notice()
        if notice.kind not in ("error", "countdown"):
            notice = self._compiling.notice() or notice
        if notice.text != self._latest[0]:
            self._latest = notice.text, now
        results_matter_more = notice.kind == "busy" or (moment.pose and now - self._latest[1] > _LINGER)
        quiet = notice.kind == "note" or (moment.people and not studio.live and results_matter_more)
        if self._said[0] and now - self._said[1] < _LINGER and notice.kind == "note":
            return Notice(self._said[0]), Notice()
        return notice, Notice() if quiet else notice

    def close(self) -> None:
        self._compiling.close()
