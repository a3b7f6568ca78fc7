"""Times, read in pieces as the local engine reads a whole column."""

import re
from typing import NamedTuple

import polars as pl
from pyspark.sql import functions as sql

from retold.runtime.errors import InputError
from retold.runtime.progress import reporter
from retold.spark.table import Table, repeat_messages
from retold.spark.tasks import Notes
from retold.tables.columns import flatten
from retold.tables.dates import DATE_ORDERS, keeping_habit
from retold.tables.documents import time_cells
from retold.tables.times import (
    CLOCK_UNITS,
    Grain,
    Unread,
    clock_readings,
    finest_unit,
    read_instants,
    with_precision,
)

_UNCLEAR = "--date-order"


class Clock(NamedTuple):
    """What only the whole column shows."""

    order: str | None
    grain: Grain

    def parse(self, values: pl.Series, _: str | None) -> pl.DataFrame:
        return with_precision(read_instants(values, self.order)[0], self.grain)


def count_from(first_row: int, message: str) -> str:
    """Make a message about a piece name the row of the whole table."""

    def shift(found: re.Match[str]) -> str:
        return f"(data row {int(found[1].replace(',', '')) + first_row:,})"

    return re.sub(r"\(data row ([\d,]+)\)", shift, message)


def _survey(values: pl.Series, order: str | None, first_row: int) -> pl.DataFrame:
    said, refusal = Notes(), None
    with keeping_habit(None) as habit, reporter.set(said):
        try:
            times, unread = read_instants(values, order)
        except InputError as error:
            if _UNCLEAR not in str(error):
                raise
            refusal = str(error)
            times, unread = read_instants(values, DATE_ORDERS[0])
    examples = {
        name: count_from(first_row, getattr(unread, name)) or None
        for name in ("first_unread", "first_failed")
    }
    return pl.DataFrame(
        [
            {"name": values.name, "order": habit.order, "refusal": refusal}
            | {"finest": CLOCK_UNITS.index(finest_unit(times))}
            | {"midnight": clock_readings(times)["midnight"].any()}
            | unread._asdict()
            | examples
        ]
    ).hstack(said.as_row())


def _count_clocks(table: Table, name: str, order: str | None) -> tuple[int, int]:
    """Count the distinct times at midnight, and at the commonest other time of day."""

    def readings(piece: pl.DataFrame, _: int) -> pl.DataFrame:
        times, _unread = read_instants(time_cells(flatten(piece), name), order)
        return clock_readings(times).with_columns(pl.col("utc").dt.epoch("us"))

    distinct = table.map(readings, "utc long, midnight boolean").distinct()
    clock = sql.when(~sql.col("midnight"), sql.pmod("utc", sql.lit(86_400 * 10**6)))
    counts = distinct.groupBy("midnight", clock).count().groupBy("midnight").max("count")
    most = {row[0]: row[1] for row in counts.collect()}
    return most.get(True, 0), most.get(False, 0)


def read_clock(table: Table, name: str, order: str | None) -> Clock:
    found = table.survey(lambda piece, at: _survey(time_cells(flatten(piece), name), order, at))
    shown, refusals = found["order"].drop_nulls().unique(), found["refusal"].drop_nulls()
    if len(shown) > 1:
        raise InputError(
            f"In column {name!r}, some dates have the day first and some the month. "
            "Give --date-order dmy or --date-order mdy."
        )
    if len(refusals) and not len(shown):
        raise InputError(refusals[0])
    order = order or next(iter(shown), None)
    repeat_messages(found)
    counts, examples = Unread._fields[:3], Unread._fields[3:]
    totals = found.select(pl.col(counts).sum(), pl.col(examples).drop_nulls().first())
    Unread(*totals.row(0)).report(found["name"][0])
    midnights, commonest = _count_clocks(table, name, order) if found["midnight"].any() else (0, 0)
    return Clock(order, Grain.of(midnights, commonest, CLOCK_UNITS[max(found["finest"])]))
