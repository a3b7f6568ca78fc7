"""How alike two streams are: MinHash for their sets, SimHash for their counts."""

import math
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Hashes, Ints, Rows, offsets_of
from retold.runtime.errors import InputError
from retold.runtime.threads import run_blocks
from retold.sketches.base import DEVIATIONS, Estimate, HashSketch, fraction
from retold.sketches.items import Items, as_column, as_series, hash_column
from retold.sketches.minhash import EMPTY, minhash
from retold.sketches.simhash import project

_LEAST_ERROR = 0.001
_BLOCK_SETS = 4096
# A projection moves by at most 15 for each item. Single precision holds a block's sum exactly.
_BLOCK_ITEMS = 1 << 16


def _agreement(a: Array, b: Array) -> Estimate:
    """The share of equal places, with Wilson's interval."""
    share, slack = float(np.mean(a == b)), DEVIATIONS**2 / a.size
    middle = (share + slack / 2) / (1 + slack)
    margin = math.sqrt(slack * (share * (1 - share) + slack / 4)) / (1 + slack)
    return Estimate(share, min(max(middle - margin, 0), share), max(min(middle + margin, 1), share))


def _flattened(sets: Items) -> tuple[Ints, pl.Series]:
    """Where each set starts, and the items of all."""
    if isinstance(sets, list) and set(map(type, sets)) <= {list, tuple, set, frozenset}:
        # Polars is ten times slower to take nested lists.
        sizes = np.fromiter(map(len, sets), np.int64, len(sets))
        return offsets_of(sizes), as_column(chain.from_iterable(sets))
    column = as_series(sets, "Give a list of items for each set.")
    if column.dtype != pl.List:
        raise InputError(f"The sets are of type {column.dtype}. Give a list for each.")
    return offsets_of(column.list.len().to_numpy()), as_column(column.explode(empty_as_null=False))


class MinHash(HashSketch):
    """Estimates the Jaccard similarity of sets, with a standard error of at most `error`."""

    _STATE = ("_total", "_minima")

    def __init__(self, error: float = 0.05, *, seed: int = 0) -> None:
        super().__init__(error=fraction("error", error, _LEAST_ERROR), seed=seed)
        self._minima = np.full(math.ceil(round(0.25 / error**2, 6)), EMPTY)

    def _sketch(self, sets: Rows) -> Array:
        return minhash(sets, self._minima.size, self._seed)

    def _absorb(self, hashes: Hashes) -> None:
        minima = self._sketch(Rows(np.array([0, hashes.size]), hashes))[0]
        np.minimum(self._minima, minima, out=self._minima)

    def _merge(self, other: Self) -> None:
        np.minimum(self._minima, other._minima, out=self._minima)

    def signature(self) -> Array:
        self._settle()
        return self._minima.copy()

    def signatures(self, sets: Items) -> Array:
        """A signature for each row of a column of lists. It adds nothing to this sketch."""
        offsets, items = _flattened(sets)
        out = np.empty((offsets.size - 1, self._minima.size), np.uint32)

        def work(start: int, stop: int) -> None:
            bounds = offsets[start : stop + 1]
            hashes = hash_column(items[int(bounds[0]) : int(bounds[-1])], self._seed)
            out[start:stop] = self._sketch(Rows(bounds - bounds[0], hashes))

        run_blocks(work, len(out), _BLOCK_SETS)
        return out

    def jaccard(self, other: Self) -> Estimate:
        """With a range that holds 99 times in 100. An empty set is like no other."""
        self._require_alike(other)
        if not (self._total and other._total):
            return Estimate(0.0, 0.0, 0.0)
        return _agreement(self._minima, other._minima)


class SimHash(HashSketch):
    """Estimates the cosine of two streams' counts, with a standard error of at most `error`."""

    _STATE = ("_total", "_sums")

    def __init__(self, error: float = 0.1, *, seed: int = 0) -> None:
        super().__init__(error=fraction("error", error, 10 * _LEAST_ERROR), seed=seed)
        self._sums = np.zeros(64 * math.ceil((math.pi / 2 / error) ** 2 / 64), np.int64)

    def _room_for(self, more: int) -> int:
        if self.total + more > 2**59:
            raise InputError("A SimHash counts at most 2**59 items. Start another.")
        return self.total + more

    def _absorb(self, hashes: Hashes) -> None:
        for start in range(0, hashes.size, _BLOCK_ITEMS):
            block = hashes[start : start + _BLOCK_ITEMS]
            self._sums += project(block, self._sums.size, self._seed).astype(np.int64)

    def _merge(self, other: Self) -> None:
        self._sums += other._sums

    def signature(self) -> Hashes:
        self._settle()
        return np.packbits(self._sums > 0, bitorder="little").view("<u8")

    def cosine(self, other: Self) -> Estimate:
        """With a range that holds 99 times in 100. An empty stream is like no other."""
        self._require_alike(other)
        if not (self._total and other._total):
            return Estimate(0.0, 0.0, 0.0)
        agreement = _agreement(self._sums > 0, other._sums > 0)
        return Estimate(*(max(-math.cos(math.pi * share), 0.0) for share in agreement))
