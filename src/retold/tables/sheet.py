"""A frame as an Excel worksheet, in which text stays text."""

from datetime import date
from io import BytesIO

import polars as pl

from retold.runtime.errors import InputError

MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CELL = 32_767
# Excel keeps 15 digits of a number, and its calendar is right only from March 1900.
_MAX_INTEGER = 10**15 - 1
_FIRST_DATE = date(1900, 3, 1)
_WIDTHS = (10, 80)


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"A worksheet holds {MAX_ROWS:,} rows, and the result has {rows:,}. "
            "Use .parquet or .csv."
        )


def _fit(column: pl.Series) -> pl.Series:
    """The column as it is if Excel can hold its values exactly, or else as text."""
    dtype = column.dtype
    if dtype.is_float():
        return column.cast(pl.Float64).set(~column.is_finite(), None)
    if dtype == pl.Boolean or (
        dtype.is_integer() and (column.cast(pl.Float64).abs() <= _MAX_INTEGER).all()
    ):
        return column
    if dtype in (pl.Datetime, pl.Date) and (column.dt.date() >= _FIRST_DATE).all():
        return (
            column.dt.epoch("us")
            .cast(pl.Datetime("us"))
            .cast(pl.Date if dtype == pl.Date else pl.Datetime("us"))
        )
    text = column.cast(pl.String)
    pairs = text.str.count_matches("[\U00010000-\U0010ffff]")  # Excel counts an emoji twice.
    if (text.str.len_chars() + pairs > _MAX_CELL).any():
        raise InputError(
            f"A worksheet cell holds {_MAX_CELL:,} characters, and {column.name!r} has more. "
            "Use .parquet or .csv."
        )
    return text


def as_workbook(frame: pl.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    check_rows(frame.height)
    if frame.width > _MAX_COLUMNS:
        raise InputError(f"A worksheet holds {_MAX_COLUMNS:,} columns. Use .parquet or .csv.")
    frame = pl.DataFrame([_fit(column) for column in frame])
    file = BytesIO()
    with Workbook(file, {"in_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        for position, column in enumerate(frame):
            # Only the typed writers are used: the general one would take "=1+1" for a formula.
            match column.dtype:
                case pl.String():
                    write, number_format = sheet.write_string, "@"
                case pl.Boolean():
                    write, number_format = sheet.write_boolean, "General"
                case pl.Date():
                    write, number_format = sheet.write_datetime, "yyyy-mm-dd"
                case pl.Datetime():
                    write, number_format = sheet.write_datetime, "yyyy-mm-dd hh:mm:ss"
                case _:
                    write = sheet.write_number
                    number_format = "0" if column.dtype.is_integer() else "General"
            style = book.add_format({"num_format": number_format})
            longest = max(len(str(value)) for value in [column.name, *column.head(100)])
            sheet.set_column(position, position, min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1]))
            sheet.write_string(0, position, column.name, bold)
            for row, value in enumerate(column, 1):
                if value is not None:
                    write(row, position, value, style)
        sheet.freeze_panes(1, 0)
    return file.getvalue()
