"""The share of two texts' distinct shingles that both hold."""

from typing import override

import numpy as np
import polars as pl

from retold.measures.shingling import Shingle, map_shingles
from retold.measures.sparse import Counts, SparseMeasure
from retold.runtime.arrays import Floats, Hashes, Ids, Ints, Rows, offsets_of
from retold.runtime.jit import inline, kernel
from retold.runtime.prefetch import prefetch

# Tables are this sparse, while they fit the cache, so that a look-up seldom meets a second slot.
_SLOTS_PER_SHINGLE = 8
_CACHED_SLOTS = 1 << 17


class Jaccard(SparseMeasure):
    """`sets` holds each row's distinct shingle hashes, in no order. None of them is zero."""

    def __init__(self, texts: pl.Series, *, shingle: str | Shingle = "char:3") -> None:
        super().__init__(texts, shingle=shingle)
        sizes, hashes = [], bytearray()  # It grows in place, so nothing is held twice.
        for block_sizes, block_hashes in map_shingles(_drop_repeats, texts, self.shingle):
            sizes.append(block_sizes)
            hashes += block_hashes.data
        self.sizes = np.concatenate(sizes)
        self.sets = Rows(offsets_of(self.sizes), np.frombuffer(hashes, np.uint64))

    @override
    def least_cosine(self, scores: Floats) -> Floats:
        return 2 * scores / (1 + scores)

    @override
    def _weigh(self, block: Counts, holders: Ints) -> Floats:
        return np.ones(block.features.size)

    @override
    def score(self, a: Ids, b: Ids) -> Floats:
        return _jaccards(self.sets, a, b)


@inline
def _slots(shingles: int) -> int:
    slots = 64
    while slots < max(min(_SLOTS_PER_SHINGLE * shingles, _CACHED_SLOTS), 2 * shingles):
        slots *= 2
    return slots


@inline
def _find(table: Hashes, mask: np.uint64, shingle: np.uint64) -> np.uint64:
    """The slot that holds the shingle, or else the empty one where it belongs."""
    slot = shingle & mask
    while min(table[slot], table[slot] ^ shingle) != 0:  # One branch, so it is well predicted.
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _drop_repeats(block: Rows) -> tuple[Ints, Hashes]:
    """Give each row's size, and the hashes, which it rewrites in place."""
    offsets, hashes = block
    sizes = np.empty(offsets.size - 1, np.int64)
    longest = 0
    for row in range(sizes.size):
        longest = max(longest, offsets[row + 1] - offsets[row])
    table = np.empty(_slots(longest), np.uint64)
    kept = np.uint64(0)
    for row in range(sizes.size):
        slots = _slots(offsets[row + 1] - offsets[row])
        table[:slots] = 0
        before = kept
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            shingle = max(hashes[at], np.uint64(1))
            slot = _find(table, np.uint64(slots - 1), shingle)
            hashes[kept] = shingle
            kept += np.uint64(table[slot] == 0)
            table[slot] = shingle
        sizes[row] = kept - before
    return sizes, hashes[:kept]


@kernel
def _jaccards(sets: Rows, a: Ids, b: Ids) -> Floats:
    offsets, hashes = sets
    longest = 0
    for row in a:
        longest = max(longest, offsets[row + 1] - offsets[row])
    table = np.empty(_slots(longest), np.uint64)
    scores = np.empty(a.size)
    pair = 0
    while pair < a.size:
        row = a[pair]
        size = offsets[row + 1] - offsets[row]
        table[: _slots(size)] = 0
        mask = np.uint64(_slots(size) - 1)
        for at in range(offsets[row], offsets[row + 1]):
            table[_find(table, mask, hashes[at])] = hashes[at]
        while pair < a.size and a[pair] == row:
            prefetch(offsets, b[min(pair + 8, b.size - 1)])
            for line in range(8):
                prefetch(hashes, offsets[b[min(pair + 3, b.size - 1)]] + 8 * line)
            first, last = offsets[b[pair]], offsets[b[pair] + 1]
            shared = 0
            for other in range(np.uint64(first), np.uint64(last)):
                shared += table[_find(table, mask, hashes[other])] != 0
            scores[pair] = shared / max(1, size + last - first - shared)
            pair += 1
    return scores
