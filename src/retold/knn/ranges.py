"""Score each row against a stretch of a pool: a window, a bucket, or everything."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.graph import Graph
from retold.knn.search import Edges, Search
from retold.runtime.arrays import Ids, Ints, offsets_of
from retold.runtime.threads import run_tasks

_PAIRS_IN_A_TASK = 1 << 17


class Ranges(NamedTuple):
    """rows[i] meets pool[starts[i] : stops[i]]."""

    rows: Ids
    starts: Ints
    stops: Ints
    pool: Ids


def as_ids(rows: range) -> Ids:
    return np.arange(rows.start, rows.stop, dtype=np.int32)


def score_ranges[R](
    search: Search, ranges: Ranges, take: Callable[[Edges], R], label: str = ""
) -> list[R]:
    """Score the pairs a part at a time, on all threads, and hand each part to take."""
    sizes = np.maximum(ranges.stops - ranges.starts, 0)
    ends = offsets_of(sizes)

    def score(first: int) -> R:
        pairs = np.arange(first, min(first + _PAIRS_IN_A_TASK, ends[-1]))
        low, high = np.searchsorted(ends, pairs[[0, -1]], side="right")
        taken = np.diff(ends[low - 1 : high + 1].clip(first, pairs[-1] + 1))
        owner = np.repeat(np.arange(low - 1, high), taken)
        a, b = ranges.rows[owner], ranges.pool[ranges.starts[owner] + pairs - ends[owner]]
        return take(search.score(a[a != b], b[a != b]))

    return run_tasks(score, range(0, ends[-1], _PAIRS_IN_A_TASK), label)


def all_pairs(search: Search, rows: Ids | None = None) -> Ranges:
    """Every pair of the search once, or every pair of the given queries."""
    pool = as_ids(search.targets)
    once = rows is None and search.mutual
    rows = as_ids(search.queries) if rows is None else rows
    starts = rows.astype(np.int64) + 1 if once else np.zeros(len(rows), np.int64)
    return Ranges(rows, starts, np.full(len(rows), len(pool)), pool)


def offer_first_targets(search: Search, graph: Graph, rows: Ids | None = None) -> None:
    """Fill the rows that are short. A search may skip pairs that score 0: such ties go by row."""
    rows = as_ids(search.queries) if rows is None else rows
    if graph.min_score <= 0:
        every = all_pairs(search, rows[graph.best.scores[rows, -1] <= 0])
        first = every._replace(stops=np.minimum(every.stops, graph.k + 1))
        score_ranges(search, first, graph.offer_one_way)


def offer_sorted_windows(search: Search, graph: Graph) -> None:
    """Offer the texts that stand nearest in alphabetical order, read forwards and backwards."""
    width = max(graph.k, 8)
    for keys in (search.texts, search.texts.str.reverse()):
        order = keys.arg_sort().cast(pl.Int32).to_numpy(writable=True)
        is_query, is_target = order < len(search.queries), order >= search.first_target
        pool, after = order[is_target], np.cumsum(is_target)[is_query]
        starts = after if search.mutual else np.maximum(after - width - 1, 0)
        ranges = Ranges(order[is_query], starts, np.minimum(after + width, len(pool)), pool)
        score_ranges(search, ranges, graph.offer, "Sorted neighbours")
