"""Output that appears whole or not at all."""

import errno
import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from retold.runtime.errors import InputError

# A draft lies in a folder that starts so, beside its target. Its writer holds a lock there.
DRAFT_PREFIX = ".retold-"
_LOCK = ".writing"
_NAME_TAIL = 50

_unfinished: set[Path] = set()


def _sweep_abandoned(target: Path) -> None:
    """Remove the drafts of runs that were killed. A draft is begun only once its lock is held."""
    from filelock import FileLock

    pattern = f"{DRAFT_PREFIX}{'[0-9a-f]' * 8}.{glob.escape(target.name[-_NAME_TAIL:])}"
    for folder in target.parent.glob(pattern):
        if (folder / target.name).exists():
            with suppress(OSError):
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)


def _put_in_place(draft: Path, target: Path) -> None:
    if target.is_file():
        with draft.open("r+b") as file:  # Or a power cut could take the old file and the new.
            os.fsync(file.fileno())
        shutil.copymode(target, draft)
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            raise InputError(f"Another run wrote {target} meanwhile. Run again.") from None
        raise


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Give a free path to write a file or folder at, and rename it to target on success.

    A link keeps pointing at the result, and a file keeps its permissions.
    """
    from filelock import FileLock

    target = target.resolve()
    _sweep_abandoned(target)
    folder = target.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(4)}.{target.name[-_NAME_TAIL:]}")
    _unfinished.add(folder)
    try:
        folder.mkdir(0o700 if target.is_file() else 0o777)
        with FileLock(folder / _LOCK):
            yield folder / target.name
            _put_in_place(folder / target.name, target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _unfinished.discard(folder)


def discard_unfinished() -> None:
    """Remove every draft, for a process that is about to exit without unwinding."""
    for folder in list(_unfinished):
        shutil.rmtree(folder, ignore_errors=True)
