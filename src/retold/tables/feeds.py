"""RSS and Atom."""

import hashlib
import html
import io
import re
from collections.abc import Iterator
from typing import Any

import feedparser

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_TEXT_BYTES
from retold.runtime.progress import warn
from retold.tables.items import File, Item
from retold.tables.pages import host_of, html_words, out_links, parse_html
from retold.tables.values import counted

_HIGH_REFERENCE = re.compile(rb"(?i)&#(?:\d{5,20}|x[\da-f]{4,20});")
_ENTITY = re.compile(rb'<!ENTITY\s+\S+\s+"([^"]*)')


def _plain(detail: Any) -> str | None:
    if not detail:
        return None
    return (html_words(detail.value) if "html" in detail.type else detail.value).strip() or None


def _entry(entry: Any, feed: Any, name: str) -> Item:
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    body = max(filter(None, bodies), key=lambda detail: len(detail.value), default=None)
    title, url = _plain(entry.get("title_detail")), entry.get("link") or None
    text = _plain(body) or title
    return Item(
        entry.get("id") or url or hashlib.sha256((text or "").encode()).hexdigest()[:20],
        text,
        time=entry.get("published") or dict.get(entry, "updated"),
        source=host_of(url) or host_of(feed.get("link")) or feed.get("title"),
        title=title,
        author=entry.get("author") or None,
        url=url,
        links=body and out_links(parse_html(body.value), url),
        file=name,
    )


def _mend_reference(found: re.Match[bytes]) -> bytes:
    """Half an emoji, as JavaScript writes it, would stop the parser."""
    return b"&#%d;" % ord(html.unescape(found[0].decode()) or " ")


def _check_entities(content: bytes) -> None:
    text = content.replace(b"\0", b"")  # It may be UTF-16.
    longest = max(map(len, _ENTITY.findall(text)), default=0)
    if longest * text.count(b"&") > MAX_TEXT_BYTES // 10:
        raise InputError("Its XML entities would make it too long. Save it without them.")


def read_feed(file: File) -> Iterator[Item]:
    _check_entities(content := _HIGH_REFERENCE.sub(_mend_reference, file.read().lstrip()))
    # Given a string or bytes, feedparser would open it as an address or a path.
    found = feedparser.parse(io.BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    if not found.entries and not found.get("version"):
        raise InputError("It is not an RSS or Atom feed. Save it again.")
    if found.bozo and not isinstance(found.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe):
        entries = counted(len(found.entries), "item")
        warn(f"{file.name} is not well-formed XML. {entries} could be read, and it may have more.")
    for number, entry in enumerate(found.entries, 1):
        try:
            yield _entry(entry, found.feed, file.name)
        except InputError as error:
            yield Item(f"{file.name}#{number}", file=file.name, fault=str(error))
