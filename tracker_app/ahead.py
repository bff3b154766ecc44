"""Running a generator ahead of its reader, on a thread of its own."""

import queue
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")


class Ahead(Generic[Item]):
    """Starts at once and stays about `depth` items ahead. The generator's errors reach the reader.

    Items are handed over a `batch` at a time, which saves waking threads and keeps each one's caches warm.
    """

    def __init__(self, items: Generator[Item, None, None], depth: int, name: str, batch: int = 1) -> None:
        self._queue: queue.Queue[list[Item] | BaseException | None] = queue.Queue(depth // batch)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(items, batch), name=name, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        while self._thread.is_alive():
            with suppress(queue.Empty):
                self._queue.get_nowait()
            self._thread.join(0.002)

    def __iter__(self) -> Iterator[Item]:
        while (entry := self._queue.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield from entry

    def _run(self, items: Generator[Item, None, None], batch: int) -> None:
        ready: list[Item] = []
        ending: BaseException | None = None
        try:
            with closing(items):
                for item in items:
                    ready.append(item)
                    if len(ready) == batch:
                        self._queue.put(ready)
                        ready = []
                    if self._stopping.is_set():
                        return
        except BaseException as error:
            ending = error
        self._queue.put(ready)
        self._queue.put(ending)


def in_bursts(items: Generator[Item, None, None], batch: int) -> Generator[Item, None, None]:
    """With no thread: the generator and its reader take turns, a batch at a time."""
    with closing(items):
        while burst := list(islice(items, batch)):
            yield from burst


def with_following(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    """Each item, and after it up to `count` of the next."""
    window: list[Item] = []
    for item in items:
        window = [*window, item]
        if len(window) > count:
            yield window
            window = window[1:]
    yield from (window[start:] for start in range(len(window)))
