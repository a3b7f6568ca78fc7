"""Which documents to compare: the table that --pairs names, and the column that --across does."""

from collections.abc import Sequence

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.columns import find_column, flatten, list_columns, plain_name
from retold.tables.documents import USUAL_NAMES
from retold.tables.header import Layout
from retold.tables.values import as_names, count_rows

PAIRS_LAYOUT = Layout(["a", "b", "id", "neighbor"])
# Our own, those of `neighbors`, and those of rows without a header.
_PAIR_COLUMNS = [("a", "b"), ("id", "neighbor"), ("column_1", "column_2")]


def require_pairs(rows: int) -> None:
    if not rows:
        raise InputError("--pairs has no rows. Give at least one pair of ids, as columns a and b.")


def pair_names(table: pl.DataFrame) -> pl.DataFrame:
    """The ids `a` and `b` of each row, spelt as `as_names` spells them."""
    for first, second in _PAIR_COLUMNS:
        if (a := find_column(table, [first])) and (b := find_column(table, [second])):
            return pl.DataFrame({"a": as_names(table[a]), "b": as_names(table[b])})
    raise InputError(
        f"--pairs needs a header that names the columns a and b. It has: {list_columns(table)}."
    )


def unknown_names(side: str, rows: int, example: str | None) -> InputError:
    return InputError(
        f"In {count_rows(rows)} of --pairs, {side} names no document, as in "
        f"{(example or '')[:60]!r}. Check the pairs, or name the id column with --id."
    )


def warn_of_left_out(rows: int, where: str | None) -> None:
    if rows:
        reasons = "blank, repeated, or of a document with itself"
        reasons += ", or outside --where" * bool(where)
        warn(f"Left out {count_rows(rows)} of --pairs: {reasons}.")


def series_columns(
    tables: Sequence[pl.DataFrame], across: str | None, source: str | None
) -> list[str]:
    """The column that gives each table's series, or none at all. The input's table comes last."""
    if across in ("id", ""):
        return []
    names = [across or "series"]
    if plain_name(names[0]) == "source":
        names = [*filter(None, [source]), *USUAL_NAMES["source"]]
    columns = []
    for position, cells in enumerate(map(flatten, tables), 1):
        if column := find_column(cells, names):
            columns.append(column)
        elif across is None:
            return []
        else:
            place = "The input" if position == len(tables) else "--against"
            raise InputError(
                f"{place} has no column {across!r}. Give --across one of: {list_columns(cells)}."
            )
    if across is None:
        note("Comparing only documents of different series. Give --across id to compare all.")
    return columns
