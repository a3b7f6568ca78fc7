"""Read the tables that scores compare, as people save them."""

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.tables.columns import find_column, list_columns
from retold.tables.header import Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, as_numbers, as_text, count_rows

type Names = dict[str, tuple[str, ...]]

_MENTION: Names = {"meme": ("meme", "cluster"), "document": ("document", "id")}
_EDGE: Names = {"document": ("document", "id"), "borrows_from": ("borrows_from", "parent")}
_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0", ""), False)


def _read(data: Source, role: str, needed: Names, *optional: str) -> pl.DataFrame:
    """Give the needed columns as names, and those of the optional ones that are there.

    A document with no meme or no parent has nothing to score. A row with no document is an error.
    """
    table = read_table(data, Layout([name for names in needed.values() for name in names]))
    columns = {}
    for name, usual in needed.items():
        if (found := find_column(table, usual)) is None:
            raise InputError(
                f"The {role} table needs a column {' or '.join(usual)}. "
                f"It has: {list_columns(table)}."
            )
        columns[name] = as_names(table[found])
    columns |= {name: table[found] for name in optional if (found := find_column(table, [name]))}
    table = pl.DataFrame(columns).drop_nulls(needed.keys() - {"document"})
    if blank := table["document"].null_count():
        raise InputError(f"The {role} table has {count_rows(blank)} with no document.")
    return table


def read_mentions(data: Source, role: str) -> pl.DataFrame:
    """Give meme and document, with start, end and a boolean origin if the table has them."""
    table = _read(data, role, _MENTION, "start", "end", "origin")
    if spans := [name for name in ("start", "end") if name in table.columns]:
        table = table.with_columns(as_numbers(table[name]) for name in spans)
        is_span = pl.col("start").is_between(0, pl.col("end"), closed="left").fill_null(False)
        if len(spans) == 1 or not table.select(is_span.all()).item():
            raise InputError(
                f"In the {role} table, give every row a start from 0 and a greater end, "
                "or leave out both columns."
            )
    if "origin" in table.columns:
        words = as_text(table["origin"]).str.strip_chars().str.to_lowercase().fill_null("")
        if not words.is_in(list(_TRUTHS)).all():
            raise InputError(
                f"In the {role} table, origin must be true on each meme's first mention, "
                "and false or empty on the others."
            )
        table = table.with_columns(origin=words.replace_strict(_TRUTHS, return_dtype=pl.Boolean))
    return table.unique(maintain_order=True)


def read_flow(data: Source, role: str) -> pl.DataFrame:
    """Give document, borrows_from and weight, which is 1 unless the table has one."""
    table = _read(data, role, _EDGE, "weight")
    if "weight" not in table.columns:
        return table.with_columns(weight=1.0)
    weights = as_numbers(table["weight"])
    if unread := len(weights) - int(weights.is_finite().sum()):
        raise InputError(f"The {role} table has {count_rows(unread)} whose weight is no number.")
    return table.with_columns(weight=weights)


def check_gold(named: pl.Series, ids: pl.Series | None) -> None:
    """Say so if the gold is empty, or names documents that are not among a study's ids."""
    if named.is_empty():
        raise InputError("The gold table has no rows to score against.")
    if ids is None:
        return
    named = named.unique(maintain_order=True)
    absent = named.filter(~named.is_in(as_names(ids).implode()))
    if len(absent) == len(named):
        raise InputError(
            f"The study has none of the gold table's documents, such as {absent[0]!r}. "
            "Trace with --id, so that both use the same ids."
        )
    if len(absent):
        warn(
            f"The study lacks {len(absent):,} of the gold table's {len(named):,} documents, "
            f"such as {absent[0]!r}. They count as missed."
        )
