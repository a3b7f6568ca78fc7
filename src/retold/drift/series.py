"""The snapshots of a series, named and in order, and read only when their turn comes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from retold.drift.reading import Reader
from retold.drift.snapshot import Snapshot
from retold.runtime.errors import InputError
from retold.runtime.progress import Reporter, reporter, stage
from retold.tables.content import split_suffix
from retold.tables.networks import is_graph

_NOT_SNAPSHOTS = re.compile(
    r"^[._]|^(readme|licen[cs]e|(md5|sha\d*)sums?)\b|~$"
    r"|\.(md|html|tmp|part|lock|done|crc|sig|asc|(md5|sha\d*)(sum)?)$",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?a)(?<!\d)(?<!\d{4}[-_.])(\d\d?)([-_.])(\d\d?)\2(\d{4})(?!\d)")


class Entry(NamedTuple):
    # None for one that is known only by its place in the series.
    name: str | None
    read: Callable[[], Snapshot]
    # What tells a file from another of the same name.
    stamp: str | None = None
    # A file given alone may be a new one under an old name, such as latest.csv.
    may_reuse_name: bool = False


def _natural_order(name: str) -> list[Any]:
    """day2 comes before day10."""
    parts = re.split(r"([0-9]+)", name)
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], name]


def year_first(names: list[str]) -> list[str]:
    """Turn dates such as 30-04-2026 round, by the order of day and month that spans less time."""
    found = list(filter(None, map(_YEAR_LAST.search, names)))
    spans = {}
    for month, day in ((3, 1), (1, 3)):
        with suppress(ValueError):
            dates = [date(int(match[4]), int(match[month]), int(match[day])) for match in found]
            spans[rf"\4-\{month}-\{day}"] = max(dates) - min(dates)
    form = min(spans, key=spans.__getitem__, default=r"\g<0>")
    return [_YEAR_LAST.sub(form, name, count=1) for name in names]


def _folder(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if not _NOT_SNAPSHOTS.search(path.name)]
    if not (files := list(filter(Path.is_file, files))):
        raise InputError(
            f"The folder {folder} has no snapshots. Give one with a file for each, or name the "
            f"files of its subfolders, as in {folder / '*' / 'edges.csv'}."
        )
    files = [path for path in files if split_suffix(path)[0] != ".log"] or files
    places = map(_natural_order, year_first([path.name for path in files]))
    return [path for _, path in sorted(zip(places, files, strict=True))]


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
