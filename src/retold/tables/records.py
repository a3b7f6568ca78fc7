"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_NESTING
from retold.tables.content import as_utf8
from retold.tables.fences import without_fence
from retold.tables.header import VERBATIM, Layout
from retold.tables.mixed import WIDE_DIGITS, with_mixed_as_strings

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_BY_COLUMN = re.compile(rb'\s*\{\s*"[^"]*":\s*\{\s*"\d+":')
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


def _transpose(table: Any) -> list[object]:
    """The rows of {"text": {"0": ..., "1": ...}}, which is what pandas writes by default."""
    rows: dict[str, dict[str, object]] = {}
    for name, cells in table.items():
        if not isinstance(cells, dict):
            return [table]
        for row, cell in cells.items():
            rows.setdefault(row, {})[name] = cell
    return list(rows.values())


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


def _with_text(values: Iterable[object]) -> list[tuple[object, str]]:
    return [(value, json.dumps(value, ensure_ascii=False)) for value in values]


def _parse(content: bytes, layout: Layout) -> pl.DataFrame:
    by_column = _BY_COLUMN.match(content)
    if not by_column and (start := _START.match(content)):
        if start[1] == b"[":
            _survey(content)  # An array becomes lines: Polars' own reader would turn false into 0.
        else:
            with suppress(pl.exceptions.PolarsError):
                frame = read_regular(content)
                if not layout.verbatim:
                    return frame
                lines = pl.read_lines(content, name=VERBATIM)
                return frame.hstack(lines.filter(pl.first().str.contains(r"\S")))
    text = without_fence(as_utf8(content)).decode()
    values = list(_values(text))
    if len(values) == 1 and isinstance(array := values[0][0], list):
        values = list(_values(values[0][1], 1)) if layout.verbatim else [(v, "") for v in array]
    elif len(values) == 1 and by_column:
        values = _with_text(_transpose(values[0][0]))
    return _from_values(values, layout)


def read_json(content: bytes, layout: Layout) -> pl.DataFrame:
    """One record on each line, an array of them, or an object that holds such an array."""
    frame = _parse(content, layout)
    if frame.height != 1:
        return frame
    arrays = frame.select(pl.selectors.list(pl.selectors.struct()))
    tables = [("", frame), *((array.name, array.explode().struct.unnest()) for array in arrays)]
    name, table = max(tables, key=lambda named: layout.known(named[1].columns))
    if table is frame or not layout.verbatim:
        return table
    rows: Any = as_record(next(_values(frame[VERBATIM][0]))[0])[name]
    return _from_values(_with_text(rows), layout)
