"""The cosine of TF-IDF vectors, weighted as scikit-learn's TfidfVectorizer does by default."""

from threading import local
from typing import override

import numpy as np
import polars as pl

from retold.measures.shingling import Shingle
from retold.measures.sparse import Counts, Frequencies, SparseMeasure, Vectors
from retold.runtime.arrays import Array, Floats, Ids, Ints
from retold.runtime.jit import kernel
from retold.runtime.prefetch import prefetch


class Cosine(SparseMeasure):
    def __init__(
        self,
        texts: pl.Series,
        *,
        shingle: str | Shingle = "char:3",
        frequencies: Frequencies | None = None,
    ) -> None:
        super().__init__(texts, shingle=shingle)
        self.frequencies = frequencies
        self.sizes = np.diff(self.vectors.offsets)
        self._squares = _squared_lengths(self.vectors)
        self._scratch = local()

    @override
    def least_cosine(self, scores: Floats) -> Floats:
        return scores

    @override
    def _weigh(self, block: Counts, holders: Ints) -> Floats:
        texts = len(self.texts) if self.frequencies is None else self.frequencies.texts
        rarity: Floats = np.log((1 + texts) / (1 + holders[block.features])) + 1
        return rarity * block.counts

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        if not hasattr(self._scratch, "dense"):
            self._scratch.dense = np.zeros(self.vectors.dimensions, np.uint32)
        return _cosines(self.vectors, self._squares, self._scratch.dense, a, b)


@kernel
def _squared_lengths(vectors: Vectors) -> Floats:
    """Rounding leaves these a hair from 1. Dividing by them makes equal vectors score exactly 1."""
    offsets, _, weights, _ = vectors
    squares = np.empty(offsets.size - 1)
    for row in range(squares.size):
        total = np.uint64(0)
        for at in range(offsets[row], offsets[row + 1]):
            total += np.uint64(weights[at]) * np.uint64(weights[at])
        squares[row] = max(np.float64(total), 1.0)
    return squares


@kernel
def _cosines(vectors: Vectors, squares: Floats, dense: Array, a: Ids, b: Ids) -> Floats:
    """Dense is all zeros before and after, and holds the current row of a between."""
    offsets, features, weights, _ = vectors
    scores = np.empty(a.size)
    pair = 0
    while pair < a.size:
        row = a[pair]
        for at in range(offsets[row], offsets[row + 1]):
            dense[features[at]] = weights[at]
        while pair < a.size and a[pair] == row:
            far, near = b[min(pair + 8, b.size - 1)], b[min(pair + 3, b.size - 1)]
            prefetch(offsets, far)
            prefetch(squares, far)
            for line in range(5):
                prefetch(features, offsets[near] + 16 * line)
                prefetch(weights, offsets[near] + 16 * line)
            other = b[pair]
            dot = np.uint64(0)
            for at in range(np.uint64(offsets[other]), np.uint64(offsets[other + 1])):
                dot += np.uint64(dense[features[at]]) * np.uint64(weights[at])
            scores[pair] = min(1.0, np.float64(dot) / np.sqrt(squares[row] * squares[other]))
            pair += 1
        for at in range(offsets[row], offsets[row + 1]):
            dense[features[at]] = 0
    return scores
