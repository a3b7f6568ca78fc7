"""The snapshots of a series, named and in order, and read only when their turn comes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from retold.drift.reading import Reader
from retold.drift.snapshot import Snapshot
from retold.runtime.errors import InputError
from retold.runtime.progress import Reporter, reporter, stage, warn
from retold.tables.networks import Network, is_graph
from retold.tables.values import count_rows

MOST_PERIODS = 10_000
_NAME_FORMATS = {
    "s": "%Y-%m-%d %H:%M:%S",
    **dict.fromkeys(["m", "h"], "%Y-%m-%d %H:%M"),
    **dict.fromkeys(["d", "w"], "%Y-%m-%d"),
    **dict.fromkeys(["mo", "q"], "%Y-%m"),
    "y": "%Y",
}
_PERIOD = re.compile(rf"[1-9]\d{{0,3}}({'|'.join(_NAME_FORMATS)})")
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


def check_period(every: str) -> str:
    """Give its unit."""
    if not (match := _PERIOD.fullmatch(every)):
        raise InputError(
            f"--every {every[:40]!r} is not a period. Give a number and one of "
            f"{', '.join(_NAME_FORMATS)}, as in 1d or 1mo."
        )
    return match[1]


def split_periods(edges: pl.DataFrame, every: str, reader: Reader, *, gaps: bool) -> list[Entry]:
    """Edges have parsed times. With gaps, a period that has no edge is an empty snapshot."""
    name_format = _NAME_FORMATS[check_period(every)]
    if undated := edges["time"].null_count():
        warn(f"Left out {count_rows(undated)} with no time.")
    if undated == edges.height:
        raise InputError("No edge has a time. Name their column with --time.")
    edges = edges.drop_nulls("time").with_columns(pl.col("time").dt.truncate(every))
    starts = edges["time"].unique().sort()
    if gaps:  # One more than the limit is enough to know, and a range costs what it holds.
        steps = pl.int_range(MOST_PERIODS + 1, eager=True) * int(every.rstrip("smhdwoqy"))
        steps = steps.cast(pl.String) + check_period(every)
        every_start = pl.select(pl.lit(starts.first()).dt.offset_by(pl.lit(steps))).to_series()
        starts = (
            pl.concat([starts, every_start.filter(every_start < starts.last())]).unique().sort()
        )
    if starts.len() > MOST_PERIODS:
        raise InputError(
            f"The edges span over {MOST_PERIODS:,} periods of {every}. Choose a longer --every, "
            "or fewer edges with --where."
        )
    parts = edges.partition_by("time", as_dict=True, include_key=False)
    entries = []
    for start, name in zip(starts, starts.dt.strftime(name_format), strict=True):
        part = parts.get((start,), edges.clear())
        entries.append(Entry(name, partial(reader.build, Network(part)), f"{part.height} {name}"))
    return entries


def period_bounds(names: pl.Series, every: str) -> pl.DataFrame:
    """The `start` and `end` of each named period, as the first and last second that it holds."""
    rest = pl.lit("0000-01-01 00:00:00").str.slice(pl.col(names.name).str.len_chars())
    start = (pl.col(names.name) + rest).str.to_datetime(_NAME_FORMATS["s"], time_unit="us")
    bounds = names.to_frame().select(start=start, end=start.dt.offset_by(every).dt.offset_by("-1s"))
    return bounds.select(pl.all().dt.strftime(_NAME_FORMATS["s"]))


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
