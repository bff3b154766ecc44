"""Tracking many inputs into one folder."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.errors import InputError
from core.files import Replacement, writing
from tracker_app.batch.job import Job, Outcome
from tracker_app.batch.ledger import SUMMARY, Ledger, files_of, fingerprint_of
from tracker_app.batch.workers import in_processes, on_cluster
from tracker_app.exports import FORMATS
from tracker_app.exports.csv_table import text_cell
from tracker_app.exports.take import STATUSES
from tracker_app.options import Options
from tracker_app.terminal import progress_bars, say

_MOST_BY_DEFAULT = 4  # Processes. Each takes some hundreds of megabytes.


def run_batch(
    inputs: Sequence[str],
    folder: Path,
    formats: Sequence[str],
    options: Options,
    processes: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Raises InputError at the end if any input failed."""
    suffixes = list(dict.fromkeys("." + name.lower().lstrip(".") for name in formats))
    _check(inputs, folder, suffixes, options)
    if processes and scheduler is not None:
        raise InputError("A cluster has its own workers. Leave out either --jobs or --scheduler.")
    # A cluster's workers have other working folders.
    paths: dict[str, Any] = {k: v.resolve() for k, v in vars(options).items() if isinstance(v, Path)}
    options = replace(options, **paths)
    sources = list(dict.fromkeys(Path(os.path.abspath(name)) for name in inputs))  # noqa: PTH100
    stems = Counter(source.stem.casefold() for source in sources)
    with writing(folder):
        ledger = Ledger(folder)
        if (folder / SUMMARY).exists() and not ledger.home.exists():
            raise InputError(
                f"{folder / SUMMARY} is not from an earlier batch. Move it, or give another folder."
            )
        ledger.home.mkdir(parents=True, exist_ok=True)
        entries = {
            source: ledger.claim(source, suffixes, stems[source.stem.casefold()] > 1) for source in sources
        }

    with ledger.staging() as staging, Replacement(folder / SUMMARY) as summary:
        fingerprints = {source: fingerprint_of(source, options) for source in sources}
        jobs = [
            Job(source, options, staging, files_of(entry.name, suffixes))
            for source, entry in entries.items()
            if not ledger.is_finished(entry, suffixes, fingerprints[source])
        ]
        processes = processes or min(max((os.cpu_count() or 1) // 2, 1), _MOST_BY_DEFAULT)
        outcomes = in_processes(jobs, processes) if scheduler is None else on_cluster(jobs, scheduler)
        with closing(outcomes), progress_bars() as report:
            report(stage := f"Tracking {len(jobs)} of {len(sources)} inputs", 0)
            for done, (job, outcome) in enumerate(outcomes, 1):
                outcome = _deliver(job, outcome, folder)
                entry = replace(entries[job.source], fingerprint=fingerprints[job.source], outcome=outcome)
                entries[job.source] = ledger.keep(entry)
                say(f"[{done}/{len(jobs)}] {job.source}: {_verdict(outcome)}. {outcome.message}".rstrip())
                report(stage, done / len(jobs))
        results = {source: entry.outcome for source, entry in entries.items() if entry.outcome}
        with writing(summary.path):
            summary.file.write(_summary(results).encode(errors="replace"))
        summary.commit()

    failed = sum(not outcome.files for outcome in results.values())
    say(f"{len(jobs) - failed} tracked, {len(sources) - len(jobs)} skipped as finished. Wrote {summary.path}")
    if failed:
        raise InputError(f"{failed} of {len(sources)} inputs failed. {summary.path} says why.")


def _check(inputs: Sequence[str], folder: Path, suffixes: Sequence[str], options: Options) -> None:
    """What would fail for every input is refused once, and at once."""
    if unknown := [suffix for suffix in suffixes if suffix not in FORMATS]:
        known = ", ".join(suffix[1:] for suffix in FORMATS)
        raise InputError(f"There is no --format {unknown[0][1:]}. Choose from {known}.")
    if folder.suffix.lower() in FORMATS and not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(
            f"Here -o names a folder, and {folder} is a file's name. Pick formats with --format."
        )
    if any("://" in name or (name.isdigit() and not os.path.lexists(name)) for name in inputs):
        raise InputError("A camera or a stream is tracked on its own, into a file such as -o take.csv.")
    options.motion_model()
    _ = options.calibration


def _deliver(job: Job, outcome: Outcome, folder: Path) -> Outcome:
    try:
        for name in outcome.files:
            with writing(folder / name):
                (job.staging / name).replace(folder / name)
    except InputError as error:
        return Outcome(str(error))
    return replace(outcome, message=outcome.message.replace(str(job.staging), str(folder)))


def _verdict(outcome: Outcome) -> str:
    return "done" if outcome.files else "failed"


def _summary(outcomes: dict[Path, Outcome]) -> str:
    rows: list[Sequence[object]] = [("input", "result", "frames", *STATUSES, "outputs", "message")]
    for source, outcome in outcomes.items():
        counts = [outcome.statuses.get(status, 0) for status in STATUSES]
        rows.append(
            (source, _verdict(outcome), sum(counts), *counts, "|".join(outcome.files), outcome.message)
        )
    return "".join(",".join(text_cell(str(cell)) for cell in row) + "\n" for row in rows)
