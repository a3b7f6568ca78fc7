"""Two documents side by side, passage by passage."""

import polars as pl

from retold.runtime.errors import InputError
from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Record
from retold.web.marks import Span, as_records, find_changes
from retold.web.views.document import order_of

_CONTEXT = 160
_SPANS = ("a_start", "a_end", "b_start", "b_end")


def _shared_spans(catalog: Catalog, a: int, b: int) -> pl.DataFrame:
    """The passages that align, and then the memes that both hold in other words."""
    from retold.memes.spans import Spans, covered_share
    from retold.study.lookup import match_text

    texts = catalog.column("text", pl.Series([a, b]))
    aligned = match_text(texts[1] or "", texts[:1], catalog.snapshot).select(_SPANS)
    ours, theirs = (
        catalog.mentions.filter(row=row).select(
            "number", pl.col("start", "end").cast(pl.Int32).name.prefix(side)
        )
        for side, row in (("a_", a), ("b_", b))
    )
    memes = ours.join(theirs.unique("number", keep="first"), on="number", maintain_order="left")
    spans, cover = (Spans.side(t.with_columns(a=0), "a") for t in (memes, aligned))
    reworded = memes.filter(covered_share(spans, cover) < 0.5).select(_SPANS)
    both = pl.concat([aligned.with_columns(reworded=False), reworded.with_columns(reworded=True)])
    return both.unique().sort(*_SPANS)


def _cut(text: str, spans: pl.DataFrame, side: str) -> pl.Series:
    bounds = spans.select(f"{side}_start", f"{side}_end").iter_rows()
    return pl.Series(f"{side}_text", [text[start:end] for start, end in bounds], pl.String)


def excerpt(text: str, start: int, end: int, changed: list[Span]) -> Record:
    """A passage amid a little of its document. `changed` counts from the passage's start."""
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    return {
        "start": start,
        "end": end,
        "before": "…" + before.split(" ", 1)[-1] if start > _CONTEXT else before,
        "text": text[start:end],
        "after": after.rsplit(" ", 1)[0] + "…" if end + _CONTEXT < len(text) else after,
        "changed": as_records(changed),
    }


def compare(catalog: Catalog, address: Address) -> Answer:
    a, b = (catalog.find_document(address.required(side)) for side in "ab")
    if a == b:
        raise InputError("These are one document. Give a and b two different ids.")
    order = order_of(catalog, pl.Series([b]), a)[0]
    if order == "later":
        a, b = b, a
    a_text, b_text = catalog.column("text", pl.Series([a, b])).fill_null("")
    spans = _shared_spans(catalog, a, b)
    shown = address.page_of(spans)
    cuts = zip(_cut(b_text, shown, "b"), _cut(a_text, shown, "a"), strict=True)
    passages = [
        {
            "a": excerpt(a_text, span["a_start"], span["a_end"], [c.new for c in changes]),
            "b": excerpt(b_text, span["b_start"], span["b_end"], [c.old for c in changes]),
            "reworded": span["reworded"],
        }
        for span, changes in zip(shown.to_dicts(), find_changes(list(cuts)), strict=True)
    ]
    a_cited, b_cited = catalog.cite(pl.Series([a, b])).to_dicts()
    opens = catalog.interval(pl.Series([a, b]))["opens"]
    data = {
        "a": a_cited,
        "b": b_cited,
        "lag": (opens[0] - opens[1]) / 1e6 if order else None,
        "flow": catalog.flow.filter(row=a, earlier=b)["weight"].sum(),
        "total": len(spans),
        "passages": passages,
    }

    def table() -> pl.DataFrame:
        named = spans.select(
            pl.lit(a_cited["id"]).alias("a"), pl.lit(b_cited["id"]).alias("b"), pl.all()
        )
        return named.with_columns(_cut(a_text, spans, "a"), _cut(b_text, spans, "b"))

    return Answer(data, table)
