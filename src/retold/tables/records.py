"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_NESTING
from retold.tables.columns import flatten
from retold.tables.content import as_utf8
from retold.tables.header import VERBATIM, Layout
from retold.tables.markdown import without_fence
from retold.tables.mixed import WIDE_DIGITS, with_mixed_as_strings
from retold.tables.shapes import pages_of_rows, rows_within
from retold.tables.texts import chat_columns

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_SECOND_LINE = re.compile(rb"\n\s*+\S")
_WIDE_NUMBER = re.compile(rb"[:,\[]\s*-?\d{%d,}\s*[,\]}]" % WIDE_DIGITS)
_STRING_OR_BREAK = re.compile(r'("(?:[^"\\]|\\.)*+")|\s*[\r\n]\s*')
_START = re.compile(rb"\s*([\[{])")


def as_record(value: object) -> dict[str, object]:
    """An object is a row as it is, a list is a row without names, and the rest is a text."""
    match value:
        case dict():
            return value
        case list() | tuple():
            return {f"column_{position}": cell for position, cell in enumerate(value, 1)}
    return {"text": value}


def _values(text: str, at: int = 0) -> Iterator[tuple[object, str]]:
    """Each value and its text, to the end of the file or of the array that `at` is in.

    This is Python's reader, which takes the NaN that Python writes, and can name a bad line.
    """
    decoder = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
    end = "]" if at else ""
    while (gap := _BETWEEN_VALUES.match(text, at)) and text[gap.end() : gap.end() + 1] != end:
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno:,} is not valid JSON, at character {error.colno:,} "
                f"({error.msg}). Mend or remove it."
            ) from None
        yield value, text[gap.end() : at]


def _survey(content: bytes) -> bytes:
    from retold.tables.survey import survey_json

    too_deep, examples = survey_json(content)
    if too_deep:
        raise InputError(f"It is nested over {MAX_NESTING} levels deep. Flatten it first.")
    return examples


def read_regular(content: bytes) -> pl.DataFrame:
    """One record on each line."""
    examples = _survey(content)
    with suppress(pl.exceptions.PolarsError):
        frame = _read_like(content, examples)
        if "Float64" not in repr(frame.schema) or not _WIDE_NUMBER.search(examples):
            return frame
    settled = with_mixed_as_strings(examples)
    with suppress(pl.exceptions.PolarsError):
        return _read_like(content, settled or examples)
    # An integer may outgrow the type of its example, so all lines have their say.
    if settled and (settled := with_mixed_as_strings(content)):
        return _read_like(content, settled)
    return pl.read_ndjson(content, infer_schema_length=None)


def _read_like(content: bytes, examples: bytes) -> pl.DataFrame:
    return pl.read_ndjson(content, schema=pl.read_ndjson(examples, infer_schema_length=None).schema)


def _on_one_line(written: str) -> str:
    """Line breaks between values go, and those inside strings are escaped."""
    if "\n" not in written and "\r" not in written:
        return written
    return _STRING_OR_BREAK.sub(
        lambda found: (found[1] or "").replace("\n", "\\n").replace("\r", "\\r"), written
    )


def _from_values(values: list[tuple[object, str]], layout: Layout) -> pl.DataFrame:
    lines = "\n".join(json.dumps(as_record(value)) for value, _ in values)
    frame = read_regular(lines.encode()) if lines else pl.DataFrame()
    if not layout.verbatim or not frame.width:
        return frame
    return frame.with_columns(pl.Series(VERBATIM, [_on_one_line(text) for _, text in values]))


def _with_text(values: Iterable[object], layout: Layout) -> list[tuple[object, str]]:
    return [(row, json.dumps(row, ensure_ascii=False) if layout.verbatim else "") for row in values]


def _read_quickly(content: bytes, layout: Layout) -> pl.DataFrame | None:
    """None unless it is plain records, on lines or in an array, as most large files are."""
    from retold.tables.survey import array_as_lines

    if (start := _START.match(content)) is None:
        return None
    if start[1] == b"{" and _SECOND_LINE.search(content, start.end()):
        lines: bytes | None = content
    else:
        _survey(content)  # For its limit on nesting.
        lines = None if layout.verbatim else array_as_lines(content)
    if lines is None or lines.isspace():
        return None
    with suppress(pl.exceptions.PolarsError):
        frame = read_regular(lines)
        if not layout.verbatim:
            return frame
        written = pl.read_lines(lines, name=VERBATIM)
        return frame.hstack(written.filter(pl.first().str.contains(r"\S")))
    return None


def _are_replies(frame: pl.DataFrame, layout: Layout) -> bool:
    """Whether each record may be a page of rows, with no expected column of its own."""
    cells = flatten(frame)
    if not layout.edges and chat_columns(cells):
        return False
    arrays = pl.selectors.list(pl.selectors.struct())
    return bool(cells.select(arrays).width) and not layout.known(cells.select(~arrays).columns)


def _read_values(text: str, layout: Layout) -> list[tuple[object, str]]:
    values = list(_values(text))
    if len(values) != 1:
        return values
    [(value, written)] = values
    if (rows := rows_within(value, layout)) is not None:
        return _with_text(rows, layout)
    if isinstance(value, list):
        return list(_values(written, 1)) if layout.verbatim else _with_text(value, layout)
    return values


def read_json(content: bytes, layout: Layout) -> pl.DataFrame:
    """One record on each line, an array of them, or a value that holds a table."""
    frame = _read_quickly(content, layout)
    if frame is not None and not _are_replies(frame, layout):
        return frame
    values = _read_values(without_fence(as_utf8(content)).decode(), layout)
    rows = pages_of_rows([value for value, _ in values], layout)
    return _from_values(_with_text(rows, layout) if rows else values, layout)
