"""What a task does for `neighbors`: search some texts, and name the rows that it found."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.bands import Sketches, sketch
from retold.knn.graph import Graph
from retold.knn.lsh import sketched_measure
from retold.knn.methods import Method, nearest
from retold.knn.nnctph import search_buckets
from retold.knn.search import Edges, Search, join_edges
from retold.knn.table_search import refuse_over
from retold.knn.threshold import pairs_above
from retold.measures.base import Measure
from retold.runtime.arrays import Ids
from retold.spark.near.banding import WORDS
from retold.spark.near.frequencies import Weighing
from retold.spark.near.texts import to_home
from retold.spark.shards.parcels import Send
from retold.spark.shards.steps import Sends


def best_rows(edges: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """For each text a, its best rows once each, in order. Ties go to the earlier row."""
    edges = edges.sort("a", "score", "b_place", descending=[False, True, False])
    opens = pl.col("a").ne_missing(pl.col("a").shift())
    edges = edges.filter(opens | (pl.col("b_place") != pl.col("b_place").shift()))
    return edges if most is None else edges.filter(ranks("a") <= most)


def ranks(key: str) -> pl.Expr:
    """Count from 1 through each run of equal keys."""
    row = pl.int_range(pl.len(), dtype=pl.Int64)
    return row - (row * pl.col(key).ne_missing(pl.col(key).shift())).cum_max() + 1


class Finding(NamedTuple):
    """k is None for every pair. `within` says that the queries are the targets."""

    build: Callable[..., Measure]
    k: int | None
    min_score: float
    method: Method
    seed: int
    within: bool
    max_rows: int
    weighing: Weighing | None = None

    @property
    def most(self) -> int | None:
        """The rows that a text needs, since one of them may be the row that asks."""
        return self.k and self.k + 1

    def _measure(self, texts: pl.DataFrame) -> Measure:
        frequencies = self.weighing.frequencies(texts) if self.weighing else None
        return self.build(texts["text"], frequencies=frequencies)

    def _search(self, texts: pl.DataFrame, first_target: int) -> Search:
        return Search(texts["text"], self._measure(texts), first_target, self.seed)

    def _graph(self, search: Search) -> Graph:
        k = min((self.k or 1) + search.mirrored, len(search.targets))
        return Graph(search, k, self.min_score)

    def rows(self, texts: pl.DataFrame, edges: Edges) -> pl.DataFrame:
        """From pairs of texts to each text a with the rows of its b."""
        places = texts["place"].to_numpy()
        found = texts.select("members", b="place", neighbor_count="count")[edges.b]
        if self.k is None:
            refuse_over(self.max_rows, int(found["members"].list.len().cast(pl.Int64).sum()))
        found = found.with_columns(a=places[edges.a], score=edges.scores)
        return best_rows(found.explode("members", empty_as_null=False).unnest("members"), self.most)

    def _send(self, search: Search, texts: pl.DataFrame, edges: Edges, *, exact: bool) -> Sends:
        places = texts["place"].to_numpy()
        edges = edges.where((places[edges.a] != places[edges.b]) & (edges.scores >= self.min_score))
        yield to_home("edges", self.rows(texts, edges), "a")
        yield Send("work", pl.DataFrame({"computed": [search.computed], "exact": exact}))

    def _meeting(self, queries: pl.DataFrame, targets: pl.DataFrame) -> tuple[pl.DataFrame, Search]:
        if queries["place"].equals(targets["place"]):
            return queries, self._search(queries, 0)
        texts = pl.concat([queries, targets], how="diagonal_relaxed", rechunk=True)
        search = self._search(texts, len(queries))
        search.mirrored = queries["place"].is_in(targets["place"].implode()).any()
        return texts, search

    def meet(self, queries: pl.DataFrame, targets: pl.DataFrame) -> Sends:
        texts, search = self._meeting(queries, targets)
        if self.k is None:
            edges = pairs_above(search, self.min_score)
            both = join_edges([edges, edges.reversed()]) if search.mutual else edges
            return self._send(search, texts, both, exact=True)
        graph = self._graph(search)
        if search.mirrored:
            own = np.searchsorted(targets["place"].to_numpy(), queries["place"].to_numpy())
            own = (len(queries) + own.clip(max=len(targets) - 1)).astype(np.int32)
            graph.offer_one_way(search.score(np.arange(len(queries), dtype=np.int32), own))
        recall = nearest(search, graph, self.method)
        return self._send(search, texts, graph.edges(), exact=bool(recall and not recall.sampled))

    def count_rows(self, queries: pl.DataFrame, targets: pl.DataFrame) -> Sends:
        """How many rows every pair of these queries would take."""
        texts, search = self._meeting(queries, targets)
        edges = pairs_above(search, self.min_score)
        places, counts = (texts[name].to_numpy() for name in ("place", "count"))
        a, b, _ = edges.where(places[edges.a] != places[edges.b])
        yield Send("rows", pl.DataFrame({"rows": [(1.0 + search.mutual) * counts[a] @ counts[b]]}))

    def in_buckets(self, texts: pl.DataFrame, split: int) -> Sends:
        """The targets of --against are those before the place `split`."""
        texts = texts.sort(pl.col("place") < split, "place")
        first_target = int((texts["place"] >= split).sum()) if split else 0
        if split and not 0 < first_target < len(texts):
            return ()
        search = self._search(texts, first_target)
        graph = self._graph(search)
        search_buckets(search, graph, texts["bucket"].to_numpy())
        return self._send(search, texts, graph.edges(), exact=False)

    def sketch(self, texts: pl.DataFrame) -> Sketches:
        measure = sketched_measure(self._search(texts, 0))
        return sketch(measure, self.method.lsh_threshold, self.seed, WORDS)

    def verify(self, texts: pl.DataFrame, a: Ids, b: Ids) -> Sends:
        search = self._search(texts, 0)
        edges = search.score(a, b)
        if self.within:
            edges = join_edges([edges, edges.reversed() if search.mutual else search.score(b, a)])
        if self.k is not None:
            graph = self._graph(search)
            graph.offer_one_way(edges)
            edges = graph.edges()
        return self._send(search, texts, edges, exact=False)
