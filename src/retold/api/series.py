"""What `watch` and `evaluate` take as a series."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from retold.api.study import Study
from retold.drift.periods import check_period, split_periods
from retold.drift.reading import Reader
from retold.drift.reasons import OF_A_GRAPH, OF_A_STUDY, Terms
from retold.drift.series import Entry, is_path, list_series
from retold.runtime.errors import InputError
from retold.runtime.progress import note
from retold.study.folder import MANIFEST
from retold.tables.dates import check_date_order
from retold.tables.edges import NOT_TO_SELF, EdgeColumns, both_ways
from retold.tables.times import parse_times

_PERIODS = ("1h", "1d", "1w", "1mo", "1y")
# A study gets the shortest period that gives at most this many, with at least so many edges each.
_MOST_PERIODS, _LEAST_EDGES = 200, 50


class Series(NamedTuple):
    entries: list[Entry]
    # The period, if the snapshots are cut from one list of edges.
    every: str | None = None
    terms: Terms = OF_A_GRAPH


class NoFlow(InputError):
    """A study makes no series."""


def _source_flow(study: Study) -> pl.DataFrame:
    """An edge from the borrower to the source that it borrows from, at the time of borrowing."""
    documents = study.read("documents", "id", "source", "time")
    edges = (
        study.flow.select("document", "borrows_from", pl.col("weight").cast(pl.Float64))
        .join(documents, left_on="document", right_on="id")
        .join(documents.select("id", target="source"), left_on="borrows_from", right_on="id")
        .select("source", "target", "weight", "time")
        .filter(NOT_TO_SELF, pl.col("time").is_not_null())
    )
    if edges.is_empty():
        raise NoFlow(
            "The study has no dated flow between sources. Trace documents with a time and a source."
        )
    return edges


def _fitting_period(times: pl.Series) -> str:
    """Where no period has edges enough, the longest that still makes a series."""
    chosen = _PERIODS[1]
    for period in _PERIODS[1:] if (times == times.dt.truncate("1d")).all() else _PERIODS:
        sizes = times.dt.truncate(period).unique_counts()
        if sizes.len() < 3:
            break
        chosen = period
        if sizes.len() <= _MOST_PERIODS and (sizes >= _LEAST_EDGES).sum() * 2 >= sizes.len():
            break
    return chosen


def open_series(
    data: Any, reader: Reader, every: str | None, time: str | None, date_order: str | None
) -> Series:
    check_date_order(date_order)
    if every is not None:
        check_period(every)
    if isinstance(data, list | tuple) and len(data) == 1 and is_path(data[0]):
        data = data[0]
    if is_path(data) and (Path(data) / MANIFEST).exists():
        data = Study.open(data)
    if isinstance(data, Study):
        if reader.columns != EdgeColumns() or reader.quality is not None or time is not None:
            raise InputError(
                "A study's flow has its own columns. Leave out the options that name any."
            )
        edges = both_ways(_source_flow(data)) if reader.undirected else _source_flow(data)
        if every is None:
            every = _fitting_period(edges["time"])
            note(f"Each snapshot is {every} of the flow. --every sets another period.")
        return Series(split_periods(edges, every, reader, gaps=False), every, OF_A_STUDY)
    if every is None:
        if time is not None:
            raise InputError("--time needs a period. Give one, as in --every 1d.")
        return Series(list_series(data, reader))
    if isinstance(data, list | tuple) and data and all(map(is_path, data)):
        raise InputError("--every cuts one edge list into periods. Give one file, or no --every.")
    edges = replace(reader, columns=replace(reader.columns, time=time or None)).network(data).edges
    edges = edges.with_columns(parse_times(edges["time"], date_order)["time"])
    return Series(split_periods(edges, every, reader, gaps=True), every)
