"""The documents' own links to each other, as their `links` column gives them."""

import polars as pl


def list_links(documents: pl.DataFrame, first_row: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give each `name` that a row `a` links to, and each that a row `b` has: its id and address."""
    rows = documents.select(pl.selectors.by_name("id", "url", "links", require_all=False))
    rows = rows.with_columns(a=first_row + pl.int_range(pl.len(), dtype=pl.Int32))
    if rows.schema.get("links") != pl.List(pl.String):
        rows = rows.clear().with_columns(links=pl.lit([], pl.List(pl.String)))
    names = pl.concat(
        rows.select(b="a", name=pl.col(column).cast(pl.String), is_address=column == "url")
        for column in ("id", "url")
        if column in rows
    )
    return rows.select("a", name="links").explode("name").drop_nulls(), names.drop_nulls()


def resolve_links(links: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Resolve links against ids, then addresses. Others lead out of the corpus."""
    names = names.sort("is_address", maintain_order=True).unique("name", keep="first")
    links = links.join(names, on="name").drop("name", "is_address")
    links = links.filter(pl.col("a") != pl.col("b"))
    return links.unique().sort("a", "b").with_columns(weight=1.0)


def is_in_flow(links: pl.DataFrame, flow: pl.DataFrame) -> pl.Expr:
    if links.is_empty():
        return pl.lit(False)
    return pl.struct("a", "b").is_in(flow.select(pl.struct("a", "b")).to_series().implode())
