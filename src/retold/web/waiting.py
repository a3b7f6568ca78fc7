"""Let a browser show how far a slow page has got, such as one that waits for the search index."""

from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from threading import Lock, Thread

from retold.runtime.progress import Advance, Reporter

PATIENCE = 2.0
_MOST_UNCOLLECTED = 32


@dataclass(eq=False)
class Stage:
    label: str
    total: float
    done: float = 0


class Progress(Reporter):
    """Passes all but notes on to another reporter, and knows which stages are under way."""

    def __init__(self, outer: Reporter) -> None:
        self.warn, self.compiling = outer.warn, outer.compiling  # type: ignore[method-assign]
        self._outer = outer
        self._stages: list[Stage] = []

    def innermost(self) -> Stage | None:
        return next(iter(self._stages[-1:]), None)  # Another thread may end one at any moment.

    @contextmanager
    def stage(self, label: str, total: float | None) -> Iterator[Advance]:
        self._stages.append(current := Stage(label, total or 0))

        def advance(amount: float) -> None:
            current.done += amount
            pass_on(amount)

        try:
            with self._outer.stage(label, total) as pass_on:
                yield advance
        finally:
            self._stages.remove(current)


class Orders[R]:
    """Work that goes on between requests, until one of them collects its result."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._open: dict[Hashable, Future[R]] = {}

    def collect(self, key: Hashable, work: Callable[[], R]) -> R | None:
        """Give None if the work takes longer than a reader should look at nothing."""

        def run() -> None:
            try:
                order.set_result(work())
            except Exception as error:
                order.set_exception(error)

        with self._lock:
            if key not in self._open:
                if len(self._open) == _MOST_UNCOLLECTED:
                    del self._open[next(iter(self._open))]
                order = self._open[key] = Future()
                # Unlike a pool's threads, this one does not hold up an exit.
                Thread(target=run, context=copy_context(), daemon=True).start()
            order = self._open[key]
        try:
            order.exception(PATIENCE)
        except TimeoutError:
            return None
        with self._lock:
            self._open.pop(key, None)
        return order.result()
