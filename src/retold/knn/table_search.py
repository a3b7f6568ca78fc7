"""From the rows of one or two tables to a search of their distinct texts, and back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from retold.knn.copies import Copies, expand_all, expand_nearest
from retold.knn.graph import Graph
from retold.knn.lsh import lsh_pairs
from retold.knn.methods import Method, nearest
from retold.knn.recall import EXACT, Recall
from retold.knn.search import Edges, Search, join_edges
from retold.knn.threshold import pairs_above
from retold.measures.base import Measure
from retold.runtime.arrays import Array
from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.values import count_rows

MOST_ROWS = 100_000_000  # About 8 GB while the table is being made.

SAMPLED_FOR_SIZE = 128


def refuse_over(limit: int, rows: float) -> None:
    if rows > limit:
        raise InputError(
            f"The result would have about {rows:,.0f} rows, and the limit is {limit:,}. Raise "
            "--min-score, give a smaller -k, or collapse exact copies with --distinct."
        )


def refuse_nearest(limit: int, rows: int, min_score: float) -> None:
    """With a cutoff the table may be short, but room is still made for k neighbours a row."""
    refuse_over(max(limit, MOST_ROWS) if min_score else limit, rows)


def warn_blank(rows: int) -> None:
    if rows:
        warn(f"No text in {count_rows(rows)}. Such rows have no neighbours.")


def note_unserved(served: int, asked: int) -> None:
    if served < asked:
        note(f"{asked - served:,} of {asked:,} rows got no neighbour.")


@dataclass
class TableSearch:
    """Without targets, the queries look among themselves."""

    queries: Copies
    targets: Copies | None
    search: Search
    max_rows: int

    @staticmethod
    def of(
        sides: list[Copies],
        measure: Callable[[pl.Series], Measure],
        seed: int,
        max_rows: int = MOST_ROWS,
    ) -> TableSearch:
        """sides has the queries, and may have targets after them."""
        # With no queries before them, the targets would be taken for a search among themselves.
        searched = sides if len(sides[0].distinct) else sides[:1]
        texts = pl.concat([side.distinct for side in searched], rechunk=True)
        targets = sides[1] if len(sides) > 1 else None
        first_target = len(sides[0].distinct) if targets else 0
        search = Search(texts, measure(texts), first_target, seed)
        return TableSearch(sides[0], targets, search, max_rows)

    def _from_zero(self, edges: Edges) -> Edges:
        return edges._replace(b=edges.b - np.int32(self.search.first_target))

    def nearest(self, k: int, min_score: float, method: Method) -> tuple[Edges, Recall | None]:
        """Each row's k nearest rows."""
        others = int((self.targets or self.queries).counts.sum()) - (self.targets is None)
        k = max(min(k, others), 1)
        refuse_nearest(self.max_rows, int(self.queries.counts.sum()) * k, min_score)
        graph = Graph(self.search, min(k, len(self.search.targets)), min_score)
        recall = nearest(self.search, graph, method) if self.search.pairs else EXACT
        return expand_nearest(self._from_zero(graph.edges()), self.queries, self.targets, k), recall

    def _rows_met(self, edges: Edges) -> Array:
        """For one row of each query text, the rows that it would be paired with."""
        counts = (self.targets or self.queries).counts[self._from_zero(edges).b]
        met = np.bincount(edges.a, counts, len(self.queries.distinct))
        return met if self.targets else met + self.queries.counts - 1

    def all_above(self, min_score: float, method: Method) -> tuple[Edges, Recall | None]:
        """Every pair of rows at or above a score."""
        search, of_row = self.search, self.queries.of_row[self.queries.of_row >= 0]
        if len(of_row) * (self.targets or self.queries).counts.sum() > self.max_rows:
            drawn = np.random.default_rng(search.seed).choice(of_row, SAMPLED_FOR_SIZE)
            met = self._rows_met(pairs_above(search, min_score, np.unique(drawn)))
            refuse_over(self.max_rows, met[drawn].mean() * len(of_row))
        if method.name == "lsh":
            found = lsh_pairs(search, method.lsh_threshold)
            edges = join_edges([part.where(part.scores >= min_score) for part in found])
        else:
            edges = pairs_above(search, min_score)
        if search.mutual:
            edges = join_edges([edges, edges.reversed()])
        refuse_over(self.max_rows, float(self._rows_met(edges) @ self.queries.counts))
        rows = expand_all(self._from_zero(edges), self.queries, self.targets)
        return rows, None if method.name == "lsh" else EXACT
