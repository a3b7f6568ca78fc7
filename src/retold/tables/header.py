"""Where a table starts, among the titles and notes that people put above it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.columns import plain_name
from retold.tables.values import as_numbers, count_rows

type Row = Sequence[str]

VERBATIM = "\x1fverbatim"
# A header stands within this many rows of the top. So many more show what the data looks like.
TOP_ROWS = 30
SAMPLE_ROWS = 1000
FIRST_ROW_NUMBERS = ("0", "1")
_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum):?\s*")
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Layout:
    """What the caller expects of a table."""

    names: Sequence[str] = ()
    # An edge list may have comments, spaces between its cells, and no header.
    edges: bool = False
    header: bool | None = None
    # Names that mean one column, best first, for a folder whose tables differ. Text comes first.
    synonyms: Sequence[Sequence[str]] = ()
    # Whether JSON brings each record as it was written, in the column VERBATIM.
    verbatim: bool = False

    @cached_property
    def _plain_names(self) -> set[str]:
        return set(map(plain_name, self.names))

    def known(self, row: Row) -> int:
        """How many of the expected names stand in this row."""
        return len(self._plain_names.intersection(plain_name(cell[:100]) for cell in row))


class Header(NamedTuple):
    row: int
    # The table's first row. If it is not a header, it is data.
    cells: Row
    present: bool

    @property
    def first_data_row(self) -> int:
        return self.row + self.present


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def first_row(rows: Sequence[Row], layout: Layout) -> int:
    """Rows are the top of the file, and at least one of them is not blank."""
    counts = [filled(row) for row in rows]
    usual = Counter(filter(None, reversed(counts))).most_common(1)[0][0]
    first_full = next(at for at, count in enumerate(counts) if count >= usual)

    def evidence(at: int) -> int:
        # Among the data, a cell may equal a column's name by chance.
        known = layout.known(rows[at])
        if at <= first_full or all(row[0].startswith("# ") for row in rows[:at] if filled(row)):
            return known
        if known > 1:
            return known if counts[at - 1] == 0 or not layout.known(rows[first_full]) else 0
        return known if counts[at - 1] == 0 and sum(counts[:at]) == 1 else 0

    best = max(range(min(len(rows), TOP_ROWS)), key=evidence)
    if evidence(best):
        return best
    return next(at for at, count in enumerate(counts) if count > usual / 2)


def _is_indexed(first: Row, rest: Sequence[Row]) -> bool:
    """pandas and R put row numbers in a first column, which has no name."""
    return bool(rest) and not first[0] and all(first[1:]) and rest[0][0] in FIRST_ROW_NUMBERS


def _names_its_columns(first: Row, rest: Sequence[Row], layout: Layout) -> bool:
    """Tell an edge list's header from its first edge."""
    rest = [row for row in rest if filled(row) > 1]
    if layout.known(first) > 1 or _is_indexed(first, rest):
        return True
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in first]
    nodes = {cell.strip() for row in rest for cell in row[:2]}
    is_node = [numeric[at] or cell.strip() in nodes for at, cell in enumerate(first[:2])]
    if is_node == [True, True] and not layout.known(first):
        return False  # Whatever its weight looks like.
    for at, cell in enumerate(first):
        below = [row[at] for row in rest if at < len(row) and row[at].strip()]
        if cell.strip() and not numeric[at] and below and all(map(_NUMBER.fullmatch, below)):
            return True
    if any(numeric) or not rest or any(is_node):
        return False
    present = layout.known(first) > 0
    taken, option = ("a header", "--no-header") if present else ("an edge", "--header")
    warn(f"The first row ({', '.join(first)[:80]}) was read as {taken}. If not, give {option}.")
    return present


def find_header(rows: Sequence[Row], layout: Layout) -> Header:
    at = first_row(rows, layout)
    present = layout.header
    if present is None and layout.edges:
        present = _names_its_columns(rows[at], rows[at + 1 :], layout)
    elif present is None:
        present = layout.known(rows[at]) > 0 or not any(map(_NUMBER.fullmatch, rows[at]))
    return Header(at, rows[at], present)


def note_skipped(rows: Sequence[Row], header: Header) -> None:
    if above := [" ".join(row).strip() for row in rows[: header.row] if filled(row)]:
        note(f"Skipped what stands above the table: {' / '.join(above)[:100]!r}.")


def name_columns(cells: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Give each column a name of its own, and drop the empty margins of a sheet."""
    names = [cell.strip() for cell in header.cells] if header.present else []
    names += [""] * (cells.width - len(names))
    columns: dict[str, pl.Series] = {}
    for position, (name, column) in enumerate(zip(names, cells, strict=False), 1):
        if name or column.count():
            name = name or f"column_{position}"
            while name in columns:
                name += f"_{position}"
            columns[name] = column
    frame = drop_blank_end(pl.DataFrame(columns))
    return _drop_total(_drop_headers(frame) if header.present else frame)


def _drop_headers(frame: pl.DataFrame) -> pl.DataFrame:
    """Files that were joined end to end repeat their header."""
    if frame.width < 2 or set(frame.dtypes) != {pl.String}:
        return frame
    cells = (pl.nth(at).str.strip_chars("\ufeff ") == name for at, name in enumerate(frame.columns))
    if not frame.to_series().str.ends_with(frame.columns[0]).any():
        return frame
    rest = frame.remove(pl.all_horizontal(cells))
    if repeats := frame.height - rest.height:
        note(f"Left out {count_rows(repeats)} in which the header comes again.")
    return rest


def _drop_total(frame: pl.DataFrame) -> pl.DataFrame:
    """A last row that says Total, and holds the sum of a column."""
    last = frame.row(-1) if frame.height > 2 else ()
    if not any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in last):
        return frame
    for column in frame.select(pl.selectors.string() | pl.selectors.numeric()):
        with suppress(InputError):
            numbers = as_numbers(column)
            if numbers[-1] and math.isclose(numbers[-1], numbers[:-1].sum(), rel_tol=1e-6):
                note("Left out the last row, which is a total.")
                return drop_blank_end(frame[:-1])
    return frame


def drop_blank_end(frame: pl.DataFrame) -> pl.DataFrame:
    """Blank rows after the last filled one hold no place for anything."""
    is_filled = pl.any_horizontal(pl.all().cast(pl.String).str.contains(r"\S"))
    if frame.is_empty() or frame.tail(1).select(is_filled).item():
        return frame
    last = frame.select(is_filled.arg_true().last()).item()
    return frame.head(0 if last is None else last + 1)
