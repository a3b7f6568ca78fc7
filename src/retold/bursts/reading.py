"""Any input as a run of parts, each with the columns text, time and source."""

import codecs
import json
import os
import re
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from retold.bursts.chunks import CHUNK, is_live, read_blocks, read_chunks
from retold.runtime.errors import InputError
from retold.runtime.progress import Reporter, note, reporter
from retold.tables.columns import flatten
from retold.tables.content import split_suffix
from retold.tables.delimited import has_header
from retold.tables.documents import (
    ALL_NAMES,
    Columns,
    Roles,
    find_roles,
    layout_for,
    note_guesses,
    read_documents,
    time_cells,
)
from retold.tables.header import Layout
from retold.tables.kinds import document_kind, holds_documents
from retold.tables.read import Source, needs_its_end, plain_line_ends, read_lines, read_piped
from retold.tables.records import read_regular
from retold.tables.texts import chat_columns, text_cells
from retold.tables.times import TIME, parse_instants
from retold.tables.values import as_names
from retold.tables.where import NoMatch, matching_rows
from retold.text.words import text_blocks

_RECORD_SUFFIXES = (".jsonl", ".ndjson")
_STREAMED = ("", ".txt", ".text", ".log", *_RECORD_SUFFIXES)
_RECORD = re.compile(rb'^\s*\{\s*"', re.MULTILINE)
_HEAD = 1 << 16
_MOST_COLUMNS = 1 << 16


class Part(NamedTuple):
    """`rows` lacks the time and source columns if the input does. With no columns, it is idle."""

    rows: pl.DataFrame
    broken: int = 0


def _is_utf8(content: bytes, *, whole: bool = True) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content, whole)
    except UnicodeError:
        return False
    return True


def _valid_record(line: bytes) -> bytes | None:
    with suppress(ValueError, RecursionError):
        record = json.loads(line.decode(), parse_constant=lambda name: None)
        if isinstance(record, dict):
            return json.dumps(record).encode() if b"NaN" in line else line
    return None


def _parse_halves(lines: list[bytes]) -> tuple[list[pl.DataFrame], int]:
    """Records that are valid JSON may still clash in their types, or be nested too deep."""
    with suppress(pl.exceptions.PolarsError, InputError):
        return [read_regular(b"\n".join(lines))] if lines else [], 0
    if len(lines) == 1:
        return [], 1
    left, right = _parse_halves(lines[: len(lines) // 2]), _parse_halves(lines[len(lines) // 2 :])
    return left[0] + right[0], left[1] + right[1]


def _parse_records(chunk: bytes) -> tuple[list[pl.DataFrame], int]:
    if chunk.startswith(b"{"):
        with suppress(pl.exceptions.PolarsError, InputError):
            return [read_regular(chunk)], 0
    lines = [_valid_record(line) for line in chunk.splitlines() if line.strip()]
    frames, broken = _parse_halves([line for line in lines if line])
    return frames, broken + lines.count(None)


def _parse_lines(chunk: bytes) -> tuple[list[pl.DataFrame], int]:
    chunk, broken = plain_line_ends(chunk), 0
    if not _is_utf8(chunk):
        lines = chunk.splitlines(keepends=True)
        valid = list(filter(_is_utf8, lines))
        chunk, broken = b"".join(valid), len(lines) - len(valid)
    # A last line of our own keeps blank lines at the end, so that they are counted too.
    return [read_lines(chunk.removesuffix(b"\n") + b"\n.")[:-1]] if chunk else [], broken


class _Picker:
    """Finds the columns in the first rows, and takes the same ones from all later rows."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._roles: Roles = {}
        self._seen: set[str] = set()

    def _chosen(self, cells: pl.DataFrame, times: pl.Series) -> pl.Series:
        instants = pl.select(time=times, time_precision=pl.lit("second"))
        try:
            return matching_rows(cells, self._columns.where, self._roles, lambda: instants)
        except NoMatch:
            return pl.repeat(False, cells.height, eager=True)

    def pick(self, frame: pl.DataFrame, *, timed: bool) -> pl.DataFrame:
        cells = flatten(frame)
        if not self._roles:
            self._roles = find_roles(cells, self._columns) | {"id": None}
            note_guesses(cells, self._roles, self._columns, from_file=False)
        self._seen.update(cells.columns if len(self._seen) < _MOST_COLUMNS else [])
        wanted = self._seen if self._columns.where else filter(None, self._roles.values())
        usable = cells.select(~pl.selectors.nested())
        absent = {name: pl.repeat(None, frame.height, eager=True) for name in wanted}
        readable = cells.drop(pl.selectors.nested() - pl.selectors.by_name(chat_columns(cells)))
        texts = text_cells(readable, self._roles["text"])
        cells = pl.DataFrame(absent | {texts.name: texts} | usable.to_dict())
        rows = {"text": texts}
        if self._columns.html:
            from retold.tables.pages import without_html

            rows["text"] = without_html(rows["text"])
        if source := self._roles["source"]:
            rows["source"] = as_names(cells[source])
        times = pl.repeat(None, cells.height, dtype=TIME, eager=True)
        if (time := self._roles["time"]) and (timed or self._columns.where):
            with reporter.set(Reporter()):  # Its notes would come again with every part.
                times = parse_instants(time_cells(cells, time), self._columns.date_order)
            rows["time"] = times
        picked = pl.DataFrame(rows)
        return picked.filter(self._chosen(cells, times)) if self._columns.where else picked


def _holds_records(path: Path, head: bytes) -> bool:
    """The first line may be cut, as by `tail -c`."""
    if split_suffix(path)[0]:
        return split_suffix(path)[0] in _RECORD_SUFFIXES
    lines = [line for line in head.splitlines() if line.strip()]
    return 2 * len(_RECORD.findall(head)) >= len(lines)


def _is_table(head: bytes) -> bool:
    return not _RECORD.search(head) and has_header(head, Layout(ALL_NAMES))


def _stream(path: Path, columns: Columns, *, timed: bool) -> Generator[Part]:
    picker, parse = _Picker(columns), None
    with closing(read_chunks(path)) as chunks:
        for chunk in chunks:
            chunk = chunk if parse else chunk.removeprefix(codecs.BOM_UTF8)
            if not chunk or chunk.isspace():
                yield Part(pl.DataFrame())
                continue
            if parse is None:
                head = chunk[:_HEAD]
                if document_kind(path, head) or needs_its_end(head) or _is_table(head):
                    note("This input is read to its end first. Plain lines and JSON Lines are not.")
                    table = read_piped(path, b"".join([chunk, *chunks]), layout_for(columns))
                    yield from _whole(table, columns, timed=timed)
                    return
                named = columns.text not in (None, "text") or columns.time or columns.source
                parse = _parse_records if named or _holds_records(path, head) else _parse_lines
            frames, broken = parse(chunk)
            picked = [picker.pick(frame, timed=timed) for frame in frames if frame.width]
            yield Part(pl.concat(picked) if picked else pl.DataFrame(), broken)


def _can_stream(path: Path) -> bool:
    if is_live(path):
        return True
    if not path.is_file() or split_suffix(path)[0] not in _STREAMED or holds_documents(path):
        return False
    with closing(read_blocks(path, _HEAD)) as blocks:
        head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    if b"\0" in head:
        return False
    if _holds_records(path, head):
        return not head.lstrip().startswith(b"[")
    return _is_utf8(head, whole=False) and not _is_table(head)


def in_order(rows: pl.DataFrame, *, timed: bool) -> Generator[Part]:
    if timed and "time" in rows.columns:
        rows = rows.sort("time", maintain_order=True)
    for block in text_blocks(rows["text"], CHUNK // 2):
        yield Part(rows[block])


def _whole(data: Source, columns: Columns, *, timed: bool) -> Generator[Part]:
    time = columns.time if timed or columns.where else ""
    table = read_documents(data, replace(columns, id="", time=time)).table
    rows = table.select("text", *(name for name in ("time", "source") if table[name].count()))
    yield from in_order(rows, timed=timed)


def read_parts(data: Source, columns: Columns, *, timed: bool) -> Generator[Part]:
    """Lines and JSON Lines are read as they come. The rest is read whole, and sorted by time."""
    if isinstance(data, str | os.PathLike) and _can_stream(Path(data)):
        return _stream(Path(data), columns, timed=timed)
    return _whole(data, columns, timed=timed)
