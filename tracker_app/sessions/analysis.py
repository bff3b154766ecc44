"""The gait report of whatever is being played, kept up to date."""

import weakref
from functools import partial
from typing import TYPE_CHECKING

from tracker_app.exports.take import collected
from tracker_app.sessions.job import Job
from tracker_app.sessions.playback import Playback

if TYPE_CHECKING:
    from tracker_app.gait import Report


class Analysis:
    def __init__(self) -> None:
        self._job: Job[Report] | None = None
        self._subject: object = None

    def of(self, playback: Playback | None) -> "Report | str":
        """Of the trimmed range; or why there is none."""
        if playback is None or not playback.take.frames:
            return "Open a video, or record a take, to measure its gait and count its repetitions."
        if playback.cancellable:
            return "Waiting for tracking to finish…"
        # Not its id, which the next clip may be given once this one is freed.
        subject = weakref.ref(playback), playback.take.revision, playback.playhead.trim
        if subject != self._subject and not (self._job and self._job.running):
            self._subject, self._job = subject, Job(partial(_analyse, playback), "Measuring")
        return self._job.result or self._job.error or "Measuring…" if self._job else ""


def _analyse(playback: Playback, job: Job) -> "Report":
    from tracker_app.gait import analyse_gait  # SciPy is slow to import.

    return analyse_gait(
        collected(playback.poses(job, *playback.playhead.bounds)),
        playback.title,
        playback.take.options if playback.pipeline else None,
    )
