"""What kind of file this is, by its extension or by how it starts."""

import re
from contextlib import suppress
from pathlib import Path

from retold.runtime.errors import InputError
from retold.tables.content import split_suffix, unpack

FORMATS = {
    **dict.fromkeys([".txt", ".text", ".log", ".dat", ".lst", ".list"], "lines"),
    **dict.fromkeys([".edges", ".edgelist"], "lines"),
    **dict.fromkeys([".csv", ".psv"], "csv"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".mbox", ".mbx"], "mailbox"),
    ".eml": "message",
    **dict.fromkeys([".html", ".htm", ".xhtml"], "page"),
    **dict.fromkeys([".rss", ".atom"], "feed"),
    **dict.fromkeys([".warc", ".wet"], "archive"),
}
# These hold documents, not a table's rows. "prose" is a text file that is read as one document.
DOCUMENT_KINDS = ("mailbox", "message", "page", "feed", "archive", "prose")
HEAD_BYTES = 2**13

HEADER_LINE = rb"[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+"
# The line before each message of a mailbox. Many programs leave "From " unescaped in a body.
POSTMARK = (
    rb"From (?:.{0,200}? [A-Z][a-z]{2},? +\d\d? .{0,9}?\d:\d\d.{0,40}\n"
    rb"|(?:\S*@.*|-? *\r?)\n(?=%s))" % HEADER_LINE
)
_MAIL_HEADER = rb"(?i:message-id|received|mime-version|return-path|delivered-to|newsgroups|subject)"
_PREAMBLE = rb"(?:\s++|<\?.*?>|<!--.*?-->|<!doctype (?!html)[^>]*>)*+"
_STARTS = {
    "mailbox": rb"(?:\s*\n)?" + POSTMARK,
    "message": rb"(?=(?:%s)*?%s:)(?:%s){2}" % (HEADER_LINE, _MAIL_HEADER, HEADER_LINE),
    "archive": rb"WARC/\d",
    "feed": rb"(?is)" + _PREAMBLE + rb"<(?:rss|(?:\w+:)?feed|rdf:rdf)[\s>]",
    "page": rb"(?is)" + _PREAMBLE + rb"<(?:!doctype html|html|head)[\s>]",
}
LOOKS_LIKE_JSON = re.compile(rb'\s*(\{\s*"|\[\s*[\[{"])')


def can_peek(path: Path) -> bool:
    """On macOS, /dev/stdin may pass for a file, and yet not start again when it is reopened."""
    return path.is_file() and not path.match("/dev/std*") and not path.match("/dev/fd/*")


def read_head(path: Path) -> bytes:
    return next(unpack(path, HEAD_BYTES), b"")


def document_kind(path: Path, head: bytes | None = None) -> str | None:
    """None if it is a table or a list. Give the head of what can be read only once."""
    named = FORMATS.get(split_suffix(path)[0])
    if named not in (None, "lines"):
        return named if named in DOCUMENT_KINDS else None
    head = (read_head(path) if head is None else head[:HEAD_BYTES]).removeprefix(b"\xef\xbb\xbf")
    # Mailing lists publish their mailboxes as .txt.
    kinds = ["mailbox"] if named else _STARTS
    return next((kind for kind in kinds if re.match(_STARTS[kind], head)), None)


def holds_documents(path: Path) -> bool:
    with suppress(InputError, OSError):  # Reading it will tell what is wrong.
        return can_peek(path) and document_kind(path) is not None
    return False
