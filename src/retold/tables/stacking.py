"""Several tables as one."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.columns import find_column, flatten, list_columns, plain_name
from retold.tables.folders import some_files
from retold.tables.header import VERBATIM, Layout
from retold.tables.mixed import WIDE_DIGITS
from retold.tables.values import as_text
from retold.tables.write import flat_cells

type Tables = Mapping[str, pl.DataFrame]


def _is_wide(column: pl.Series) -> bool:
    return (
        column.dtype.is_integer()
        and (column.cast(pl.Float64).abs() >= 10 ** (WIDE_DIGITS - 1)).any()
    )


def _fit_together(columns: list[pl.DataFrame]) -> bool:
    if any(column.dtypes[0].is_float() for column in columns) and any(
        _is_wide(column.to_series()) for column in columns
    ):
        return False
    nested = {column.dtypes[0].is_nested() for column in columns if column.dtypes[0] != pl.Null}
    try:
        pl.concat([column.clear() for column in columns], how="vertical_relaxed")
    except pl.exceptions.PolarsError:
        return False
    return len(nested) < 2


def clashing_columns(tables: Sequence[pl.DataFrame]) -> list[str]:
    names = dict.fromkeys(name for table in tables for name in table.columns)
    return [n for n in names if not _fit_together([t[n].to_frame() for t in tables if n in t])]


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under another. A column whose kind of value differs between them becomes text."""
    for name in clashing_columns(tables):
        note(f"Column {name!r} holds different kinds of value, and is kept as text.")
        tables = [
            table.with_columns(as_text(flat_cells(table[name].to_frame()).to_series()))
            if name in table
            else table
            for table in tables
        ]
    return pl.concat(tables, how="diagonal_relaxed")


def _spelled_alike(tables: Tables) -> Tables:
    first: dict[str, str] = {}

    def respell(table: pl.DataFrame) -> pl.DataFrame:
        for name in table.columns:
            if (usual := first.setdefault(plain_name(name), name)) not in table:
                table = table.rename({name: usual})
        return table

    return {file: respell(table) for file, table in tables.items()}


def _named_alike(tables: Tables, names: Sequence[str]) -> Tables:
    """One export says "text" where another says "body"."""
    found = {file: find_column(table, names) for file, table in tables.items()}
    if len(used := set(filter(None, found.values()))) < 2:
        return tables
    best = str(find_column(pl.DataFrame(schema=sorted(used)), names))
    note(f"The files' columns {', '.join(map(repr, sorted(used)))} were read as one, {best!r}.")
    return {
        file: table.rename({name: best}) if (name := found[file]) else table
        for file, table in tables.items()
    }


def _with_texts(tables: Tables, names: Sequence[str]) -> Tables:
    """A table without the others' text column is about them, and not one of them."""
    kept = {file: table for file, table in tables.items() if find_column(flatten(table), names)}
    if kept and (others := [file for file in tables if file not in kept]):
        warn(f"Left out {some_files(others)} without the text column that the others have.")
    return kept or tables


def _with_partition(file: str, table: pl.DataFrame) -> pl.DataFrame:
    """Spark and DuckDB move a column into the names of folders, as in lang=en/part-0.parquet."""
    pairs = (part.split("=", 1) for part in PurePosixPath(file).parent.parts if "=" in part)
    return table.with_columns(pl.lit(unquote(v)).alias(k) for k, v in pairs if k not in table)


def _require_same_columns(tables: Tables) -> None:
    (first, model), *others = tables.items()
    for file, table in others:
        if set(table.columns) != set(model.columns):
            raise InputError(
                f"{file} has the columns {list_columns(table)}, and {first} has "
                f"{list_columns(model)}. Make them alike, or choose files with a pattern."
            )


def stack_files(tables: Tables, layout: Layout) -> pl.DataFrame:
    """The tables of a folder, by the names of their files."""
    tables = _spelled_alike({file: table for file, table in tables.items() if table.height})
    if not tables:
        return pl.DataFrame()
    if layout.edges:
        _require_same_columns(tables)
    for names in layout.synonyms:
        tables = _named_alike(tables, names)
    if layout.synonyms:
        tables = _with_texts(tables, layout.synonyms[0])
    table = stack([_with_partition(*named) for named in tables.items()])
    return table.drop(VERBATIM) if VERBATIM in table and table[VERBATIM].has_nulls() else table
