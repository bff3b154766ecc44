"""The command line, with inputs named copy* that wait for a file named go. So a batch stays half done."""

import os
import signal
import time

from tracker_app import cli
from tracker_app.batch import workers
from tracker_app.batch.job import run_job


def gated(job):
    if job.source.stem.startswith("copy"):
        job.source.with_name(f"{os.getpid()}.waiting").touch()
        while not job.source.with_name("go").exists():
            time.sleep(0.02)
    return run_job(job)


def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
    workers.run_job, workers._PATIENCE = gated, 300
    cli.main()
