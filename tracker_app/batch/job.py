"""One input of a batch, as a worker on any machine tracks it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import InputError
from tracker_app.exports import export, save
from tracker_app.exports.arrays import saved_track
from tracker_app.options import Options
from tracker_app.pipeline import Pipeline


@dataclass(frozen=True)
class Job:
    """It writes `files` into `staging`, so that a worker which dies leaves nothing among the results."""

    source: Path
    options: Options
    staging: Path
    files: tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    """The files that were made, which are none after a failure, and the main person's frames by status."""

    message: str
    files: list[str] = field(default_factory=list)
    statuses: dict[str, int] = field(default_factory=dict)


def run_job(job: Job) -> Outcome:
    outputs = [job.staging / name for name in job.files]
    try:
        if take := saved_track(str(job.source), job.options):
            written, statuses = save(take, outputs), Counter(take.status[take.person == 0].tolist())
            return Outcome("", [path.name for path in written], dict(statuses))
        pipeline = Pipeline(job.source, job.options)
        names = [path.name for path in export(pipeline, outputs)]
        return Outcome(" ".join(sorted(pipeline.source.notices)), names, dict(pipeline.statuses))
    except InputError as error:
        return Outcome(str(error))
