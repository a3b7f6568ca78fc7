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


def shows_text(output: Path | None) -> bool:
    """Whether a person will read the result, and so wants texts beside their ids."""
    return sys.stdout.isatty() if output is None else output.suffix.lower() == ".xlsx"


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


def emit(frame: pl.DataFrame, output: Path | None) -> None:
    if output is not None:
        write_table(frame, output)
        note(f"Wrote {count_rows(frame.height)} to {output}.")
    elif sys.stdout.isatty():
        print_table(frame.head(TERMINAL_ROWS))
        if frame.height > TERMINAL_ROWS:
            note(f"The first {TERMINAL_ROWS} of {frame.height:,} rows. Save them all with -o.")
    else:
        # Through Python's own stream, so that a closed pipe raises BrokenPipeError.
        for rows in frame.iter_slices(_PIPE_ROWS):
            sys.stdout.buffer.write(_as_lines(rows))
        sys.stdout.buffer.flush()
