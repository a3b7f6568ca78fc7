"""Three ways to find the pairs that reach a threshold, among any subset of one list of texts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import override

import numpy as np
import polars as pl

from retold.knn.bands import sketch
from retold.knn.inverted import invert
from retold.knn.lsh import banded_pairs
from retold.knn.postings import possible_pairs
from retold.knn.search import Edges, Search, join_edges
from retold.knn.threshold import pairs_above
from retold.measures.base import Measure
from retold.measures.jaccard import Jaccard
from retold.measures.sparse import SparseMeasure
from retold.runtime.arrays import Bools, Ids
from retold.runtime.waves import stream_tasks

type Wanted = Callable[[Ids, Ids], Bools]

_BLOCK_ROWS = 256


class Finder(ABC):
    # Whether a row's cost has a bound, however many rows are like it.
    bounded = False

    def __init__(self, measure: Measure, threshold: float) -> None:
        self.measure = measure
        self.threshold = threshold

    @abstractmethod
    def pairs(self, targets: Ids, queries: Ids | None, wanted: Wanted) -> Iterator[Edges]:
        """Give pairs (query, target). Without queries, each target looks among lower rows."""

    def _verify(self, a: Ids, b: Ids, wanted: Bools) -> Edges:
        a, b = a[wanted], b[wanted]
        scores = self.measure.score(a, b)
        return Edges(a, b, scores).where(scores >= self.threshold)


class LshFinder(Finder):
    """Nearly all pairs, in linear time. Rows of different groups do not share buckets."""

    bounded = True

    def __init__(self, measure: Jaccard, threshold: float, groups: Ids, seed: int) -> None:
        super().__init__(measure, threshold)
        self._sketches = sketch(measure, threshold, seed)
        self._sketches.keys[:] ^= groups.astype(np.uint32)

    @override
    def pairs(self, targets: Ids, queries: Ids | None, wanted: Wanted) -> Iterator[Edges]:
        return banded_pairs(
            self._sketches, np.sort(targets), queries, lambda a, b: self._verify(a, b, wanted(a, b))
        )


class PostingsFinder(Finder):
    """Every pair, under a measure that compares shingles."""

    measure: SparseMeasure

    @override
    def pairs(self, targets: Ids, queries: Ids | None, wanted: Wanted) -> Iterator[Edges]:
        postings = invert(self.measure.vectors, targets)
        rows = targets if queries is None else queries

        def work(start: int) -> Edges:
            block = rows[start : start + _BLOCK_ROWS]
            return join_edges(
                [
                    self._verify(a, b, wanted(a, b) & ((a > b) | (queries is not None)))
                    for a, b in possible_pairs(self.measure, postings, block, self.threshold)
                ]
            )

        return stream_tasks(work, range(0, rows.size, _BLOCK_ROWS), "Searching the index")


class StringFinder(Finder):
    """Every pair, under a measure whose score of two texts does not depend on the others."""

    def __init__(
        self, texts: pl.Series, build: Callable[[pl.Series], Measure], threshold: float
    ) -> None:
        super().__init__(build(texts), threshold)
        self._texts = texts
        self._build = build

    @override
    def pairs(self, targets: Ids, queries: Ids | None, wanted: Wanted) -> Iterator[Edges]:
        rows = np.sort(targets) if queries is None else np.concatenate([queries, targets])
        texts = self._texts.gather(rows)
        search = Search(texts, self._build(texts), rows.size - targets.size)
        a, b, scores = pairs_above(search, self.threshold)
        if search.mutual:
            a, b = np.maximum(a, b), np.minimum(a, b)
        a, b = rows[a], rows[b]
        yield Edges(a, b, scores).where(wanted(a, b) & ((a > b) | (queries is not None)))
