"""A command's result: to a file, a terminal or a pipe."""

import re
import sys
from datetime import datetime
from pathlib import Path

import polars as pl
from rich.console import RenderableType

from retold.cli.fitted import FittedTable
from retold.cli.terminal import LATER_CODES, console, printable
from retold.runtime.progress import note
from retold.tables.values import count_rows
from retold.tables.write import write_table

TERMINAL_ROWS = 40
_CELL_LENGTH = 200
_PIPE_ROWS = 100_000
_LATER_CODES = re.compile(f"[{LATER_CODES}]")


def shows_text(output: str | Path | None) -> bool:
    """Whether a person will read the result, and so wants texts beside their ids."""
    return sys.stdout.isatty() if output is None else Path(output).suffix.lower() == ".xlsx"


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.4g}" if 0 < abs(value) < 0.01 else f"{value:.4f}"
        case datetime():
            return value.isoformat(" ", "seconds")[:19].removesuffix(":00").removesuffix(" 00:00")
        case list():
            value = ", ".join(map(_cell, value))
    text = printable(str(value))
    return text if len(text) <= _CELL_LENGTH else text[: _CELL_LENGTH - 1] + "…"


def as_table(frame: pl.DataFrame, title: str | None = None) -> RenderableType:
    names = list(map(printable, frame.columns))
    rows = [list(map(_cell, row)) for row in frame.iter_rows()]
    numeric = [dtype.is_numeric() for dtype in frame.dtypes]
    return FittedTable(names, numeric, rows, title and printable(title))


def print_table(frame: pl.DataFrame, title: str | None = None, *, stderr: bool = False) -> None:
    """Print every row of a small frame, for a person to read."""
    console(stderr=stderr).print(as_table(frame, title))


def _as_lines(rows: pl.DataFrame) -> bytes:
    """A pipe often ends at a terminal, and JSON by itself escapes only the codes below 32."""
    lines = rows.write_ndjson()
    if not lines.isascii():
        lines = _LATER_CODES.sub(lambda code: f"\\u{ord(code[0]):04x}", lines)
    return lines.encode()


def note_written(rows: int, output: str | Path) -> None:
    note(f"Wrote {count_rows(rows)} to {output}.")


def print_top(top: pl.DataFrame, rows: int) -> None:
    """Print the first rows of a result that has so many."""
    print_table(top)
    if rows > top.height:
        note(f"The first {top.height} of {rows:,} rows. Save them all with -o.")


def emit(frame: pl.DataFrame, output: str | Path | None) -> None:
    if output is not None:
        write_table(frame, output)
        note_written(frame.height, output)
    elif sys.stdout.isatty():
        print_top(frame.head(TERMINAL_ROWS), frame.height)
    else:
        # Through Python's own stream, so that a closed pipe raises BrokenPipeError.
        for rows in frame.iter_slices(_PIPE_ROWS):
            sys.stdout.buffer.write(_as_lines(rows))
        sys.stdout.buffer.flush()
