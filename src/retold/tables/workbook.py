"""Spreadsheet workbooks, in."""

import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_CELLS, check_unpacked_size
from retold.runtime.progress import note
from retold.tables.header import (
    SAMPLE_ROWS,
    TOP_ROWS,
    Layout,
    Row,
    filled,
    find_header,
    name_columns,
    note_skipped,
)
from retold.tables.values import whole_as_integers

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def _check_size(content: bytes) -> None:
    """The reader holds every cell up to the last that is used, and aborts if it cannot."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()), len(content))
        for member in archive.infolist():
            with archive.open(member) as file:
                last = _LAST_CELL.search(file.read(2048))
            if last is not None:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(last[1][::-1]))
                if width * int(last[2]) > MAX_CELLS:
                    raise InputError(
                        f"A sheet reaches to cell {last[1].decode()}{last[2].decode()}. "
                        "Delete the unused rows and columns, or save it as CSV."
                    )


def _cells(
    book: fastexcel.ExcelReader, sheet: str, skip: int = 0, *, typed: bool = False
) -> pl.DataFrame:
    return book.load_sheet(
        sheet,
        header_row=None,
        skip_rows=skip,
        schema_sample_rows=None,
        dtypes=None if typed else "string",
    ).to_polars()


def _top(cells: pl.DataFrame, count: int) -> list[Row]:
    return list(cells.head(count).fill_null("").rows())


def _read(content: bytes, layout: Layout) -> pl.DataFrame:
    _check_size(content)
    book = fastexcel.read_excel(content)
    sheets = {name: _cells(book, name) for name in book.sheet_names}
    sheets = {
        name: cells for name, cells in sheets.items() if any(map(filled, _top(cells, SAMPLE_ROWS)))
    }
    if not sheets:
        return pl.DataFrame()
    name = max(sheets, key=lambda name: max(map(layout.known, _top(sheets[name], TOP_ROWS))))
    if len(sheets) > 1:
        note(f"Read the sheet {name!r}, one of {len(sheets)}.")
    top = _top(sheets[name], SAMPLE_ROWS)
    header = find_header(top, layout)
    note_skipped(top, header)
    texts = sheets[name].slice(header.first_data_row)
    if texts.is_empty():
        return name_columns(texts, header)
    # Numbers and dates keep their type, unless that would lose a cell such as NA.
    typed = _cells(book, name, header.first_data_row, typed=True)
    columns = [
        whole_as_integers(values) if values.count() == text.count() > 0 else text
        for values, text in zip(typed, texts, strict=True)
    ]
    return name_columns(pl.DataFrame(columns), header)


def read_workbook(content: bytes, layout: Layout) -> pl.DataFrame:
    """The sheet that has most of the expected column names, or else the first."""
    try:
        return _read(content, layout)
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, fastexcel.FastExcelError:
        raise InputError(
            "It is not a whole workbook, or it has a password. Save it again as .xlsx."
        ) from None
