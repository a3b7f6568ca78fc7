"""Which of two texts makes the better representative."""

import polars as pl

from retold.tables.documents import Documents

PREFERENCES = ("earliest", "latest", "longest")


def merits(documents: Documents, prefer: str) -> pl.DataFrame:
    shortness = -documents.texts.str.len_chars().cast(pl.Int64) if prefer == "longest" else 0
    return documents.table.select("time").with_columns(shortness=shortness)


def best_first(rows: pl.DataFrame, prefer: str) -> pl.DataFrame:
    """Sort by merits and then by `row`. Rows without a time come last."""
    keys = ["shortness"] * (prefer == "longest") + ["time", "row"]
    return rows.sort(keys, descending=prefer == "latest", nulls_last=True, maintain_order=True)
