"""The base of the measures that align two strings character by character."""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.measures.base import Measure
from retold.measures.columns import new_columns
from retold.measures.histogram import histogram_planes, write_histogram
from retold.measures.planes import DIGITS, STEP, TILE, fill_planes, new_planes
from retold.measures.screen import LONGEST_IN_ORDER, Block, Costs, Tile
from retold.measures.spelling import LETTERS, Spelling, spell, word_of
from retold.runtime.arrays import Array, Floats, Ids, Ints, Rows, offsets_of
from retold.runtime.bits import mix
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline


class Likeness(NamedTuple):
    """How shared features rank a query's candidates.

    The rank is by (count - handicap * query length) * (1 / longer + by_shorter / shorter).
    """

    planes: int
    by_shorter: float = 0.0
    handicap: float = 0.0


def empty_features(sizes: Array) -> Rows:
    offsets = offsets_of(sizes + -sizes % STEP)
    return Rows(offsets, np.zeros(offsets[-1], np.uint16))


@inline
def hashed_plane(key: np.uint64, first: int, stop: int) -> int:
    return first + (signed(mix(key) >> np.uint64(33)) * (stop - first) >> 31)


@bare_kernel
def write_histograms(spelling: Spelling, rows: Ids, planes: Ints, seen: Ints, out: Rows) -> None:
    for at in range(rows.size):
        write_histogram(word_of(spelling, rows[at]), planes, seen, out.values[out.offsets[at] :])


class StringMeasure(Measure):
    """Besides its score, it has a bound for exact search and features for approximate search."""

    favours_prefix = False
    costs: Costs = (np.float32(1), np.float32(1), np.float32(1))

    def __init__(self, texts: pl.Series) -> None:
        self.spelling = spell(texts)
        self.lengths = np.diff(self.spelling.offsets)

    @staticmethod
    @abstractmethod
    def _screen_block(block: Block) -> tuple[int, int]:
        """A kernel that calls screen_block with the measure's bound."""

    @property
    @abstractmethod
    def likeness(self) -> Likeness: ...

    @abstractmethod
    def features(self, rows: Ids, *, sought: bool) -> Rows:
        """The planes that each row holds, or that it seeks in others."""

    @cached_property
    def _letter_planes(self) -> Ints:
        return histogram_planes(self.spelling)

    def by_length(self, rows: Ids) -> Ids:
        return rows[np.argsort(self.lengths[rows], kind="stable")]

    def _histograms(self, rows: Ids, spare: Array | int = 0) -> Rows:
        out = empty_features(self.lengths[rows] + spare)
        write_histograms(self.spelling, rows, self._letter_planes, np.zeros(LETTERS, np.int64), out)
        return out

    @cached_property
    def _all_histograms(self) -> Rows:
        return self._histograms(np.arange(len(self.lengths), dtype=np.int32))

    def screen(
        self, queries: Ids, query_floors: Floats, rows: Ids, row_floors: Floats
    ) -> tuple[Ids, Ids, int]:
        """Every pair that may reach either of its floors, and the cost in scores of one pair.

        rows is one tile, by rising length.
        """
        planes = new_planes(self._letter_planes[-1])
        fill_planes(planes, self._all_histograms, rows)
        floors = np.ones(TILE, np.float32)
        floors[: len(rows)] = row_floors
        digits = new_planes(DIGITS)
        tile = Tile(
            rows,
            floors,
            planes,
            new_columns(min(int(self.lengths[rows[-1]]), LONGEST_IN_ORDER), digits),
            np.ones(TILE, np.float32),
            np.zeros(TILE, np.uint32),
            np.zeros(TILE, np.uint16),
            np.zeros(TILE, np.uint16),
            np.zeros(TILE, np.uint8),
            digits,
        )
        a, b = np.empty((2, len(queries) * len(rows)), np.int32)
        pairs, cost = self._screen_block(
            Block(
                self.spelling, self._all_histograms, self.costs, queries, query_floors, tile, a, b
            )
        )
        return a[:pairs], b[:pairs], cost
