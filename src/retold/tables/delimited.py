"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, islice, starmap
from typing import NamedTuple

import polars as pl

from retold.runtime.errors import InputError
from retold.tables.header import (
    SAMPLE_ROWS,
    TOP_ROWS,
    Header,
    Layout,
    Row,
    filled,
    find_header,
    first_row,
    name_columns,
    note_skipped,
)
from retold.tables.values import as_text

_SEPARATORS = ",\t;|"
# A table of one column has no separator, so the commas in its rows are text.
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(rb'"?sep=([,\t;| ])"?[\r\n]+')
# One name on the first line, and no gap below it as a title would have.
_LIST_START = re.compile(rb"\s*[^,\t;|\r\n]+\r?\n[^\r\n]")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_ESCAPED = r'"(?:[^"\\]++|\\[\s\S])*+"'
_ESCAPE = re.compile(rb'\\(["\\])')
_SAMPLE_BYTES = 2**17
_BATCH_ROWS = 50_000

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    padded: bool = False


def _rows(content: bytes, dialect: _Dialect, *, strict: bool = False) -> Iterator[list[str]]:
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=strict,
    )
    line = 1
    try:
        for row in reader:
            yield row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"The row on line {line:,} opens a quotation mark that does not close at the end of "
            'its cell. Put the whole cell in quotes, and write each mark inside it as "".'
        ) from None


def _sample(content: bytes) -> bytes:
    return content[:_SAMPLE_BYTES].decode(errors="ignore").encode()


def _top_rows(content: bytes, dialect: _Dialect, count: int = TOP_ROWS) -> list[list[str]]:
    return list(islice(_rows(content, dialect), count))


def has_header(content: bytes, layout: Layout) -> bool:
    """Whether text that may be a plain list starts with the names of several columns."""
    for separator in _SEPARATORS:
        for row in _top_rows(_sample(content), _Dialect(separator), 1):
            if len(row) > 1 and layout.known(row) >= (1 if separator == "\t" else 2):
                return True
    return False


def _single_spaces(content: bytes) -> bytes:
    """Undo the tabs and runs of spaces that line up the columns of an edge list."""
    if any(mark in content for mark in (b"\t", b"  ", b"\n ")) or content.startswith(b" "):
        return re.sub(rb"(?m)^ ", b"", re.sub(rb"[ \t]+", b" ", content))
    return content


def _choose_separator(content: bytes, layout: Layout, usual: str) -> str:
    """The one that reveals the most expected names, or else splits the rows most evenly."""
    top = _sample(content)
    is_list = _LIST_START.match(top) is not None

    def merit(separator: str) -> tuple[int, float, bool]:
        sample = _single_spaces(top) if separator == " " else top
        rows = _top_rows(sample, _Dialect(separator, padded=True))
        widths = Counter(len(row) for row in rows if filled(row))
        if not widths:
            return 0, 0, False
        header = rows[first_row(rows, layout)]
        known = layout.known(header)
        if separator == _NO_SEPARATOR:
            return known, 1.5 if known or is_list else 0.5, False
        width, count = widths.most_common(1)[0]
        return known, count / widths.total() if width > 1 else 0, separator == usual

    return max(_SEPARATORS + (" " if layout.edges else _NO_SEPARATOR), key=merit)


def _whole_cell(pattern: str, separator: str) -> str:
    return rf"(?<![^{separator}\r\n]){pattern}(?![^{separator}\r\n])"


def _is_regular(content: bytes, separator: str) -> bool:
    """Whether quotes stand only around whole cells, and no line ends in a lone CR."""
    if b'"' not in content and b"\r" not in content:
        return True
    # To look for one byte is several times quicker than to look for two.
    plain = r'[^"\r]++|\r\n' if re.search(rb"\r(?!\n)", content) else '[^"]++'
    pattern = rf"(?:{plain}|{_whole_cell(_QUOTED, separator)})*+"
    return re.fullmatch(pattern.encode(), content) is not None


def _trim_quoted(content: bytes, separator: str) -> bytes:
    """Remove stray spaces around quoted cells."""
    return re.sub(_whole_cell(f" *+({_QUOTED}) *+", separator).encode(), rb"\1", content)


def _doubled_quotes(content: bytes, separator: str) -> bytes:
    """Spark and MySQL put a backslash before a quotation mark inside a cell."""

    def double(cell: re.Match[bytes]) -> bytes:
        return _ESCAPE.sub(lambda found: b'""' if found[1] == b'"' else b"\\", cell[0])

    return re.sub(_whole_cell(_ESCAPED, separator).encode(), double, content)


def _read_regular(content: bytes, separator: str, header: Header, width: int) -> pl.DataFrame:
    # A line of our own sets the width, and keeps Polars from taking text for compressed data.
    names = separator.join(map(str, range(width))).encode()
    cells = pl.read_csv(names + b"\n" + content, separator=separator, infer_schema=False)
    return cells.slice(header.first_data_row)


def _read_irregular(content: bytes, dialect: _Dialect, header: Header, width: int) -> pl.DataFrame:
    def fit(number: int, row: Row) -> Row:
        if filled(row[width:]):
            raise InputError(
                f"Data row {number:,} has {len(row)} cells, but the table has {width}. "
                f"Put quotes around each cell that holds a {dialect.separator!r}."
            )
        return [*row[:width], *[""] * (width - len(row))]

    rows = islice(_rows(content, dialect, strict=True), header.first_data_row, None)
    schema = {str(position): pl.String for position in range(width)}
    frames = [pl.DataFrame(schema=schema)]
    for batch in batched(starmap(fit, enumerate(rows, 1)), _BATCH_ROWS, strict=False):
        frames.append(pl.DataFrame(batch, schema, orient="row"))
    return pl.concat(frames, rechunk=True)


def read_delimited(content: bytes, layout: Layout, usual: str = ",") -> pl.DataFrame:
    """Every cell as a string, so that 007 stays 007 and NA stays a name."""
    if hint := _EXCEL_HINT.match(content):
        content, separator = content[hint.end() :], hint[1].decode()
    else:
        separator = _choose_separator(content, layout, usual)
    if separator == " ":
        content = _single_spaces(content)
    regular = _is_regular(content, separator)
    if not regular and b'\\"' in content:
        doubled = _doubled_quotes(content, separator)
        if regular := _is_regular(doubled, separator):
            content = doubled
    # Most programs write TSV without quoting, so there a stray quotation mark is text.
    quoted = separator != "\t" or regular or _is_regular(content.replace(b"\r", b"\n"), separator)
    dialect = _Dialect(separator, quoted)
    top = _top_rows(content, dialect, SAMPLE_ROWS if layout.edges else TOP_ROWS)
    if not any(map(filled, top)):
        return pl.DataFrame()
    header = find_header(top, layout)
    note_skipped(top, header)
    width = len(header.cells) if header.present else max(map(len, top[header.row :]))
    # A header written as "a, b" shows that the space belongs to the separator.
    padded = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    cells = None
    if regular and not padded:  # Polars is many times faster, but misreads irregular files.
        with suppress(pl.exceptions.PolarsError):
            cells = _read_regular(content, separator, header, width)
    if cells is None:
        if quoted and separator != " ":
            content = _trim_quoted(content, separator)
        cells = _read_irregular(content, dialect._replace(padded=padded), header, width)
    return name_columns(pl.DataFrame([as_text(column) for column in cells]), header)
