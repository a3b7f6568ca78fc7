"""Score a flow graph against the true who-copied-whom edges."""

from typing import NamedTuple

import polars as pl

from retold.evaluation.shares import share

_EDGE = ["document", "borrows_from"]


class FlowScores(NamedTuple):
    precision: float | None
    recall: float | None
    heaviest: float | None
    found_edges: int
    gold_edges: int


def score_flow(flow: pl.DataFrame, gold: pl.DataFrame) -> FlowScores:
    """Compare edges. `heaviest` is the share of gold borrowers whose heaviest edge is true.

    A borrower whose heaviest edges tie gets the share of them that are true.
    """
    gold = gold.select(_EDGE).unique()
    edges = flow.group_by(_EDGE).agg(pl.sum("weight"))
    edges = edges.join(gold.with_columns(true=True), on=_EDGE, how="left").with_columns(
        pl.col("true").fill_null(False)
    )
    heaviest = edges.filter(pl.col("weight") == pl.max("weight").over("document"))
    credit = heaviest.group_by("document").agg(pl.mean("true")).sort("document")
    return FlowScores(
        precision=share(edges["true"].sum(), len(edges)),
        recall=share(edges["true"].sum(), len(gold)),
        heaviest=share(credit["true"].sum(), gold["document"].n_unique()),
        found_edges=len(edges),
        gold_edges=len(gold),
    )
