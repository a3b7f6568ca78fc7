"""Nearest neighbours, and all pairs above a score, for measures that compare shingles."""

from collections.abc import Iterator

import numpy as np

from retold.knn.graph import Graph
from retold.knn.inverted import Limits, Postings, candidates, invert
from retold.knn.search import Edges, Search, join_edges
from retold.measures.sparse import SparseMeasure
from retold.runtime.arrays import Floats, Ids
from retold.runtime.threads import run_blocks

_BLOCK_ROWS = 256
_FIRST_POSTINGS = 4000
# An exact search costs about as much as reading this share of its postings.
_EXACT_SHARE = 0.2


def _indexed(search: Search) -> tuple[SparseMeasure, Postings]:
    measure, first = search.measure, search.first_target
    assert isinstance(measure, SparseMeasure)
    if first not in measure.indexes:
        targets = np.arange(first, len(search.texts), dtype=np.int32)
        measure.indexes[first] = invert(measure.vectors, targets)
    return measure, measure.indexes[first]


def nearest_by_postings(search: Search, graph: Graph, rows: Ids, effort: int | None) -> bool:
    """Offer candidates for some queries, and say whether their neighbours are now exact.

    Each level of effort is about 1.4 times the work of the last, and None is exact.
    """
    _, postings = _indexed(search)
    if effort is not None and _limits(effort, graph.k).postings < postings.work * _EXACT_SHARE:
        _offer(search, graph, rows, _limits(effort, graph.k))
        return False
    # A first look raises the floors, which spare the exact search most of the index.
    _offer(search, graph, rows, _limits(2, graph.k))
    _offer(search, graph, rows, Limits())
    return True


def _limits(effort: int, k: int) -> Limits:
    return Limits(int(_FIRST_POSTINGS * 1.4**effort), int(3 * (k + 5) * 1.2**effort))


def _offer(search: Search, graph: Graph, rows: Ids, limits: Limits) -> None:
    measure, postings = _indexed(search)
    # A copy, so that no row's work depends on how far another thread has come.
    floors = measure.least_cosine(graph.best.floors[rows])

    def work(start: int, stop: int) -> None:
        block = slice(start, stop)
        for a, b in candidates(measure.vectors, postings, rows[block], floors[block], limits):
            graph.offer(search.score(a, b))

    run_blocks(work, rows.size, _BLOCK_ROWS, "Searching the index")


def pairs_by_postings(search: Search, min_score: float, rows: Ids | None = None) -> Edges:
    """Give every pair that reaches a score above 0: once, or with `rows`, all that those have."""
    measure, postings = _indexed(search)
    once = rows is None and search.mutual
    queries = np.arange(len(search.queries), dtype=np.int32) if rows is None else rows

    def work(start: int, stop: int) -> Edges:
        parts = []
        for a, b in possible_pairs(measure, postings, queries[start:stop], min_score):
            edges = search.score(a[a < b], b[a < b]) if once else search.score(a, b)
            parts.append(edges.where(edges.scores >= min_score))
        return join_edges(parts)

    return join_edges(run_blocks(work, queries.size, _BLOCK_ROWS, "Searching the index"))


def possible_pairs(
    measure: SparseMeasure, postings: Postings, rows: Ids, min_score: float
) -> Iterator[tuple[Ids, Ids]]:
    floors: Floats = measure.least_cosine(np.full(rows.size, float(min_score)))
    return candidates(measure.vectors, postings, rows, floors, Limits())
