"""Running jobs in local processes or on a Dask cluster. Each gives outcomes as they come."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from typing import Any

from core.errors import InputError
from tracker_app.batch.job import Job, Outcome, run_job
from tracker_app.terminal import say

_PATIENCE = 10  # Seconds, for a scheduler to answer.
_GLANCE = 0.2  # Seconds. On Windows, Ctrl-C is not heard until a wait has ended.

Outcomes = Generator[tuple[Job, Outcome], None, None]


def in_processes(jobs: Sequence[Job], count: int) -> Outcomes:
    """Each process has a pool of its own, so that a file which crashes one fails alone."""
    waiting, others = deque(jobs), set(multiprocessing.active_children())
    running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
    idle: list[ProcessPoolExecutor] = []
    try:
        while waiting or running:
            while waiting and len(running) < count:
                job, pool = waiting.popleft(), idle.pop() if idle else _new_pool()
                running[pool.submit(run_job, job)] = job, pool
            for future in wait(running, _GLANCE, FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                if future.exception():
                    pool.shutdown()
                else:
                    idle.append(pool)
                yield job, _outcome(future)
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        for pool in (*idle, *(pool for _, pool in running.values())):
            pool.shutdown()


def on_cluster(jobs: Sequence[Job], address: str) -> Outcomes:
    """The scheduler gives the job of a worker that is lost to another."""
    try:
        from distributed import Client, as_completed
    except ImportError as cause:
        raise InputError("--scheduler needs Dask. Install it with `pip install distributed`.") from cause
    # Its tracebacks would bury our messages.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError) as cause:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. Start one, and give it as tcp://HOST:PORT."
        ) from cause
    with client:
        if not client.nthreads():
            say("The scheduler has no workers yet. Waiting for one.")
        futures = dict(zip(client.map(run_job, jobs, pure=False), jobs, strict=True))
        for future in as_completed(futures):
            if future.cancelled():
                raise InputError(f"The scheduler at {address} was lost. Run the batch again to finish it.")
            job, outcome = futures.pop(future), _outcome(future)
            future.release()  # Or the scheduler would do it again, should its worker be lost.
            yield job, outcome


def _outcome(future: Any) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        return Outcome(f"The worker failed: {error!r}")


def _new_pool() -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)
    # Ctrl-C reaches every process of a terminal. A worker inherits this, and so is deaf from its very start.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pool.submit(int)
    finally:
        signal.signal(signal.SIGINT, handler)
    return pool


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=(multiprocessing.parent_process(),), daemon=True).start()
