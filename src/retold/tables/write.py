"""Results back to files."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

import polars as pl

from retold.runtime.errors import InputError, cause_of
from retold.runtime.staging import staged
from retold.tables.content import COMPRESSIONS, split_suffix
from retold.tables.destination import check_place
from retold.tables.header import VERBATIM
from retold.tables.sheet import as_workbook, check_rows


def flat_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists and records as JSON text, for the formats whose cells hold one value."""

    def as_json(name: str) -> pl.Expr:
        text = pl.struct(v=pl.nth(frame.get_column_index(name))).struct.json_encode()
        return (
            text.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None).alias(name)
        )

    return frame.with_columns(as_json(c.name) for c in frame if c.dtype.is_nested())


def _without_bytes(frame: pl.DataFrame) -> pl.DataFrame:
    """Older Parquet files keep their text as bytes. Other bytes have no place in a text format."""
    columns = []
    for column in frame:
        with suppress(pl.exceptions.PolarsError):
            column = column.cast(pl.String) if column.dtype == pl.Binary else column
        if re.search(r"\bBinary\b(?!['\"])", repr(column.dtype)):
            raise InputError(f"Column {column.name!r} holds raw bytes. Use .parquet or .arrow.")
        columns.append(column)
    return pl.DataFrame(columns)


def _write_lines(frame: pl.DataFrame, file: IO[bytes]) -> None:
    if frame.width != 1 or frame.to_series().cast(pl.String).str.contains("[\r\n]").any():
        raise InputError("A .txt file holds one column, without line breaks. Use .csv or .jsonl.")
    frame.write_csv(file, include_header=False, quote_style="never")


def _write_records(frame: pl.DataFrame, file: IO[bytes]) -> None:
    if frame.columns == [VERBATIM]:
        _write_lines(frame, file)
    else:
        frame.write_ndjson(file)


def _write_array(frame: pl.DataFrame, file: IO[bytes]) -> None:
    is_verbatim = frame.columns == [VERBATIM]
    text = f"[{',\n'.join(frame[VERBATIM])}]\n" if is_verbatim else frame.write_json()
    file.write(text.encode())


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".parquet": lambda frame, file: frame.write_parquet(file),
    ".csv": lambda frame, file: flat_cells(frame).write_csv(file),
    ".tsv": lambda frame, file: flat_cells(frame).write_csv(file, separator="\t"),
    ".jsonl": _write_records,
    ".xlsx": lambda frame, file: file.write(as_workbook(flat_cells(frame))),
    ".json": _write_array,
    ".arrow": lambda frame, file: frame.write_ipc(file),
    ".txt": lambda frame, file: _write_lines(flat_cells(frame), file),
}


def check_output(
    path: str | os.PathLike[str] | None, inputs: Iterable[object] = (), *, rows: int = 0
) -> None:
    """Refuse now what write_table would refuse after the work. Give rows if they are known."""
    if path is None:
        return
    check_place(path, inputs)
    if (suffix := split_suffix(Path(path))[0]) not in _WRITERS:
        raise InputError(f"{path} names no format. End it in one of: {', '.join(_WRITERS)}.")
    if suffix == ".xlsx":
        check_rows(rows)


def _write(frame: pl.DataFrame, path: Path) -> None:
    suffix, compression = split_suffix(path)
    try:
        if suffix not in (".parquet", ".arrow"):
            frame = _without_bytes(frame)
        with staged(path) as draft, COMPRESSIONS.get(compression, open)(draft, "wb") as file:
            _WRITERS[suffix](frame, file)
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = cause_of(error)
        raise InputError(f"Cannot write {path} ({cause}). Try another disk or format.") from None


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the file whole or not at all. What its format cannot hold is saved as Parquet."""
    path = Path(path)
    check_output(path)
    try:
        _write(frame, path)
    except InputError as refusal:
        names = (Path(f"{path}{f'.{number}' if number else ''}.parquet") for number in count())
        rescue = next(name for name in names if not name.exists())
        try:
            _write(frame, rescue)
        except InputError:
            raise refusal from None
        raise InputError(f"{refusal} The result is saved as {rescue}.") from None
