"""Work on a thread of its own, with progress, cancelling and an error fit to show."""

import threading
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

from core.errors import InputError

Result = TypeVar("Result")


class Cancelled(Exception):
    pass


class Job(Generic[Result]):
    """Starts at once. `work` is given the job, and is cancelled when it next calls `report`."""

    def __init__(self, work: "Callable[[Job], Result]", stage: str) -> None:
        self.stage, self.error = stage, ""
        self.done: float | None = None
        self.result: Result | None = None
        self.cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work,), name=stage, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def active(self) -> bool:
        return self.running and not self.cancelled.is_set()

    def report(self, stage: str, done: float | None = None) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        self.stage, self.done = stage, None if done is None else min(done, 1.0)

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def close(self) -> None:
        """Nothing can interrupt the compiler, so a job that is inside it is left to end by itself."""
        self.cancelled.set()
        self.wait(0.25)

    def _run(self, work: "Callable[[Job], Result]") -> None:
        try:
            self.result = work(self)
        except Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            self.error = f"Shadowpose failed: {error!r}. The terminal has the details."
            traceback.print_exc()
