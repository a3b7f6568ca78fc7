"""Crawl archives: WARC, and WET, which holds the bare text of the same pages."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES, check_packing
from retold.runtime.progress import note, warn
from retold.tables.content import Damaged, decode
from retold.tables.items import File, Item
from retold.tables.pages import fill_page, host_of
from retold.tables.values import counted

_CAPTURES = ("response", "resource", "conversion", "revisit")
_PAGES = ("text/html", "application/xhtml+xml")
# Some crawlers unpack a page, and leave the headers that say it is packed.
_UNPACKED = re.compile(rb"(?s)(?>.*?\n\r?\n)(?:\xef\xbb\xbf)?\s*<")
_DAMAGE = "Its record is damaged, cut short or too long."
# A line of so many bytes is prose. The entries of menus and footers are shorter.
_PROSE_BYTES = 80


class _Stream:
    """A file's blocks for FastWARC, which would take any end for a proper one."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block, self._position = blocks, io.BytesIO(), 0
        self.ending = b""
        self.error: InputError | None = None

    def read(self, size: int) -> bytes:
        try:
            while not (piece := self._block.read(size)) and size:
                self._block = io.BytesIO(block := next(self._blocks))
                self.ending = (self.ending + block[-4:])[-4:]
        except StopIteration:
            pass
        except InputError as error:
            self.error = error
        self._position += len(piece)
        return piece

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Only forwards."""
        goal = offset + self._position * (whence == io.SEEK_CUR)
        while goal > self._position and self.read(goal - self._position):
            pass
        return self._position


def _without_margins(text: str) -> str:
    """WET has no markup left, but a page's menus show as short lines before and after its prose."""
    lines = text.split("\n")
    prose = [at for at, line in enumerate(lines) if len(line.encode()) >= _PROSE_BYTES]
    inner = "\n".join(lines[prose[0] : prose[-1] + 1]) if len(prose) > 1 else ""
    return inner if 3 * len(inner) > len(text) else text.strip()


def _media_type(record: WarcRecord) -> str:
    stated = record.http_content_type if record.is_http else record.headers.get("Content-Type")
    stated = stated or record.headers.get("WARC-Identified-Payload-Type") or "text/html"
    return stated.partition(";")[0].strip().lower()


def _why_no_page(record: WarcRecord, item: Item) -> str | None:
    if record.record_type == WarcRecordType.revisit:
        return "revisits"
    if record.is_http and not 200 <= (record.http_headers.status_code or 200) < 300:
        return "redirects and errors"
    is_text = _media_type(record) in (*_PAGES, "text/plain")
    return None if is_text and (item.url or "").startswith("http") else "other files"


def _fill(item: Item, record: WarcRecord, content: bytes) -> Item:
    if record.record_type == WarcRecordType.conversion and _media_type(record) not in _PAGES:
        text = decode(content, "text/plain; charset=utf-8").replace("\r\n", "\n")
        title, rest, _ = text.strip().partition("\n")
        return item._replace(
            text=_without_margins(text) or None, title=title[:300] if rest else None
        )
    stated = (record.http_headers if record.is_http else record.headers).get("Content-Type")
    if _media_type(record) in _PAGES:
        return fill_page(item, content, stated)
    return item._replace(text=decode(content, stated) or None)


def _capture(record: WarcRecord, name: str) -> Item:
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>") or None
    id = (record.record_id or url or name).strip("<>")
    return Item(
        id, received=record.headers.get("WARC-Date"), source=host_of(url), url=url, file=name
    )


def _payload(record: WarcRecord) -> tuple[bytes, bool]:
    """Unpacked, and whether it is whole. Bad packing would stop the archive, but for the copy."""
    stated = record.content_length
    block = record.reader.read(MAX_TEXT_BYTES)
    record.set_bytes_content(block)
    record.parse_http("none" if _UNPACKED.match(block) else "all", quirks_mode=True)
    content = record.reader.read(MAX_TEXT_BYTES)
    return content, len(block) == stated and len(content) < MAX_TEXT_BYTES


def _pages(stream: Any, file: File, others: Counter[str]) -> Iterator[Item]:
    unpacked, packed = 0, file.path.stat().st_size if file.piped is None else len(file.piped)
    for record in ArchiveIterator(stream, parse_http=False, stream_detect=False):
        if record.headers.get("WARC-Type") not in _CAPTURES:
            continue
        item = _capture(record, file.name)
        try:
            content, is_whole = _payload(record)
        except OSError:
            yield item._replace(fault=_DAMAGE)
            continue
        check_packing(unpacked := unpacked + len(content), packed)
        if reason := _why_no_page(record, item):
            others[reason] += 1
        else:
            yield _fill(item._replace(fault=None if is_whole else _DAMAGE), record, content)


def read_archive(file: File) -> Iterator[Item]:
    """A crawl that was stopped leaves half a record, so what comes before any damage is kept."""
    stream, others, pages = _Stream(file.blocks()), Counter[str](), 0
    try:
        for item in _pages(stream, file, others):
            pages += 1
            yield item
        is_whole = stream.ending in (b"", b"\r\n\r\n")
    except OSError:
        is_whole = False
    if stream.error is not None and not isinstance(stream.error, Damaged):
        raise stream.error
    if stream.error is not None or not is_whole:
        if not pages:
            raise InputError("It is not a whole WARC or WET file. Copy it again.")
        warn(f"{file.name} is damaged, and could be read only as far as {counted(pages, 'page')}.")
    if others:
        counts = ", ".join(f"{reason}: {count:,}" for reason, count in others.most_common())
        note(f"Read {counted(pages, 'page')} from {file.name}. Left out {counts}.")
