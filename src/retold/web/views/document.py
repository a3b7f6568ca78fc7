"""One document, with the passages that it shares."""

import polars as pl

from retold.web.address import PAGE_SIZE, Address, Answer
from retold.web.catalog import Catalog, Record
from retold.web.export import as_labels

_OWN_COLUMNS = ("id", "time", "time_precision", "source", "title", "text")


def _partners(catalog: Catalog, row: int, numbers: pl.Series) -> pl.DataFrame:
    """For each meme, the holder to show beside the document: its likeliest lender, or the first."""
    others = catalog.holders.filter(pl.col("number").is_in(numbers.implode()))
    lenders = catalog.flow.filter(row=row).group_by(row="earlier").agg(pl.sum("weight"))
    others = others.filter(pl.col("row") != row)
    others = others.join(lenders, on="row", how="left", maintain_order="left")
    best = pl.col("row").get(pl.col("weight").fill_null(0).arg_max())
    return others.group_by("number").agg(partner=best)


def order_of(catalog: Catalog, others: pl.Series, row: int) -> pl.Series:
    """Whether each document is "earlier" or "later" than the one at `row`, or null if unsure."""
    opens, closes = catalog.interval(pl.Series([row])).row(0)
    order = (
        pl.when(pl.col("closes") <= pl.lit(opens, pl.Int64))
        .then(pl.lit("earlier"))
        .when(pl.col("opens") >= pl.lit(closes, pl.Int64))
        .then(pl.lit("later"))
    )
    return catalog.interval(others).select(order).to_series()


def _passages(catalog: Catalog, row: int) -> pl.DataFrame:
    mentions = catalog.mentions.filter(row=row)
    partners = _partners(catalog, row, mentions["number"])
    mentions = mentions.join(partners, on="number", how="left").sort("start", "end", "number")
    memes = catalog.memes[mentions["number"]]
    text = pl.lit(catalog.documents["text"][row], pl.String)
    return mentions.select(
        *("start", "end", "quoted", "first"),
        text.str.slice(pl.col("start"), pl.col("end") - pl.col("start")).alias("text"),
        *memes.select("meme", "documents", "sources", "boilerplate", "reason"),
        *catalog.cite(mentions["partner"], "other_").drop("other_title"),
        other_is=order_of(catalog, mentions["partner"], row),
    )


def _neighbors(catalog: Catalog, edges: pl.DataFrame, end: str) -> Record:
    edges = edges.group_by(end).agg(pl.sum("weight"))
    top = edges.sort("weight", end, descending=[True, False]).head(PAGE_SIZE)
    listed = catalog.cite(top[end]).with_columns(top["weight"])
    return {"total": len(edges), "documents": listed.to_dicts()}


def document(catalog: Catalog, address: Address) -> Answer:
    row = catalog.find_document(address.required("id"))
    passages = _passages(catalog, row)
    extras = as_labels(catalog.documents[row].drop(_OWN_COLUMNS))
    data = {
        "document": catalog.cite(pl.Series([row])).row(0, named=True),
        "text": catalog.documents["text"][row] or "",
        "columns": {cell.name: cell[0] for cell in extras if cell[0] not in (None, "[]")},
        "passages": passages.to_dicts(),
        "borrows_from": _neighbors(catalog, catalog.flow.filter(row=row), "earlier"),
        "lends_to": _neighbors(catalog, catalog.flow.filter(earlier=row), "row"),
    }
    return Answer(data, lambda: passages)
