"""Measures that compare the shingles of two texts, and so can be searched through an index."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from retold.measures.base import Measure
from retold.measures.shingling import Shingle, map_shingles, parse_shingle
from retold.runtime.arrays import Array, Floats, Hashes, Ints, Rows, offsets_of
from retold.runtime.jit import kernel
from retold.runtime.threads import run_tasks

# Weights are whole numbers of this unit, so that a sum is the same in any order.
UNIT = 2.0**-31


class Vectors(NamedTuple):
    """A vector of length 1 for each row. Features are numbered, and listed, rarest first."""

    offsets: Ints
    features: NDArray[np.uint32]
    weights: NDArray[np.uint32]
    dimensions: int


class Counts(NamedTuple):
    """How often each feature stands in each row of a block."""

    offsets: Ints
    features: NDArray[np.uint32]
    counts: Array


class Frequencies(NamedTuple):
    """How many of a larger list of texts hold each shingle. The hashes are sorted."""

    hashes: Hashes
    holders: Ints
    texts: int


class SparseMeasure(Measure):
    """`sizes` counts each row's distinct shingles."""

    sizes: Ints
    # Where the texts are only some of a corpus: its counts, and each feature's place in them.
    frequencies: Frequencies | None = None
    places: Ints

    def __init__(self, texts: pl.Series, *, shingle: str | Shingle = "char:3") -> None:
        self.texts = texts
        self.shingle = shingle if isinstance(shingle, Shingle) else parse_shingle(shingle)
        # A search leaves its index here for the next one.
        self.indexes: dict[int, Any] = {}

    @abstractmethod
    def least_cosine(self, scores: Floats) -> Floats:
        """The least cosine that the vectors of a pair can have, if it reaches a score."""

    @abstractmethod
    def _weigh(self, block: Counts, holders: Ints) -> Floats:
        """Weigh each entry of a block, given the number of rows that hold each feature."""

    @cached_property
    def vectors(self) -> Vectors:
        blocks = list(map_shingles(lambda block: block, self.texts, self.shingle))
        numbered, occurrences = _number_shingles(blocks)
        ranks = np.empty(occurrences.size, np.uint32)
        ranks[np.argsort(occurrences, kind="stable")] = np.arange(ranks.size)
        if self.frequencies is not None:
            hashes = np.empty(ranks.size, np.uint64)
            for numbers, block in zip(numbered, blocks, strict=True):
                hashes[ranks[numbers.values]] = block.values
            self.places = np.searchsorted(self.frequencies.hashes, hashes)
        del blocks
        counted = run_tasks(lambda block: _count_features(block, ranks), numbered)
        del numbered
        features = np.concatenate([block.features for block in counted])
        if self.frequencies is None:
            holders = np.zeros(ranks.size, np.int64)
            np.add.at(holders, features, 1)
        else:
            holders = self.frequencies.holders[self.places]
        weights = run_tasks(lambda b: _normalize(b.offsets, self._weigh(b, holders)), counted)
        offsets = offsets_of(np.concatenate([np.diff(block.offsets) for block in counted]))
        return Vectors(offsets, features, np.concatenate(weights), ranks.size)


def _number_shingles(blocks: list[Rows]) -> tuple[list[Rows], Ints]:
    """Replace each hash by its number in order of first appearance, and count each number."""
    capacity = 1 << 17
    while True:
        table = np.zeros((2 * capacity, 2), np.uint64)
        occurrences = np.zeros(capacity, np.int64)
        numbered, known = [], 0
        for offsets, hashes in blocks:
            numbered.append(Rows(offsets, np.empty(hashes.size, np.uint32)))
            known = _number(hashes, table, occurrences, known, numbered[-1].values)
            if known < 0:
                break
        else:
            return numbered, occurrences[:known]
        capacity *= 4


@kernel
def _number(hashes: Hashes, table: Hashes, occurrences: Ints, known: int, out: Array) -> int:
    """Give the count of numbers in use, or -1 if they run out. A slot is a hash and number + 1."""
    one = np.uint64(1)
    mask = np.uint64(table.shape[0] - 1)
    for at in range(hashes.size):
        slot = hashes[at] & mask
        while table[slot, 0] != hashes[at] and table[slot, 1] != 0:
            slot = (slot + one) & mask
        if table[slot, 1] == 0:
            if known == occurrences.size:
                return -1
            known += 1
            table[slot, 0], table[slot, 1] = hashes[at], known
        out[at] = table[slot, 1] - one
        occurrences[out[at]] += 1
    return known


def _count_features(block: Rows, ranks: Array) -> Counts:
    rows = np.arange(block.offsets.size, dtype=np.int64) << 32
    keys = np.repeat(rows[:-1], np.diff(block.offsets)) | ranks[block.values]
    keys, counts = np.unique(keys, return_counts=True)
    return Counts(np.searchsorted(keys, rows), keys.astype(np.uint32), counts.astype(np.int32))


@kernel
def _normalize(offsets: Ints, weights: Floats) -> NDArray[np.uint32]:
    scaled = np.empty(weights.size, np.uint32)
    for row in range(offsets.size - 1):
        squares = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            squares += weights[at] * weights[at]
        scale = 1 / (UNIT * np.sqrt(squares))
        for at in range(offsets[row], offsets[row + 1]):
            scaled[at] = np.uint32(weights[at] * scale + 0.5)
    return scaled
