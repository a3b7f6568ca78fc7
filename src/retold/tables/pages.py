"""HTML: the words of a fragment, and the main text and particulars of a page."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

import polars as pl
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_PAGE_NESTING, MAX_TEXT_BYTES
from retold.tables.content import decode
from retold.tables.items import File, Item

_TAG = re.compile(r"</?[a-zA-Z][\w:-]*+(?:\s[^<>]*+)?/?>|<!--")
_WHOLE_PAGE = re.compile(r"(?i)<(?:html|body)[\s>]")
_TOO_DEEP = ">".join("*" * MAX_PAGE_NESTING)
# With fewer tags than this, no nesting can make a page slow.
_FEW_TAGS = 1000
# How pages mark their main text, from the most exact mark to the least.
_MAIN_PARTS = ("[itemprop~=articleBody]", "article", "main, [role=main]")
_MAIN_SHARE = 0.6
_OTHER_DATES = (
    "meta[name='date' i], meta[name='pubdate' i], meta[name='dc.date' i], "
    "meta[name='dc.date.issued' i], meta[name='dcterms.date' i], "
    "meta[name='citation_publication_date'], time[pubdate], article time[datetime]"
)
_STRUCTURED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"\\]{4,40})"')
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")
_WEB = ("http://", "https://")


def parse_html(markup: str) -> HTMLTree:
    tree = HTMLTree.parse(markup)
    if markup.count("<") > _FEW_TAGS and _find(tree, _TOO_DEEP) is not None:
        raise InputError(f"Its HTML is nested over {MAX_PAGE_NESTING} levels deep.")
    return tree


def _find(tree: HTMLTree, selector: str) -> Any:
    document: Any = tree.document
    return document.query_selector(selector)


def _find_all(tree: HTMLTree, selector: str) -> Any:
    document: Any = tree.document
    # Iterating over the result itself takes quadratic time.
    return document.query_selector_all(selector).values()


def _words(tree: HTMLTree, *, main: bool = False) -> str:
    text = extract_plain_text(
        tree,
        main_content=main,
        list_bullets=False,
        alt_texts=False,
        comments=False,
        post_meta=not main,
        skip_elements=["title"],
    )
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def _main_text(tree: HTMLTree) -> str:
    """Without menus and footers."""
    text = _words(tree, main=True)
    if not text or tree.body is None:
        return _words(tree)
    for selector in _MAIN_PARTS:
        parts = [part for part in _find_all(tree, selector) if not _is_inside(part, selector)]
        # Teasers are articles too, so a part must hold most of the text to stand for the page.
        largest = max(parts, key=lambda part: len(part.text), default=None)
        if largest is not None and len(largest.text) > len(text) / 2:
            narrowed = _words(HTMLTree.parse(largest.html), main=True)
            if len(narrowed) > len(text) * _MAIN_SHARE:
                return narrowed
    return text


def _is_inside(element: Any, selector: str) -> bool:
    return element.parent_element.closest(selector) is not None


def html_words(markup: str) -> str:
    """What a reader would see. Text without tags keeps its line breaks, and its "a<b"."""
    return _words(parse_html(markup)) if _TAG.search(markup) else html.unescape(markup)


def without_html(texts: pl.Series) -> pl.Series:
    """A cell that holds a whole page gives its main text."""

    def clean(row: int, markup: str) -> str | None:
        try:
            whole = _WHOLE_PAGE.search(markup)
            return (_main_text(parse_html(markup)) if whole else html_words(markup)) or None
        except InputError as error:
            raise InputError(f"Cannot read data row {row + 1:,}. {error} Remove it.") from None

    rows = texts.str.contains("[<&]").arg_true()
    cleaned = pl.Series(map(clean, rows, texts.gather(rows), strict=True), dtype=pl.String)
    return texts.clone().scatter(rows, cleaned)


def host_of(url: str | None) -> str | None:
    with suppress(ValueError):
        return (urlsplit(url or "").hostname or "").removeprefix("www.") or None
    return None


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link)
    return ""


def out_links(tree: HTMLTree, url: str | None) -> list[str]:
    """Each other page that it links to, once."""
    base = _absolute(url or "", _stated(tree, "base[href]") or "")
    root = _absolute(base, "/")[:-1]
    links: dict[str, None] = {}
    for anchor in _find_all(tree, "a[href]"):
        if not (link := anchor["href"].partition("#")[0].strip().replace("\n", "")):
            continue
        if not link.startswith(_WEB):  # urljoin would take longer than all the rest.
            is_plain = link[0] == "/" and link[:2] != "//" and "/." not in link
            link = root + link if is_plain else _absolute(base, link)
        links[link] = None
    return [link for link in links if link.startswith(_WEB) and link != url]


def _stated(tree: HTMLTree, selector: str) -> str | None:
    if (element := _find(tree, selector)) is None:
        return None
    value = element.getattr("content") or element.getattr("datetime") or element.getattr("href")
    return " ".join((value or element.text).split()) or None


def _published(tree: HTMLTree, markup: str) -> str | None:
    if stated := _stated(tree, "meta[property='article:published_time']"):
        return stated
    if structured := _STRUCTURED_DATE.search(markup):
        return structured[1]
    return _stated(tree, "[itemprop~=datePublished]") or _stated(tree, _OTHER_DATES)


def _own_address(tree: HTMLTree, markup: str) -> str | None:
    saved = _SAVED_FROM.search(markup, 0, 1000)
    stated = _stated(tree, "link[rel=canonical]"), _stated(tree, "meta[property='og:url']")
    return next((u for u in (*stated, saved and saved[1]) if u and u.startswith(_WEB)), None)


def fill_page(item: Item, content: bytes, content_type: str | None = None) -> Item:
    try:
        if len(content) > MAX_TEXT_BYTES:
            raise InputError(f"It is over {MAX_TEXT_BYTES // 10**6} MB.")
        tree = parse_html(markup := decode(content, content_type))
    except InputError as error:
        return item._replace(fault=str(error))
    url = item.url or _own_address(tree, markup)
    return item._replace(
        time=_published(tree, markup),
        source=host_of(url),
        title=_stated(tree, "meta[property='og:title']") or _stated(tree, "title"),
        author=_stated(tree, "meta[name=author]"),
        url=url,
        links=out_links(tree, url),
        text=_main_text(tree) or None,
    )


def read_page(file: File) -> Iterator[Item]:
    yield fill_page(Item(file.name, file=file.name), file.read())
