"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from retold.runtime.errors import InputError
from retold.tables.content import as_utf8
from retold.tables.header import Layout
from retold.tables.mixed import with_mixed_as_strings

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_BY_COLUMN = re.compile(rb'\s*\{\s*"[^"]*":\s*\{\s*"\d+":')
_START = re.compile(rb"\s*([\[{])")


def as_record(value: object) -> dict[str, object]:
    """An object is a row as it is, a list is a row without names, and the rest is a text."""
    match value:
        case dict():
            return value
        case list() | tuple():
            return {f"column_{position}": cell for position, cell in enumerate(value, 1)}
    return {"text": value}


def _values(text: str) -> Iterator[object]:
    """Python's reader, which takes the NaN that Python writes, and can name a bad line."""
    decoder = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
    at = 0
    while (gap := _BETWEEN_VALUES.match(text, at)) and gap.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno:,} is not valid JSON, at character {error.colno:,} "
                f"({error.msg}). Mend or remove it."
            ) from None
        yield value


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
    from retold.tables.survey import MAX_NESTING, survey_json

    too_deep, examples = survey_json(content)
    if too_deep:
        raise InputError(f"It is nested over {MAX_NESTING} levels deep. Flatten it first.")
    return examples


def read_regular(content: bytes) -> pl.DataFrame:
    """One record on each line."""
    examples = _survey(content)
    with suppress(pl.exceptions.PolarsError):
        return _read_like(content, examples)
    if settled := with_mixed_as_strings(examples):
        with suppress(pl.exceptions.PolarsError):
            return _read_like(content, settled)
    # An integer may outgrow the type of its example, so all lines have their say.
    if settled and (settled := with_mixed_as_strings(content)):
        return _read_like(content, settled)
    return pl.read_ndjson(content, infer_schema_length=None)


def _read_like(content: bytes, examples: bytes) -> pl.DataFrame:
    return pl.read_ndjson(content, schema=pl.read_ndjson(examples, infer_schema_length=None).schema)


def _parse(content: bytes) -> pl.DataFrame:
    by_column = _BY_COLUMN.match(content)
    if not by_column and (start := _START.match(content)):
        if start[1] == b"[":
            _survey(content)  # An array becomes lines: Polars' own reader would turn false into 0.
        else:
            with suppress(pl.exceptions.PolarsError):
                return read_regular(content)
    values = list(_values(as_utf8(content).decode()))
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and by_column:
        values = _transpose(values[0])
    lines = "\n".join(json.dumps(as_record(value)) for value in values)
    return read_regular(lines.encode()) if lines else pl.DataFrame()


def read_json(content: bytes, layout: Layout) -> pl.DataFrame:
    """One record on each line, an array of them, or an object that holds such an array."""
    frame = _parse(content)
    if frame.height != 1:
        return frame
    arrays = frame.select(pl.selectors.list(pl.selectors.struct()))
    tables = [frame, *(array.explode().struct.unnest() for array in arrays)]
    return max(tables, key=lambda table: layout.known(table.columns))
