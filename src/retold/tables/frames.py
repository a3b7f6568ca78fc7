"""Python's own tables and lists as a Polars frame."""

import sys
from collections.abc import Iterable, Mapping
from datetime import date
from io import IOBase
from typing import Any

import numpy as np
import polars as pl

from retold.runtime.errors import InputError, cause_of
from retold.tables.mixed import kind_of, would_lose_digits
from retold.tables.records import as_record


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        value is None
        or (isinstance(value, float) and value != value)
        or (pandas is not None and (value is pandas.NA or value is pandas.NaT))
    )


def _mixes_times(values: list[Any]) -> bool:
    times = (value for value in values if isinstance(value, date))
    return len({(type(time), getattr(time, "tzinfo", None)) for time in times}) > 1


def _column(name: str, values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, values)
    if kinds == {int}:
        is_wide = max(abs(value or 0) for value in values) >= 2**63
        return pl.Series(name, values, pl.Int128 if is_wide else pl.Int64)
    if np.ndarray in kinds:  # As pandas reads the lists of a Parquet file.
        values = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    values = [None if _is_missing(value) else value for value in values]
    # Times go through text too, which lets dates, zones and their absence mix.
    clash = _mixes_times(values) or would_lose_digits(set(map(kind_of, values)))
    if clash or any(isinstance(value, str) for value in values):
        return pl.Series(name, [None if value is None else str(value) for value in values])
    return pl.Series(name, values, strict=False)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns: dict[str, pl.Series] = {}
    for label, values in frame.items():
        if values.dtype.name.startswith("period"):
            values = values.astype(str)
        # Only an object column can mix types, which Arrow refuses.
        column = _column("", values.tolist()) if values.dtype == object else pl.Series(values)
        columns.setdefault(str(label), column)
    return pl.DataFrame(columns)


def _from_rows(rows: list[Any]) -> pl.DataFrame:
    if not any(issubclass(kind, dict | list | tuple) for kind in set(map(type, rows))):
        return _column("text", rows).to_frame()
    records = list(map(as_record, rows))
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame([_column(str(name), [row.get(name) for row in records]) for name in names])


def _convert(data: Any) -> pl.DataFrame:
    pandas = sys.modules.get("pandas")
    match data:
        case pl.DataFrame():
            return data
        case pl.LazyFrame():
            return data.collect()
        case Mapping() if not any(isinstance(values, str) for values in data.values()):
            return pl.DataFrame([_column(str(name), list(values)) for name, values in data.items()])
        case np.ndarray() if data.ndim == 2 and data.dtype.kind in "iuf":
            return pl.DataFrame(
                data, [f"column_{at + 1}" for at in range(data.shape[1])], orient="row"
            )
        case np.ndarray():
            return _from_rows(data.tolist())
    if pandas is not None and isinstance(data, pandas.DataFrame):
        return _from_pandas(data)
    if pandas is not None and isinstance(data, pandas.Series):
        return _from_pandas(data.to_frame("text"))
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        column = pl.Series(data)
        return column.struct.unnest() if column.dtype == pl.Struct else column.to_frame("text")
    if isinstance(data, Iterable) and not isinstance(data, bytes | Mapping | IOBase):
        return _from_rows(list(data))
    raise TypeError(f"{type(data).__name__} is not a table")


def as_frame(data: object) -> pl.DataFrame:
    try:
        return _convert(data)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"Cannot read the data: {cause_of(error)}. Give a path, a list, or a table from "
            "Polars, pandas or Arrow."
        ) from error
