"""Find a column by the name that the user gave, or by its usual names."""

import re
from collections.abc import Sequence

import polars as pl

from retold.runtime.errors import InputError


def plain_name(name: str) -> str:
    """A column name without its letter case, spaces and dashes."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def list_columns(frame: pl.DataFrame) -> str:
    names = [name[:40] for name in frame.columns[:30]]
    return ", ".join(names) + (", ..." if frame.width > len(names) else "")


def find_column(
    frame: pl.DataFrame, names: Sequence[str], given: str | None = None, option: str | None = None
) -> str | None:
    """The given column, which must exist, or else the first of the usual names that does."""
    for name in names if given is None else [given]:
        if name in frame.columns:
            return name
        for column in frame.columns:
            if plain_name(column) == plain_name(name):
                return column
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
