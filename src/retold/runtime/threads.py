"""The thread pool that kernels run on."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context

from retold.runtime.errors import require_range
from retold.runtime.progress import stage

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    return _threads.get() or os.process_cpu_count() or 1


@contextmanager
def use_threads(threads: int | None) -> Iterator[None]:
    """Set the thread count for the calling thread's work. None leaves it as it is."""
    if threads is not None:
        require_range("threads", threads, 1, 4096)
    with _threads.set(threads or _threads.get()):
        yield


def run_tasks[T, R](work: Callable[[T], R], tasks: Sequence[T], label: str = "") -> list[R]:
    """Run work on every task, and give the results in order. A label shows a progress bar.

    Keep a task well under a second: an interrupt waits for those that have begun.
    """
    with stage(label, len(tasks)) if label else nullcontext(lambda amount: None) as advance:

        def run(task: T) -> R:
            result = work(task)
            advance(1)
            return result

        threads = min(thread_count(), len(tasks))
        if threads <= 1:
            return [run(task) for task in tasks]
        # Workers inherit the reporter, and run any tasks of their own in place.
        context = copy_context()
        context.run(_threads.set, 1)
        # A pool for each call costs microseconds, and leaves no thread for a fork to lose.
        with ThreadPoolExecutor(threads) as pool:
            results = pool.map(
                lambda task: context.copy().run(run, task), tasks, buffersize=64 * threads
            )
            try:
                return list(results)
            finally:
                pool.shutdown(cancel_futures=True)


def run_blocks[R](
    work: Callable[[int, int], R], total: int, block: int, label: str = ""
) -> list[R]:
    """Run work(start, stop) over range(total), a block at a time."""
    starts = range(0, total, block)
    return run_tasks(lambda start: work(start, min(start + block, total)), starts, label)
