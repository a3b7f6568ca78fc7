"""Runs that would write the same folder take turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retold.runtime.progress import note

FOLDER_LOCK = ".retold.lock"


@contextmanager
def taking_turns(folder: Path, waiting: str) -> Iterator[None]:
    """Hold the folder's lock. If another run has it, say `waiting` first."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / FOLDER_LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        note(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
