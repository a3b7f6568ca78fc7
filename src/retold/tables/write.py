"""Results back to files."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.staging import staged
from retold.tables.content import COMPRESSIONS, STANDARD_INPUT, split_suffix
from retold.tables.folders import STUDY_MANIFEST, is_study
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


def check_place(path: str | os.PathLike[str] | None, inputs: Iterable[object] = ()) -> None:
    """Refuse a path where a file of any format cannot or must not be written."""
    if path is None:
        return
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'result.csv'}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Name a file.")
    if _is_part_of_study(path.resolve()):
        raise InputError(f"{path} would be part of a study. Choose another name.")
    for data in inputs:
        if isinstance(data, str | os.PathLike):
            _spare_input(path, Path(data))
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.resolve().parent) as trial:
            Path(trial, path.name).touch()
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). Choose a place in a folder that exists and "
            "is writable."
        ) from None


def _is_part_of_study(file: Path) -> bool:
    """Other tools read a table as every Parquet file in its folder, so a new one would harm too."""
    if file.suffix != ".parquet":
        return file.name == STUDY_MANIFEST and is_study(file.parent)
    in_table = any(file.parent.glob("*-" + "[0-9a-f]" * 8 + ".parquet"))
    return in_table and any(map(is_study, file.parents[1:3]))


def _is_same_file(path: Path, data: Path) -> bool:
    if data == STANDARD_INPUT:
        with suppress(OSError):  # The shell may have opened it, as in `- < posts.csv`.
            return os.path.samestat(path.stat(), os.fstat(0))
    if path.exists() and data.exists():
        return path.samefile(data)
    return path.resolve() == data.resolve()


def _spare_input(path: Path, data: Path) -> None:
    if _is_same_file(path, data):
        raise InputError(f"{path} is already an input or output. Choose another name.")
    places = path.resolve(), path.parent.resolve() / path.name
    if data.is_dir():
        among = not is_study(data) and any(p.is_relative_to(data.resolve()) for p in places)
    else:
        among = not data.exists() and any(p.full_match(data.resolve()) for p in places)
    if among:
        raise InputError(f"{path} would be among the inputs in {data}. Choose another folder.")


def _write(frame: pl.DataFrame, path: Path) -> None:
    suffix, compression = split_suffix(path)
    try:
        if suffix not in (".parquet", ".arrow"):
            frame = _without_bytes(frame)
        with staged(path) as draft, COMPRESSIONS.get(compression, open)(draft, "wb") as file:
            _WRITERS[suffix](frame, file)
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
