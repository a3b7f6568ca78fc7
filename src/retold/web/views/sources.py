"""Who is first and who repeats: all sources, and one."""

import polars as pl

from retold.runtime.errors import require_choice
from retold.study.details import stored_details
from retold.web.address import Address, Answer
from retold.web.catalog import Catalog, Record, kept
from retold.web.export import as_labels
from retold.web.timeline import count_over_time

ORDERS = (
    *("influence", "documents", "originated", "originated_rate"),
    *("borrowed", "borrowed_rate", "tied", "source"),
)
_COUNTS = ("documents", "originated", "borrowed", "tied")
_OWN_COLUMNS = ("source", *_COUNTS, "influence", "group")
_FACET_VALUES = 12
_SHOWN = 10


def _with_rates(table: pl.DataFrame, documents: int) -> pl.DataFrame:
    """A rate is memes for each document, so that a large source gains nothing by its size."""
    rates = pl.col("originated", "borrowed") / pl.col("documents")
    return table.with_columns(rates.name.suffix("_rate"), coverage=pl.col("documents") / documents)


@kept
def source_table(catalog: Catalog) -> pl.DataFrame:
    return _with_rates(catalog.sources.select(_OWN_COLUMNS), len(catalog.documents))


@kept
def _labels(catalog: Catalog) -> pl.DataFrame:
    """The columns of the table that `trace --sources` was given."""
    details = stored_details(catalog.snapshot)
    known = catalog.sources.select("source").join(details, "source", "left", maintain_order="left")
    return as_labels(known.drop("source"))


def _having(labels: pl.DataFrame, filters: dict[str, list[str]], size: int) -> pl.Series:
    chosen = pl.repeat(True, size, eager=True)
    for name, values in filters.items():
        chosen &= labels[name].is_in(values).fill_null(False)
    return chosen


def _facet(catalog: Catalog, values: pl.Series, chosen: pl.Series) -> list[Record]:
    table = catalog.sources.select(*_COUNTS, "influence", value=values).filter(chosen)
    totals = table.drop_nulls("value").group_by("value").agg(pl.all().sum(), sources=pl.len())
    totals = totals.sort("documents", "value", descending=[True, False]).head(_FACET_VALUES)
    return _with_rates(totals, len(catalog.documents)).to_dicts()


def sources(catalog: Catalog, address: Address) -> Answer:
    table, labels = source_table(catalog), _labels(catalog)
    filters, order = address.filters("by."), address.choice("order", ORDERS)
    for name in filters:
        require_choice("column", name, labels.columns)
    named = (
        table["source"]
        .str.to_lowercase()
        .str.contains(address.text("name").strip().lower(), literal=True)
    )

    def chosen(ignoring: str | None = None) -> pl.Series:
        others = {name: values for name, values in filters.items() if name != ignoring}
        return named & _having(labels, others, len(named))

    if labels.width:
        table = table.with_columns(columns=labels.to_struct())
    table = table.filter(chosen()).sort(order, descending=order != "source", maintain_order=True)
    data = {
        "total": len(table),
        "order": order,
        "facets": {cell.name: _facet(catalog, cell, chosen(cell.name)) for cell in labels},
        "sources": address.page_of(table).to_dicts(),
    }
    return Answer(data, lambda: table.unnest("columns", separator=".") if labels.width else table)


@kept
def _source_flow(catalog: Catalog) -> pl.DataFrame:
    numbers = catalog.source_numbers
    edges = catalog.flow.with_columns(
        borrower=numbers.gather(catalog.flow["row"]), lender=numbers.gather(catalog.flow["earlier"])
    )
    pairs = edges.drop_nulls().group_by("borrower", "lender")
    largest = pl.col("row", "earlier").get(pl.col("weight").arg_max())
    return pairs.agg(largest, words=pl.sum("weight").round(3))


def _partners(catalog: Catalog, number: int, own: str, other: str) -> list[Record]:
    edges = _source_flow(catalog).filter(pl.col(own) == number)
    edges = edges.sort("words", other, descending=[True, False]).head(_SHOWN)
    return edges.select(
        catalog.sources["source"].gather(edges[other]),
        "words",
        later_id=catalog.column("id", edges["row"]),
        earlier_id=catalog.column("id", edges["earlier"]),
    ).to_dicts()


def source(catalog: Catalog, address: Address) -> Answer:
    name = address.required("name")
    number = catalog.find_source(name)
    rows = (catalog.source_numbers == number).arg_true()
    held = catalog.holders.filter(catalog.source_numbers.gather(catalog.holders["row"]) == number)
    listed = catalog.memes.select("number", "rank", "first_source")[held["number"].unique()]
    listed = listed.drop_nulls("rank").sort("rank")
    first = pl.col("first_source").eq_missing(name)
    data = {
        "source": source_table(catalog).row(number, named=True),
        "columns": {cell.name: cell[number] for cell in _labels(catalog)},
        "timeline": count_over_time([catalog.instants(rows)], catalog.grain),
        "borrows_from": _partners(catalog, number, "borrower", "lender"),
        "lends_to": _partners(catalog, number, "lender", "borrower"),
        "first": catalog.summarize_memes(listed.filter(first)["number"][:_SHOWN]).to_dicts(),
        "other": catalog.summarize_memes(listed.filter(~first)["number"][:_SHOWN]).to_dicts(),
    }
    return Answer(data, lambda: catalog.summarize_memes(listed["number"]))
