"""What the index makes of each column."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import polars as pl

from retold.tables.values import as_text
from retold.tables.write import flat_cells

# A longer value can be found by its words, but not as a whole.
LONGEST_VALUE = 1000
_MOST_FACET_VALUES = 1000


class Field(NamedTuple):
    """A column, and the prefix of its fields in tantivy, whose names are more restricted.

    Prose is held as ranked words, a key as whole values, a label as both, and a number as whole
    values and as floats. A count is an integer, and so is a time, in microseconds: tantivy's own
    dates only reach back to 1677.
    """

    name: str
    kind: Literal["prose", "key", "label", "number", "count", "time"]
    prefix: str
    facet: bool

    @property
    def words(self) -> str | None:
        return f"{self.prefix}_words" if self.kind in ("prose", "label") else None

    @property
    def value(self) -> str | None:
        return f"{self.prefix}_value" if self.kind in ("key", "label", "number") else None

    @property
    def number(self) -> str | None:
        return f"{self.prefix}_number" if self.kind in ("number", "count", "time") else None


def query_name(column: str) -> str:
    """A column's name as a query spells it."""
    name = re.sub(r"\W+", "_", column.strip()).lower()
    return name if re.match(r"[^\W\d]", name) else f"_{name}"


def _as_strings(column: pl.Series) -> pl.Series:
    """Give strings, or lists of them. Records become JSON, and bytes are left out."""
    dtype = column.dtype
    if "Binary" in repr(dtype):
        return pl.Series(dtype=pl.String).clear(len(column))
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        return column.cast(pl.List(pl.String), strict=False).list.drop_nulls()
    if dtype.is_nested():
        return flat_cells(column.to_frame()).to_series()
    return column.dt.to_string() if dtype == pl.Duration else as_text(column)


def _as_floats(strings: pl.Series) -> pl.Series:
    floats = strings.str.strip_chars().cast(pl.Float64, strict=False)
    return floats.set(~floats.is_finite().fill_null(True), None)


def _is_numeric(column: pl.Series, strings: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    # A CSV file's cells are all strings, and a few of its numbers may be "n/a".
    return _as_floats(strings).count() > 0.9 * strings.count()


def _has_few_values(strings: pl.Series) -> bool:
    values = (strings.explode() if strings.dtype == pl.List else strings).drop_nulls()
    return values.n_unique() < min(len(values), _MOST_FACET_VALUES + 1)


def describe_columns(
    table: pl.DataFrame, prose: Collection[str], keys: Collection[str], counts: Collection[str]
) -> Iterator[tuple[Field, list[pl.Series]]]:
    """Give each column's field, and what to index for it. Words are still to be folded."""
    for position, name in enumerate(table.columns):
        prefix = f"c{position}"
        column = table.to_series(position).alias(prefix)
        if name in counts:
            field = Field(name, "count", prefix, True)
        elif column.dtype in (pl.Datetime, pl.Date):
            field = Field(name, "time", prefix, False)
            column = column.cast(pl.Datetime("us")).to_physical()
        else:
            strings = _as_strings(column)
            if name in prose:
                field = Field(name, "prose", prefix, False)
            elif _is_numeric(column, strings):
                field = Field(name, "number", prefix, _has_few_values(strings))
            elif name in keys:
                field = Field(name, "key", prefix, False)
            else:
                field = Field(name, "label", prefix, _has_few_values(strings))
            column = strings
        parts = [column.alias(part) for part in (field.words, field.value) if part]
        if field.number:
            numbers = _as_floats(column) if field.kind == "number" else column
            parts.append(numbers.alias(field.number))
        yield field, parts
