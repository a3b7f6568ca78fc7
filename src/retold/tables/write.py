"""Results back to files."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.staging import staged
from retold.tables.content import COMPRESSIONS, split_suffix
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


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".parquet": lambda frame, file: frame.write_parquet(file),
    ".csv": lambda frame, file: flat_cells(frame).write_csv(file),
    ".tsv": lambda frame, file: flat_cells(frame).write_csv(file, separator="\t"),
    ".jsonl": lambda frame, file: frame.write_ndjson(file),
    ".xlsx": lambda frame, file: file.write(as_workbook(flat_cells(frame))),
    ".json": lambda frame, file: file.write(frame.write_json().encode()),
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


def check_place(path: str | os.PathLike[str] | None, inputs: Iterable[object] = ()) -> None:
    """Refuse a path where a file of any format cannot or must not be written."""
    if path is None:
        return
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'result.csv'}.")
    for data in inputs:
        if isinstance(data, str | os.PathLike) and _is_same_file(path, Path(data)):
            raise InputError(f"{path} is already an input or output. Choose another name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name.")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(
            f"Cannot write in the folder {path.parent} ({error.strerror}). Choose one that "
            "exists and is writable."
        ) from None


def _is_same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def _write(frame: pl.DataFrame, path: Path) -> None:
    suffix, compression = split_suffix(path)
    target = path.resolve()  # A link keeps pointing at the result.
    try:
        if suffix not in (".parquet", ".arrow"):
            frame = _without_bytes(frame)
        with staged(target) as draft:
            with COMPRESSIONS.get(compression, open)(draft, "wb") as file:
                _WRITERS[suffix](frame, file)
            if target.exists():
                shutil.copymode(target, draft)
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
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
