"""JSON Lines and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from retold.runtime.arrays import Bytes
from retold.runtime.errors import InputError
from retold.runtime.jit import inline, kernel
from retold.tables.header import Layout

# Polars recurses for each level, and a few hundred overflow its stack.
MAX_NESTING = 64
_QUOTE, _BACKSLASH, _NEWLINE = b'"\\\n'
_STRIDE = 32
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_FIRST_CHARACTER = re.compile(rb"\s*(.)")


@inline
def _is_plain_stride(content: Bytes, start: int) -> bool:
    marks = np.uint8(0)
    for at in range(_STRIDE):  # No early exit, so that LLVM makes it two vector compares.
        byte = content[np.uint64(start + at)]
        marks |= np.uint8((byte == _QUOTE) | (byte == _NEWLINE))
    return not marks


@inline
def _string_end(content: Bytes, at: int) -> int:
    while True:
        while at + _STRIDE <= content.size and _is_plain_stride(content, at):
            at += _STRIDE
        while at < content.size and content[at] != _QUOTE and content[at] != _NEWLINE:
            at += 1
        backslashes = 0
        while content[at - backslashes - 1] == _BACKSLASH:
            backslashes += 1
        if at == content.size or backslashes % 2 == 0:
            return at
        at += 1


@kernel
def nesting_depth(content: Bytes) -> int:
    at = depth = deepest = 0
    while at < content.size:
        byte = content[at]
        if byte == _QUOTE:
            at = _string_end(content, at + 1)
        elif byte == 0x5B or byte == 0x7B:  # [ or {
            depth += 1
            deepest = max(deepest, depth)
        elif byte == 0x5D or byte == 0x7D:  # ] or }
            depth = max(depth - 1, 0)
        at += 1
    return deepest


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


def _parse(content: bytes) -> pl.DataFrame:
    is_array = (first := _FIRST_CHARACTER.match(content)) and first[1] == b"["
    with suppress(pl.exceptions.PolarsError):
        read = pl.read_json if is_array else pl.read_ndjson
        return read(content, infer_schema_length=None)
    values = list(_values(content.decode()))
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    lines = "\n".join(json.dumps(as_record(value)) for value in values)
    return pl.read_ndjson(lines.encode(), infer_schema_length=None) if lines else pl.DataFrame()


def read_json(content: bytes, layout: Layout) -> pl.DataFrame:
    """One record on each line, an array of them, or an object that holds such an array."""
    if nesting_depth(np.frombuffer(content, np.uint8)) > MAX_NESTING:
        raise InputError(f"It is nested over {MAX_NESTING} levels deep. Flatten it first.")
    frame = _parse(content)
    if frame.height != 1:
        return frame
    arrays = frame.select(pl.selectors.list(pl.selectors.struct()))
    tables = [frame, *(array.explode().struct.unnest() for array in arrays)]
    return max(tables, key=lambda table: layout.known(table.columns))
