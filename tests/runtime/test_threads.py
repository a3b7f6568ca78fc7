import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from retold import InputError
from retold.runtime.progress import Reporter, note, reporter
from retold.runtime.threads import run_blocks, run_tasks, thread_count, use_threads


def test_results_come_in_order_even_if_tasks_finish_in_reverse():
    finished = [threading.Event() for _ in range(4)]

    def work(task):
        assert task == 3 or finished[task + 1].wait(30)
        finished[task].set()
        return task

    with use_threads(4):
        assert run_tasks(work, range(4)) == [0, 1, 2, 3]


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_cover_the_range_once(threads):
    with use_threads(threads):
        assert run_blocks(lambda *span: span, 10, 4) == [(0, 4), (4, 8), (8, 10)]
        assert run_blocks(lambda *span: span, 0, 4) == []


@pytest.mark.parametrize("threads", [1, 2])
def test_an_error_reaches_the_caller_and_stops_the_rest(threads):
    started, before = [], threading.active_count()

    def work(task):
        started.append(task)
        return 1 / task

    with use_threads(threads), pytest.raises(ZeroDivisionError):
        run_tasks(work, range(10_000))
    assert len(started) < 1000
    assert threading.active_count() == before


def test_the_thread_count_is_scoped_and_checked():
    with use_threads(3):
        with use_threads(None):
            assert thread_count() == 3
        assert run_tasks(lambda task: thread_count(), range(3)) == [1, 1, 1]
        assert thread_count() == 3
    with pytest.raises(InputError, match="threads"), use_threads(0):
        pass


def test_workers_report_to_the_callers_reporter():
    heard = []

    class Listener(Reporter):
        def note(self, message):
            heard.append(message)

        @contextmanager
        def stage(self, label, total):
            yield lambda amount: heard.append(f"{label} {amount}/{total}")

    with reporter.set(Listener()), use_threads(2):
        run_tasks(note, ["a", "b"], "step")
    assert sorted(heard) == ["a", "b", "step 1/2", "step 1/2"]


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_the_pool_works_after_a_fork():
    script = """
import os
from retold.runtime.threads import run_tasks, use_threads
with use_threads(2):
    run_tasks(abs, range(8))
    if os.fork() == 0:
        print(run_tasks(abs, [-1, -2, -3]))
    else:
        os.wait()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"[1, 2, 3]\n", b"")
