"""The snapshots of a series, named and in order, and read only when their turn comes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from retold.drift.reading import Reader
from retold.drift.snapshot import Snapshot
from retold.runtime.errors import InputError
from retold.runtime.progress import Reporter, reporter, stage
from retold.tables.networks import is_graph

_NOT_SNAPSHOTS = re.compile(r"^[._]|^(readme|licen[cs]e)\b|\.(md|html|tmp|part)$|~$", re.IGNORECASE)


class Entry(NamedTuple):
    # None for one that is known only by its place in the series.
    name: str | None
    read: Callable[[], Snapshot]
    # What tells a file from another of the same name.
    stamp: str | None = None
    # A file given alone may be a new one under an old name, such as latest.csv.
    may_reuse_name: bool = False


def _natural_order(path: Path) -> list[Any]:
    """day2 comes before day10."""
    parts = re.split(r"([0-9]+)", path.name)
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], path.name]


def _folder(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if not _NOT_SNAPSHOTS.search(path.name)]
    if not (files := sorted(filter(Path.is_file, files), key=_natural_order)):
        raise InputError(f"The folder {folder} has no snapshots. Give one with a file for each.")
    return files


def _stamp(path: Path) -> str | None:
    if not path.is_file():
        return None
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {str(path.resolve())!a}"


def _files(given: list[Path], reader: Reader) -> list[Entry]:
    paths = [file for path in given for file in (_folder(path) if path.is_dir() else [path])]
    distinct = len({path.name for path in paths}) == len(set(paths))
    alone = paths == given[:1]

    def read(path: Path) -> Snapshot:
        try:
            return reader.read(path)
        except InputError as error:
            raise InputError(error if str(path) in str(error) else f"In {path}: {error}") from None

    return [
        Entry(
            os.fsencode(path.name if distinct else path).decode(errors="replace"),
            partial(read, path),
            _stamp(path),
            alone,
        )
        for path in paths
    ]


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def list_series(data: Any, reader: Reader) -> list[Entry]:
    """From a path, several, a mapping from names to graphs, or a list of graphs."""
    if isinstance(data, Mapping) and data:
        return [Entry(str(name), partial(reader.read, graph)) for name, graph in data.items()]
    is_one = is_path(data) or is_graph(data) or hasattr(data, "columns")
    items = list(data) if isinstance(data, Iterable) and not is_one else [data]
    if not items:
        raise InputError("The series is empty. Give at least one snapshot.")
    if all(map(is_path, items)):
        return _files(list(map(Path, items)), reader)
    return [Entry(None, partial(reader.read, item)) for item in items]


class _Once(Reporter):
    """Passes each message on once: the files of a series all prompt the same ones."""

    def __init__(self, outer: Reporter) -> None:
        self.note, self.warn = cache(outer.note), cache(outer.warn)  # type: ignore[method-assign]
        self.compiling = outer.compiling  # type: ignore[method-assign]


def read_in_turn(entries: list[Entry], label: str) -> Iterator[tuple[Entry, Snapshot]]:
    once = _Once(reporter.get())
    with stage(label, len(entries)) as advance:
        for entry in entries:
            with reporter.set(once):
                snapshot = entry.read()
            yield entry, snapshot
            advance(1)
