"""Collapse exact copies before a search, and give each its neighbours afterwards."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.graph import EMPTY, Best, insert, new_best
from retold.knn.search import Edges, join_edges
from retold.runtime.arrays import Floats, Ids, Ints, Rows, offsets_of
from retold.runtime.jit import bare_kernel


class Copies(NamedTuple):
    """distinct is in input order. of_row gives each row's place in it, or -1 if it is blank."""

    distinct: pl.Series
    of_row: Ids
    first_rows: Ids
    counts: Ints

    def members(self) -> Rows:
        """The rows of each distinct text, in input order."""
        rows = pl.DataFrame({"text": self.of_row}).with_row_index().sort("text", "index")["index"]
        offsets = offsets_of(self.counts)
        return Rows(offsets, rows.to_numpy()[len(rows) - offsets[-1] :].astype(np.int32))

    def firsts_only(self) -> Copies:
        """As if each later copy were blank."""
        of_row = np.full_like(self.of_row, -1)
        of_row[self.first_rows] = np.arange(len(self.distinct))
        return self._replace(of_row=of_row, counts=np.ones_like(self.counts))


def collapse(texts: pl.Series) -> Copies:
    found = (
        texts.to_frame("text")
        .with_row_index("row")
        .select(first=pl.col("row").min().over("text"), filled=pl.col("text").str.contains(r"\S"))
    )
    first, filled = found["first"].to_numpy(), found["filled"].fill_null(False).to_numpy()
    is_first = filled & (first == np.arange(len(texts)))
    of_row = np.where(filled, np.cumsum(is_first)[first] - 1, -1).astype(np.int32)
    first_rows = np.flatnonzero(is_first).astype(np.int32)
    return Copies(texts.gather(first_rows), of_row, first_rows, np.bincount(of_row[filled]))


@bare_kernel
def _offer_members(best: Best, a: Ids, b: Ids, scores: Floats, members: Rows) -> None:
    most = best.neighbors.shape[1]
    for at in range(a.size):
        start, stop = members.offsets[b[at]], members.offsets[b[at] + 1]
        for row in members.values[start : min(stop, start + most)]:
            insert(best, a[at], row, scores[at])


def with_self(edges: Edges, texts: int) -> Edges:
    own = np.arange(texts, dtype=np.int32)
    return join_edges([Edges(own, own, np.ones(texts)), edges])


def expand_nearest(edges: Edges, queries: Copies, targets: Copies | None, k: int) -> Edges:
    """From the k nearest texts of each text to the k nearest rows of each row, best first."""
    if targets is None:
        edges = with_self(edges, len(queries.distinct))
    # One more than k, since a row will find itself among its text's nearest.
    best = new_best(len(queries.distinct), k + 1, 0.0)
    _offer_members(best, *edges, (targets or queries).members())
    rows = np.flatnonzero(queries.of_row >= 0).astype(np.int32)
    neighbors = best.neighbors[queries.of_row[rows]]
    kept = neighbors != EMPTY
    if targets is None:
        kept &= neighbors != rows[:, None]
    kept[:, k] &= ~kept[:, :k].all(axis=1)
    scores = best.scores[queries.of_row[rows]][kept]
    return Edges(np.repeat(rows, kept.sum(axis=1)), neighbors[kept], scores)


def expand_all(edges: Edges, queries: Copies, targets: Copies | None) -> Edges:
    """From pairs of texts to every pair of their rows, each row's best first."""

    def rows(copies: Copies, text: str, row: str) -> pl.LazyFrame:
        return pl.LazyFrame({text: copies.of_row, row: np.arange(len(copies.of_row), dtype="i4")})

    if targets is None:
        edges = with_self(edges, len(queries.distinct))
    pairs = (
        pl.LazyFrame(edges._asdict())
        .join(rows(queries, "a", "row"), on="a")
        .join(rows(targets or queries, "b", "neighbor"), on="b")
        .filter((pl.col("row") != pl.col("neighbor")) | (targets is not None))
        .select("row", "neighbor", "scores")
        .sort("row", "scores", "neighbor", descending=[False, True, False])
        .collect()
    )
    return Edges(*(column.to_numpy() for column in pairs))
