"""The true nearest neighbours."""

import numpy as np

from retold.knn.blocks import FEW_PAIRS, score_screened
from retold.knn.graph import Graph
from retold.knn.postings import nearest_by_postings
from retold.knn.ranges import all_pairs, as_ids, offer_first_targets, score_ranges
from retold.knn.recall import Answers
from retold.knn.search import Search
from retold.knn.sieve import Sieve
from retold.measures.sparse import SparseMeasure
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Ids


def guess(sieve: Sieve, graph: Graph, rows: Ids) -> None:
    """Raise the floors, so that the screen drops most pairs. More pairs repay more guesses."""
    depth = (graph.k + 1) * min(max(sieve.size // 2000, 3), 24)
    sieve.score(rows, depth, lambda edges, _: graph.offer_one_way(edges))


def finish_exactly(search: Search, graph: Graph, rows: Ids | None = None) -> int:
    """Make these rows of the graph exact, or all. Give the work done, in scores of one pair."""
    measure, before = search.measure, search.computed
    offer = graph.offer if rows is None else graph.offer_one_way
    if isinstance(measure, SparseMeasure):
        nearest_by_postings(search, graph, as_ids(search.queries) if rows is None else rows, None)
        offer_first_targets(search, graph, rows)
    elif isinstance(measure, StringMeasure) and search.pairs > FEW_PAIRS:
        # A copy of the floors, so that the work does not depend on which thread gets ahead.
        return score_screened(search, measure, np.copy(graph.best.floors), rows, offer)[1]
    else:
        score_ranges(search, all_pairs(search, rows), offer, "Comparing")
    return search.computed - before


def exact_answers(search: Search, graph: Graph, rows: Ids) -> tuple[Answers, float]:
    """Also the work for one row. What the graph holds speeds this up, but nothing flows back."""
    truth = Graph(search, graph.k, graph.min_score)
    truth.offer_one_way(graph.edges(rows))
    work = finish_exactly(search, truth, rows)
    return Answers.of(truth, rows, mirrored=search.mirrored), work / len(rows)


def exact(search: Search, graph: Graph) -> None:
    if isinstance(search.measure, StringMeasure) and search.pairs > FEW_PAIRS:
        guess(Sieve(search, search.measure), graph, as_ids(search.queries))
    finish_exactly(search, graph)
