"""Spreadsheet workbooks, in."""

import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_CELLS, check_unpacked_size
from retold.runtime.progress import note, warn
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
    if not content.startswith(b"PK"):  # The old format is not packed, and its sheets are small.
        return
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


def _load(
    book: fastexcel.ExcelReader, sheet: str, skip: int = 0, *, typed: bool = False
) -> fastexcel.ExcelSheet:
    return book.load_sheet(
        sheet,
        header_row=None,
        skip_rows=skip,
        schema_sample_rows=None,
        dtypes=None if typed else "string",
    )


def _top(cells: pl.DataFrame, count: int) -> list[Row]:
    return list(cells.head(count).fill_null("").rows())


def _filled_sheets(book: fastexcel.ExcelReader) -> dict[str, pl.DataFrame]:
    """Hidden ones come last."""
    loaded = (_load(book, name) for name in book.sheet_names)
    sheets = {s.name: s.to_polars() for s in sorted(loaded, key=lambda s: s.visible != "visible")}
    return {
        name: cells for name, cells in sheets.items() if any(map(filled, _top(cells, SAMPLE_ROWS)))
    }


def _choose(sheets: dict[str, pl.DataFrame], layout: Layout) -> str:
    known = {name: max(map(layout.known, _top(cells, TOP_ROWS))) for name, cells in sheets.items()}
    best = max(known, key=known.__getitem__)
    if rivals := [repr(name) for name in known if name != best and known[name] == known[best] > 0]:
        warn(
            f"Read only the sheet {best!r}, and not {', '.join(rivals[:5])}, with like columns. "
            "To read them all, save each as a file in one folder."
        )
    elif len(sheets) > 1:
        note(f"Read the sheet {best!r}, one of {len(sheets)}.")
    return best


def _read(content: bytes, layout: Layout) -> pl.DataFrame:
    _check_size(content)
    book = fastexcel.read_excel(content)
    if not (sheets := _filled_sheets(book)):
        return pl.DataFrame()
    name = _choose(sheets, layout)
    top = _top(sheets[name], SAMPLE_ROWS)
    header = find_header(top, layout)
    note_skipped(top, header)
    texts = sheets[name].slice(header.first_data_row)
    if texts.is_empty():
        return name_columns(texts, header)
    # Numbers and dates keep their type, unless that would lose a cell such as NA.
    typed = _load(book, name, header.first_data_row, typed=True).to_polars()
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
