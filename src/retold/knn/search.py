"""One search: which rows look for neighbours, among which, under what measure."""

from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.measures.base import Measure
from retold.runtime.arrays import Bools, Floats, Ids


class Edges(NamedTuple):
    a: Ids
    b: Ids
    scores: Floats

    def where(self, kept: Bools) -> Edges:
        return Edges(self.a[kept], self.b[kept], self.scores[kept])

    def reversed(self) -> Edges:
        return Edges(self.b, self.a, self.scores)


def join_edges(parts: list[Edges]) -> Edges:
    nothing = Edges(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
    return Edges(*(np.concatenate(column) for column in zip(nothing, *parts, strict=True)))


@dataclass
class Search:
    """Rows before first_target look among the rows from there on. If it is 0, all look among all.

    The texts on each side are distinct, not blank, and in input order.
    """

    texts: pl.Series
    measure: Measure
    first_target: int = 0
    seed: int = 0
    # Whether each query is a target too. It then finds itself, which is no credit to the search.
    mirrored: bool = False
    computed: int = 0
    _lock: Lock = field(default_factory=Lock)

    @property
    def queries(self) -> range:
        return range(self.first_target or len(self.texts))

    @property
    def targets(self) -> range:
        return range(self.first_target, len(self.texts))

    @property
    def mutual(self) -> bool:
        """Whether one score serves both of its rows."""
        return self.first_target == 0 and self.measure.symmetric

    @property
    def pairs(self) -> int:
        """The number of scores that brute force would compute."""
        ordered = len(self.queries) * (len(self.targets) - (self.first_target == 0))
        return ordered // 2 if self.mutual else ordered

    def count(self, similarities: int) -> None:
        with self._lock:
            self.computed += similarities

    def score(self, a: Ids, b: Ids) -> Edges:
        self.count(len(a))
        return Edges(a, b, self.measure.score(a, b))
