"""Crawl archives: WARC, and WET, which holds the bare text of the same pages."""

import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES, check_packing
from retold.runtime.progress import note, warn
from retold.tables.content import COMPRESSIONS, DAMAGED, decode, split_suffix
from retold.tables.items import File, Item
from retold.tables.pages import fill_page, host_of
from retold.tables.values import counted

_CAPTURES = ("response", "resource", "conversion", "revisit")
_PAGES = ("text/html", "application/xhtml+xml")
# A line of so many bytes is prose. The entries of menus and footers are shorter.
_PROSE_BYTES = 80


def _open(file: File) -> Any:
    if file.piped is not None:
        return io.BytesIO(file.piped)
    # FastWARC undoes gzip itself, and faster.
    compression = split_suffix(file.path)[1].replace(".gz", "")
    return COMPRESSIONS.get(compression, open)(file.path, "rb")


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
        return "unchanged since an earlier visit"
    if record.is_http and not 200 <= (record.http_headers.status_code or 200) < 300:
        return "redirects and errors"
    is_text = _media_type(record) in (*_PAGES, "text/plain")
    return None if is_text and (item.url or "").startswith("http") else "other files"


def _fill(item: Item, record: WarcRecord, content: bytes) -> Item:
    if record.record_type == WarcRecordType.conversion and _media_type(record) not in _PAGES:
        text = decode(content, "utf-8").replace("\r\n", "\n")
        title, rest, _ = text.strip().partition("\n")
        return item._replace(
            text=_without_margins(text) or None, title=title[:300] if rest else None
        )
    charset = record.http_charset if record.is_http else None
    if _media_type(record) in _PAGES:
        return fill_page(item, content, charset)
    return item._replace(text=decode(content, charset) or None)


def _capture(record: WarcRecord, name: str) -> Item:
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>") or None
    id = (record.record_id or url or name).strip("<>")
    return Item(
        id, received=record.headers.get("WARC-Date"), source=host_of(url), url=url, file=name
    )


def read_archive(file: File) -> Iterator[Item]:
    others: Counter[str] = Counter()
    pages = unpacked = 0
    packed = file.path.stat().st_size if file.piped is None else len(file.piped)
    with _open(file) as stream:
        try:
            for record in ArchiveIterator(stream, parse_http=False, fsspec_args=False):
                check_packing(unpacked := unpacked + record.content_length, packed)
                if record.headers.get("WARC-Type") not in _CAPTURES:
                    continue
                item = _capture(record, file.name)
                try:
                    record.parse_http(auto_decode="all", quirks_mode=True)
                    if reason := _why_no_page(record, item):
                        others[reason] += 1
                        continue
                    content = record.reader.read(MAX_TEXT_BYTES + 1)
                    unpacked += max(len(content) - record.content_length, 0)
                    item = _fill(item, record, content)
                except (ValueError, *DAMAGED):
                    item = item._replace(fault="Its record is damaged or cut short.")
                pages += 1
                yield item
        except InputError:
            raise
        except (ValueError, *DAMAGED):
            if not pages:
                raise InputError("It is not a whole WARC or WET file. Copy it again.") from None
            warn(f"{file.name} is damaged after {counted(pages, 'page')}. The rest was not read.")
    if others:
        counts = ", ".join(f"{reason}: {count:,}" for reason, count in others.most_common())
        note(f"Read {counted(pages, 'page')} from {file.name}, and left out {counts}.")
