"""Tasks whose results are too large to hold all at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import batched

from retold.runtime.progress import stage
from retold.runtime.threads import run_tasks, thread_count

_TASKS_PER_THREAD = 16


def stream_tasks[T, R](work: Callable[[T], R], tasks: Sequence[T], label: str = "") -> Iterator[R]:
    """Like run_tasks, but a wave of tasks starts only when the last one's results are taken."""
    shown = label and len(tasks) > 1
    with stage(label, len(tasks)) if shown else nullcontext(lambda amount: None) as advance:
        for wave in batched(tasks, _TASKS_PER_THREAD * thread_count(), strict=False):
            yield from run_tasks(work, wave)
            advance(len(wave))
