"""Every pair at or above a score."""

import numpy as np

from retold.knn.blocks import FEW_PAIRS, score_screened
from retold.knn.postings import pairs_by_postings
from retold.knn.ranges import all_pairs, score_ranges
from retold.knn.search import Edges, Search, join_edges
from retold.measures.sparse import SparseMeasure
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Ids


def pairs_above(search: Search, min_score: float, rows: Ids | None = None) -> Edges:
    """Exactly those of the given queries, or of the whole search, once each if it is mutual."""

    def keep(edges: Edges) -> Edges:
        return edges.where(edges.scores >= min_score)

    measure = search.measure
    if isinstance(measure, SparseMeasure) and min_score > 0:
        return pairs_by_postings(search, min_score, rows)
    if isinstance(measure, StringMeasure) and search.pairs > FEW_PAIRS:
        floors = np.full(len(search.queries), float(min_score))
        return join_edges(score_screened(search, measure, floors, rows, keep)[0])
    return join_edges(score_ranges(search, all_pairs(search, rows), keep, "Comparing"))
