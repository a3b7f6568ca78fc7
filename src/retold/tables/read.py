"""Any file, frame or list as one Polars frame."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from retold.runtime.errors import InputError, cause_of
from retold.runtime.progress import stage
from retold.tables.blocks import read_in_blocks
from retold.tables.content import (
    PACKED_STARTS,
    STANDARD_INPUT,
    as_utf8,
    read_content,
    require_room,
    split_suffix,
    unpacked,
    unzipped,
)
from retold.tables.delimited import has_header, read_delimited
from retold.tables.edge_notation import plain_edges
from retold.tables.folders import as_unicode, choose_files, find_files, is_pattern
from retold.tables.frames import as_frame
from retold.tables.header import Layout, drop_blank_end
from retold.tables.items import File
from retold.tables.kinds import DOCUMENT_KINDS, FORMATS, LOOKS_LIKE_JSON, can_peek, document_kind
from retold.tables.loose import read_loose
from retold.tables.markdown import without_markdown
from retold.tables.records import read_json
from retold.tables.stacking import stack_files


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type Source = str | os.PathLike[str] | pl.LazyFrame | ArrowStream | Iterable[Any]


class Files(tuple[Path, ...]):
    """Files to read as one input, like those of a folder."""


_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_JSON_ARRAY = re.compile(rb'\s*\[\s*(\{|"[^"]*",)')
# As in posts.log.1 and export.2024-01-31.
_NO_EXTENSION = re.compile(r"[.\d_-]*")


def plain_line_ends(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def read_lines(content: bytes) -> pl.DataFrame:
    # Polars takes a start such as "x^" for compressed data, so it gets a line of our own first.
    if content.startswith(b"x"):
        return drop_blank_end(pl.read_lines(b"\n" + content, name="text").slice(1))
    return drop_blank_end(pl.read_lines(content, name="text"))


def _read_text(content: bytes, kind: str | None, layout: Layout) -> pl.DataFrame:
    if not re.search(rb"\S", content):
        return pl.DataFrame()
    content = without_markdown(content, remarks=layout.edges or kind in ("csv", "tsv"))
    if kind is None and LOOKS_LIKE_JSON.match(content):
        return read_json(content, layout)
    if layout.edges:
        content = plain_edges(plain_line_ends(content))
    elif kind in ("lines", None) and not has_header(content, layout):
        return read_lines(plain_line_ends(content))
    return read_delimited(content, layout, "," if kind == "csv" else "\t")


def _read_documents(
    path: Path, kind: str, layout: Layout, piped: bytes | None = None
) -> pl.DataFrame:
    return read_loose([File(path, as_unicode(path.name), kind, piped)], layout)


def _read_file(path: Path, layout: Layout) -> pl.DataFrame:
    suffix = split_suffix(path)[0]
    if (
        can_peek(path)
        and not path.stat().st_size
        and FORMATS.get(suffix) in (None, *DOCUMENT_KINDS)
    ):
        return pl.DataFrame()
    if can_peek(path) and (kind := document_kind(path)):
        return _read_documents(path, kind, layout)
    if suffix == ".zip":
        with unzipped(path) as inside:
            if inside.is_dir():
                return _read_files(*find_files(inside), layout)
            return _read_file(inside, layout)
    if suffix not in FORMATS and not _NO_EXTENSION.fullmatch(suffix):
        raise InputError(
            f"The extension {suffix} is not a known format. Use a folder, or one of .txt, .csv, "
            ".tsv, .jsonl, .json, .parquet, .arrow, .xlsx, .mbox, .eml, .html, .rss, .warc, .wet "
            "and .zip."
        )
    return _read_as(path, FORMATS.get(suffix), layout)


def _read_as(path: Path, kind: str | None, layout: Layout) -> pl.DataFrame:
    compression = split_suffix(path)[1]
    if kind == "parquet" and not compression:
        require_room(path.stat().st_size)
        return pl.read_parquet(path.absolute(), glob=False)
    if layout.edges and kind in ("lines", "csv", "tsv"):
        frame = read_in_blocks(path, layout, lambda block, rules: _read_text(block, kind, rules))
        if frame is not None:
            return frame
    return _parse(read_content(path), path, kind, layout)


def _parse(content: bytes, path: Path, kind: str | None, layout: Layout) -> pl.DataFrame:
    if not can_peek(path) and (piped := document_kind(path, content)):
        return _read_documents(path, piped, layout, content)
    kind = next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), kind)
    match kind:
        case "parquet":
            return pl.read_parquet(content)
        case "arrow":
            return (pl.read_ipc if content.startswith(b"ARROW1") else pl.read_ipc_stream)(content)
        case "json":
            return read_json(content, layout)
        case "workbook":
            from retold.tables.workbook import read_workbook

            return read_workbook(content, layout)
    content = as_utf8(content)  # Rebound, so that the undecoded bytes are freed.
    return _read_text(content, kind, layout)


@contextmanager
def _naming(name: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from None
    except UnicodeError:
        raise InputError(f"Cannot read {name} as text. Save it as UTF-8.") from None
    except (
        OSError,
        ValueError,
        RecursionError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise InputError(
            f"Cannot read {name} ({cause_of(error)}). Check that it is whole, readable, and what "
            "its extension says."
        ) from None


def needs_its_end(head: bytes) -> bool:
    """Whether this starts something that cannot be read line by line as UTF-8."""
    starts = (*_SIGNATURES, *PACKED_STARTS, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return head.startswith(starts) or _JSON_ARRAY.match(head) is not None


def read_piped(path: Path, content: bytes, layout: Layout) -> pl.DataFrame:
    """All that came from a pipe, which the caller has read."""
    with _naming("standard input" if path == STANDARD_INPUT else path):
        return _parse(unpacked(content), path, None, layout)


def _read_files(top: Path, paths: list[Path], layout: Layout) -> pl.DataFrame:
    files = choose_files(top, paths, edges=layout.edges)
    if files[0].kind in DOCUMENT_KINDS:
        return read_loose(files, layout)
    tables = {}
    with stage("Reading", len(files)) as advance:
        for file in files:
            with _naming(file.name):
                if file.path.stat().st_size:
                    tables[file.name] = _read_as(file.path, file.kind, layout)
            advance(1)
    return stack_files(tables, layout)


def read_table(data: Source, layout: Layout | None = None) -> pl.DataFrame:
    """The input's own columns. Cells of a text table are strings, and null where empty."""
    layout = layout or Layout()
    if isinstance(data, Files):
        paths = [path.absolute() for path in data]
        with _naming("the files"):
            return _read_files(Path(os.path.commonpath(p.parent for p in paths)), paths, layout)
    if not isinstance(data, str | os.PathLike):
        return as_frame(data)
    path = Path(data)
    name = "standard input" if path == STANDARD_INPUT else str(path)
    if data == "":
        raise InputError("The path is empty. Name a file or a folder.")
    if path.is_dir() or is_pattern(path):
        with _naming(name[:200]):
            return _read_files(*find_files(path), layout)
    if path != STANDARD_INPUT and not path.exists():
        raise InputError(f"There is no file {name[:200]!r}. Check the path.")
    with _naming(name):
        return _read_file(path, layout)
