"""Overlap a generator with whatever takes its items."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from contextvars import copy_context
from queue import Empty, Full, Queue
from threading import Event, Thread

# Seconds between looks at whether the taker has gone.
_TICK = 0.2


class Ahead[T]:
    """Run a generator on its own thread, at most `depth` items ahead."""

    def __init__(self, items: Generator[T], depth: int) -> None:
        self._queue: Queue[T | BaseException] = Queue(depth)
        self._closed = Event()
        # A daemon, since nothing can wake a thread that waits on a silent pipe.
        self.thread = Thread(target=copy_context().run, args=(self._fill, items), daemon=True)
        self.thread.start()

    def _put(self, item: T | BaseException) -> bool:
        while not self._closed.is_set():
            with suppress(Full):
                self._queue.put(item, timeout=_TICK)
                return True
        return False

    def _fill(self, items: Generator[T]) -> None:
        try:
            with closing(items):
                while self._put(next(items)):
                    pass
        except BaseException as end:
            self._put(end)

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        item = self._queue.get()
        if isinstance(item, BaseException):
            raise item
        return item

    def ready(self, wait: float) -> list[T]:
        """All that has come, after waiting so long for the first item."""
        items: list[T] = []
        with suppress(Empty):
            while len(items) < self._queue.maxsize:
                item = self._queue.get(timeout=0 if items else wait)
                if not isinstance(item, BaseException):
                    items.append(item)
                    continue
                if not items:
                    raise item
                self._queue.put(item)
                break
        return items

    def close(self) -> None:
        self._closed.set()
