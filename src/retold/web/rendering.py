"""The templates, and the ways in which they write numbers and text."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from retold.tables.values import counted
from retold.web.address import PAGE_SIZE, url
from retold.web.catalog import Record
from retold.web.lines import round_up, trace_line
from retold.web.marks import cut_pieces, shorten
from retold.web.timeline import ticks

_UNITS = (
    *(("year", 31_557_600), ("month", 2_629_800), ("day", 86_400)),
    *(("hour", 3600), ("minute", 60), ("second", 1)),
)


def count(number: float, noun: str) -> str:
    return counted(round(number), noun)


def percent(part: float, whole: float = 1) -> str:
    share = part / whole if whole else 0
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two, or exactly one."""
    name, size = next(
        (unit for unit in _UNITS if seconds >= 2 * unit[1] or seconds == unit[1]), _UNITS[-1]
    )
    return count(seconds / size, name)


def web_link(address: str) -> str | None:
    """The address, if it is safe to follow."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return None
    return parts.geturl() if parts.scheme in ("http", "https") and parts.netloc else None


def changed_pieces(text: str, changes: Iterable[Record], length: int) -> list[Record]:
    """The start of a wording, as pieces that are the `same`, `added` or `dropped`."""
    pieces, done = [], 0
    for change in changes:
        if change["start"] >= length:
            break
        pieces.append({"kind": "same", "text": text[done : change["start"]]})
        # What a shorter quotation leaves off at either end is not worth showing.
        if change["start"] < change["end"] or 0 < change["start"] < len(text):
            pieces.append({"kind": "dropped", "text": shorten(change["was"], 45)})
        done = min(change["end"], length)
        pieces.append({"kind": "added", "text": text[change["start"] : done]})
    pieces.append({"kind": "same", "text": text[done:length] + "…" * (len(text) > length)})
    return [piece for piece in pieces if piece["text"]]


@cache
def asset(name: str) -> str:
    return files("retold.web").joinpath("static", name).read_text("utf-8")


@cache
def templates(*, served: bool) -> Environment:
    """Pages that are not `served` stand alone, and so have no links to other views."""
    environment = Environment(
        loader=PackageLoader("retold.web"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        lstrip_blocks=True,
    )
    environment.globals.update(served=served, url=url, page_size=PAGE_SIZE)
    environment.globals.update(ticks=ticks, trace_line=trace_line)
    environment.filters.update(
        {helper.__name__: helper for helper in (count, percent, duration, web_link, round_up)},
        changed_pieces=changed_pieces,
        cut_pieces=cut_pieces,
        shorten=shorten,
        number="{:,.0f}".format,
    )
    return environment
