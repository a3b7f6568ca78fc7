"""The least work that reaches a stated recall.

A sample of rows is answered exactly, apart from the graph. It tells how much effort to start with,
and then whether the graph is good enough. Recall only rises with effort, so stopping at the first
effort whose interval clears the target keeps the interval's confidence.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from retold.knn.descent import descend
from retold.knn.exact import exact, exact_answers, finish_exactly, guess
from retold.knn.graph import Graph
from retold.knn.postings import nearest_by_postings
from retold.knn.ranges import as_ids, offer_first_targets, offer_sorted_windows
from retold.knn.recall import EXACT, Answers, Recall, sample_rows
from retold.knn.search import Edges, Search
from retold.knn.sieve import Sieve
from retold.measures.sparse import SparseMeasure
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Array, Ids

# With fewer pairs than this for each query, an approximation saves nothing.
_FEW_PAIRS_FOR_A_QUERY = 2000
_SHARES = 8

# Each step works on the graph, and gives the answers to judge it by. None is left if exact search
# is the better next step.
type Steps = Iterator[Answers]


def _depth_needed(
    sieve: Sieve, graph: Graph, answers: Answers, target: float, deepest: float
) -> int | None:
    """How many candidates a row needs on top of what the graph holds, if deepest are enough."""

    def right(edges: Edges, ranks: Array) -> pl.DataFrame:
        rows = np.searchsorted(answers.rows, edges.a)
        found = pl.DataFrame({"row": rows, "b": edges.b, "rank": ranks.astype(np.int64)})
        return found.filter((edges.scores >= answers.worst[rows]) & (edges.a != edges.b))

    def ranked(edges: Edges, levels: Array) -> pl.DataFrame:
        found = pl.DataFrame({"a": edges.a, "level": levels})
        ranks = found.select(pl.col("level").rank("ordinal", descending=True).over("a"))
        return right(edges, ranks.to_series().to_numpy())

    def clears(depth: int) -> bool:
        found = np.bincount(firsts.filter(pl.col("rank") <= depth)["row"], None, len(answers.rows))
        return answers.recall(np.minimum(found, answers.wanted)).low >= target

    held = graph.edges(answers.rows)
    parts = [right(held, np.zeros_like(held.a))]
    tried = 0
    while True:
        firsts = pl.concat(parts).group_by("row", "b").agg(pl.col("rank").min())
        if clears(tried):
            return bisect_left(range(tried), True, key=clears)
        if tried >= deepest:
            return None
        tried = int(min(max(3 * tried, 64 * graph.k), deepest + 1))
        parts[1:] = sieve.score(answers.rows, tried, ranked)


def _sift(search: Search, measure: StringMeasure, graph: Graph, rows: Ids, target: float) -> Steps:
    sieve, queries = Sieve(search, measure), as_ids(search.queries)
    guesses = Graph(search, graph.k, graph.min_score)
    guess(sieve, guesses, rows)
    answers, work = exact_answers(search, guesses, rows)
    del guesses
    # A mutual search meets each pair once, but must keep it for the lower of two floors.
    deepest = min(sieve.depth_for(work * (0.8 if search.mutual else 1)), len(search.targets))
    depth = None
    if deepest > 0 and answers.can_show(target):
        offer_sorted_windows(search, graph)
        depth = _depth_needed(sieve, graph, answers, target, deepest)
    if depth is None:
        guess(sieve, graph, queries)
        return
    if depth > 0:
        sieve.offer(graph, queries, depth)
    yield answers
    # What is missing by now is little, so go deeper for a share of the rows at a time.
    while (depth := max(2 * depth, 4 * graph.k)) <= deepest:
        for share in range(_SHARES):
            sieve.offer(graph, queries[share::_SHARES], depth)
            yield answers


def _read_postings(search: Search, graph: Graph, rows: Ids, target: float) -> Steps:
    trial = Graph(search, graph.k, graph.min_score)
    answers, _ = exact_answers(search, trial, rows)
    offer_first_targets(search, trial, rows)
    if not answers.can_show(target):
        return
    # A level does not build on the one before, so find on the sample which to start at. In the
    # whole search a row also hears from those that find it, which adds a little.
    enough = target - 0.01 * search.mutual
    for effort in count():
        if nearest_by_postings(search, trial, rows, effort):
            return
        if answers.recall(answers.found(trial)).low >= enough:
            nearest_by_postings(search, graph, as_ids(search.queries), effort)
            offer_first_targets(search, graph)
            yield answers


def _descend(search: Search, graph: Graph, rows: Ids, target: float) -> Steps:
    answers, _ = exact_answers(search, graph, rows)
    width = max(graph.k, 10)
    while answers.can_show(target) and search.computed < search.pairs // 4:
        descend(search, graph, width)
        width *= 2
        yield answers


def auto(search: Search, graph: Graph, target: float) -> Recall:
    queries = len(search.queries)
    # About a tenth of the work. A smaller sample has a wider margin, and clearing it is work too.
    size = int(np.clip(queries // 128, 300, 2000))
    if search.pairs <= max(_FEW_PAIRS_FOR_A_QUERY * queries, 2 * size * len(search.targets)):
        exact(search, graph)
        return EXACT
    rows = sample_rows(search, size, purpose=1)
    if isinstance(search.measure, StringMeasure):
        steps = _sift(search, search.measure, graph, rows, target)
    elif isinstance(search.measure, SparseMeasure):
        steps = _read_postings(search, graph, rows, target)
    else:
        steps = _descend(search, graph, rows, target)
    for answers in steps:
        if (recall := answers.recall(answers.found(graph))).low >= target:
            return recall
    finish_exactly(search, graph)
    return EXACT
