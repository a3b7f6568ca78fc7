"""Output that appears whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_unfinished: set[Path] = set()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Give a free path to write a file or folder at, and rename it to target on success."""
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    _unfinished.add(draft)
    try:
        yield draft
        draft.replace(target)
    finally:
        _remove(draft)
        _unfinished.discard(draft)


def discard_unfinished() -> None:
    """Remove every draft, for a process that is about to exit without unwinding."""
    for draft in list(_unfinished):
        _remove(draft)
