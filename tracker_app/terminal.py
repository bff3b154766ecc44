"""Messages and progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float | None], None]]:
    """Yields a function of a stage's name and how much of it is done, or None if that cannot be known."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    stages: dict[str, TaskID] = {}
    shown: dict[str, float] = {}
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bars:

        def fill_bars() -> None:
            for task in stages.values():
                bars.update(task, total=1, completed=1)

        def report(stage: str, done: float | None) -> None:
            if stage not in stages:
                fill_bars()
                stages[stage] = bars.add_task(stage, total=None if done is None else 1)
            if done is not None and abs(done - shown.get(stage, -1)) > 0.002:
                bars.update(stages[stage], completed=done)
                shown[stage] = done

        yield report
        fill_bars()
