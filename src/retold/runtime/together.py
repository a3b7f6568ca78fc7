"""Overlap steps that do not depend on each other."""

from collections.abc import Callable
from typing import Any

from retold.runtime.threads import run_tasks, thread_count, use_threads


def together(*steps: Callable[[], Any]) -> list[Any]:
    """Run the steps at once. Each may use every thread, since most keep only one busy."""
    threads = thread_count()

    def run(step: Callable[[], Any]) -> Any:
        with use_threads(threads):
            return step()

    return run_tasks(run, steps)
