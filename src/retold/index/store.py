"""Keep indexes in a folder, as a cache that may be stale, damaged or read-only."""

import hashlib
import shutil
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from retold.index.build import Contents, Opened, read_index, write_index
from retold.runtime.errors import InputError
from retold.runtime.progress import stage, warn
from retold.runtime.staging import staged

# Raise this with any change to what an index holds. Older ones are then built again.
_VERSION = 3
# tantivy reports every failure, of the disk too, as a ValueError.
_FAILURES = (OSError, EOFError, KeyError, ValueError, TypeError)


def _name(kind: str, state: str) -> str:
    makers = f"{_VERSION} {version('tantivy')} {unicodedata.unidata_version}"
    digests = (hashlib.sha256(text.encode()).hexdigest()[:12] for text in (makers, state))
    return "-".join([kind, *digests])


def scratch_folder() -> TemporaryDirectory[str]:
    """A thread of tantivy's may write its lock file again just as the folder is removed."""
    return TemporaryDirectory(ignore_cleanup_errors=True)


def _read_anywhere(folder: Path) -> Opened:
    """tantivy writes a lock file even to read, so it is shown the files in a temporary folder."""
    with scratch_folder() as mirror:
        for file in folder.iterdir():
            if file.suffix != ".lock":
                (Path(mirror) / file.name).symlink_to(file)
        return read_index(Path(mirror))


def _write(target: Path, contents: Contents, earlier: Path | None) -> Opened:
    with staged(target) as draft:
        write_index(contents, draft, earlier)
        return _read_anywhere(draft)


def _build_in_place(target: Path, kind: str, contents: Callable[[], Contents]) -> Opened:
    from filelock import FileLock

    target.parent.mkdir(exist_ok=True)
    with stage("Preparing the search index"), FileLock(target.with_name(f"{kind}.lock")):
        with suppress(*_FAILURES):  # Another process may have built it meanwhile.
            return _read_anywhere(target)
        shutil.rmtree(target, ignore_errors=True)
        earlier = next(target.parent.glob(f"{target.name.rpartition('-')[0]}-*"), None)
        try:
            with suppress(*_FAILURES):  # The earlier one may be damaged.
                if earlier:
                    return _write(target, contents(), earlier)
            return _write(target, contents(), None)
        finally:
            for stale in set(target.parent.glob(f"*{kind}-*")) - {target}:
                shutil.rmtree(stale, ignore_errors=True)


def open_or_build(
    folder: Path, kind: str, state: str, contents: Callable[[], Contents], keep: Callable[[], bool]
) -> Opened:
    """Open the index of this kind and state. A new one replaces the last, if `keep` says so."""
    target = folder / _name(kind, state)
    with suppress(*_FAILURES):
        return _read_anywhere(target)
    contents = cache(contents)
    try:
        if keep():
            with suppress(*_FAILURES):
                return _build_in_place(target, kind, contents)
            contents()  # If the study itself is at fault, that is what to report.
            warn(f"Cannot write {folder}, so the search index is built anew for each run.")
        with scratch_folder() as scratch, staged(Path(scratch) / kind) as draft:
            write_index(contents(), draft)
            return read_index(draft)
    except InputError:
        raise
    except _FAILURES as error:
        raise InputError(f"Cannot build the search index ({error}). Free some disk.") from None
