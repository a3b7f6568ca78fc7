"""Run a command's work with progress, one-line errors and a prompt Ctrl-C."""

import errno
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NoReturn

import typer

from retold.runtime.errors import InputError
from retold.runtime.progress import reporter
from retold.runtime.staging import discard_unfinished
from retold.runtime.threads import use_threads

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _exit_now(status: int) -> NoReturn:
    discard_unfinished()
    sys.stderr.flush()
    os._exit(status)


def run_job(work: Callable[[], None], threads: int | None = None) -> None:
    """Call work, which imports what it needs: Polars reads its thread count once, on import."""
    from retold.cli.terminal import TerminalReporter

    terminal = TerminalReporter()
    if threads is not None and threads > 0:
        os.environ["POLARS_MAX_THREADS"] = str(threads)

    def run() -> None:
        with reporter.set(terminal), use_threads(threads):
            work()

    # Only the main thread hears Ctrl-C, and not while it is inside a kernel or the compiler.
    worker = ThreadPoolExecutor(1)
    try:
        job = worker.submit(run)
        while not wait([job], timeout=0.1).done:  # Polars' signal handler restarts an endless wait.
            pass
        job.result()
    except KeyboardInterrupt:
        terminal.close()
        terminal.note("Interrupted.")
        _exit_now(130)
    except BrokenPipeError:  # A reader such as `head` has all that it wants.
        _exit_now(0)
    except MemoryError:
        terminal.note("Error: out of memory. Work on fewer rows, with --where or a smaller file.")
        raise typer.Exit(2) from None
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            terminal.note(f"Error: {error.strerror}. Make room on the disk, and run again.")
            _exit_now(2)  # A usual exit would try standard output once more.
        terminal.note(f"Error: {error}")
        raise typer.Exit(2) from None
    finally:
        worker.shutdown()
