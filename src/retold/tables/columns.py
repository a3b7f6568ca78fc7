"""Find a column by the name that the user gave, or by its usual names."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from retold.runtime.errors import InputError


def plain_name(name: str) -> str:
    """A column name without its letter case, spaces and dashes."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def list_columns(frame: pl.DataFrame) -> str:
    names = [name[:40] for name in frame.columns[:30]]
    return ", ".join(names) + (", ..." if frame.width > len(names) else "")


def _leaves(column: pl.Series) -> Iterator[pl.Series]:
    if column.dtype != pl.Struct:
        yield column
        return
    for field in column.struct.fields:
        yield from _leaves(column.struct.field(field).alias(f"{column.name}.{field}"))


def flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Make each nested field a column of its own, with a name such as user.text."""
    return pl.DataFrame({leaf.name: leaf for column in frame for leaf in _leaves(column)})


def find_column(
    frame: pl.DataFrame, names: Sequence[str], given: str | None = None, option: str | None = None
) -> str | None:
    """The given column, which must exist, or else the first of the usual names that does.

    An empty name says that there is no such column, whatever the table holds.
    """
    if given == "":
        return None
    columns = {plain_name(column): column for column in reversed(frame.columns)}
    for name in names if given is None else [given]:
        if found := name if name in frame.schema else columns.get(plain_name(name)):
            return found
    if given is not None:
        raise InputError(
            f"There is no column {given!r}. Give {option or 'it'} one of: {list_columns(frame)}."
        )
    return None


def require_column(
    frame: pl.DataFrame, names: Sequence[str], given: str | None = None, option: str | None = None
) -> str:
    if (column := find_column(frame, names, given, option)) is None:
        way_out = f"Name one with {option}" if option else "Rename one"
        raise InputError(f"There is no {names[0]!r} column. {way_out} from: {list_columns(frame)}.")
    return column
