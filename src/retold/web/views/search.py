"""Search documents or memes, and narrow the hits."""

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from retold.index.request import ORDERS, Request
from retold.web.address import PAGE_SIZE, Address, Answer
from retold.web.catalog import Catalog, Record, kept
from retold.web.marks import as_records

if TYPE_CHECKING:
    from retold.index.facets import Summary

KINDS = ("documents", "memes")
MOST_DOWNLOADED = 100_000
_FACET_VALUES = 8
_NO_FACETS = {"documents": ("links", "url"), "memes": ("documents", "sources", "origin")}


def _filters(address: Address) -> dict[str, list[str]]:
    filters = address.filters("by.")
    if address.text("from") or address.text("to"):
        filters["time"] = [f"{address.text('from').strip()}..{address.text('to').strip()}"]
    return filters


def _meme_texts(catalog: Catalog, ids: list[str]) -> dict[str, str]:
    memes = catalog.memes.select("meme", "text").filter(pl.col("meme").is_in(ids))
    return dict(memes.select("meme", pl.col("text").str.head(300)).iter_rows())


def _list_hits(catalog: Catalog, kind: str, rows: list[int], found: pl.DataFrame) -> pl.DataFrame:
    chosen = pl.Series(rows, dtype=pl.UInt32)
    if kind == "memes":
        described = catalog.summarize_memes(chosen)
    else:
        held = catalog.holders.filter(pl.col("row").is_in(chosen.implode()))
        memes = catalog.memes.select("meme", "documents", "boilerplate")[held["number"]]
        widest = (
            memes.with_columns(held["row"])
            .filter(~pl.col("boilerplate"))
            .group_by("row")
            .agg(pl.col("meme").get(pl.col("documents").arg_max()), reach=pl.max("documents"))
        )
        reach = chosen.to_frame("row").join(widest, on="row", how="left", maintain_order="left")
        described = catalog.cite(chosen).hstack(reach.drop("row"))
    return described.hstack(found.select("score", "snippet", "highlights"))


def _summarize(catalog: Catalog, kind: str, request: Request) -> Summary:
    index = catalog.open_index(kind)
    fields = [name for name in index.facets if name not in _NO_FACETS[kind]]
    return index.summarize(request, fields=fields, top=_FACET_VALUES)


@kept
def _summarize_all(catalog: Catalog, kind: str) -> Summary:
    """The slowest search to count is the one that every visit to the page starts with."""
    return _summarize(catalog, kind, Request())


def search(catalog: Catalog, address: Address) -> Answer:
    kind, filters = address.choice("kind", KINDS), _filters(address)
    request = Request(
        query=address.text("q"),
        filters=filters,
        rank=address.text("rank", Request.rank),
        order=address.choice("order", ORDERS),
        all_words=address.choice("match", ("all", "any")) == "all",
        limit=PAGE_SIZE,
        offset=address.offset,
    )
    index = catalog.open_index(kind)
    page = index.search(request, count=True)
    narrowed = request.query.strip() or filters
    summary = _summarize(catalog, kind, request) if narrowed else _summarize_all(catalog, kind)
    hits = _list_hits(catalog, kind, page.rows, page.table).to_dicts()
    for hit in hits:
        if hit.get("title"):
            hit["title_highlights"] = as_records(index.highlight(request.query, hit["title"]))
    facets = {
        name: [{"value": value, "count": count} for value, count in counts]
        for name, counts in summary.facets.items()
    }
    named = [*filters.get("meme", []), *(id for id, _ in summary.facets.get("meme", []))]
    data: Record = {
        "query": request.query,
        "kind": kind,
        "rank": request.rank,
        "total": page.total,
        "hits": hits,
        "facets": facets,
        "meme_texts": _meme_texts(catalog, named),
        "timeline": {"bars": [{"start": at, "counts": [count]} for at, count in summary.histogram]},
        "most_downloaded": MOST_DOWNLOADED,
        "fields": list(index.fields),
    }

    def table() -> pl.DataFrame:
        whole = index.search(replace(request, limit=MOST_DOWNLOADED, offset=0))
        return _list_hits(catalog, kind, whole.rows, whole.table).drop("highlights")

    return Answer(data, table)
