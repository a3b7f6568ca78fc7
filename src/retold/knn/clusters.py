"""Clusters of near duplicates, found without listing all the pairs inside a large one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retold.graphs.components import find, union
from retold.knn.finders import Finder, Wanted
from retold.knn.search import Edges, join_edges
from retold.runtime.arrays import Bools, Ids
from retold.runtime.jit import kernel

NO_MATCH = -1

# Rows with more pairs than this, on average, are split before they are searched.
_PAIRS_PER_ROW = 16
_FEW_PAIRS = 1 << 16
_SAMPLE_FACTOR = 3


@dataclass(frozen=True)
class Matcher:
    """Two rows match if the finder pairs them and they are of one group. Lower rows lead."""

    finder: Finder
    groups: Ids

    def representatives(self, rows: Ids) -> Ids:
        """Give each row the lowest representative that it matches. With none, it becomes one."""
        leaders = np.arange(self.groups.size, dtype=np.int32)
        self._follow_leaders(self._by_group(rows), leaders)
        return leaders

    def components(self, rows: Ids) -> Ids:
        """Give each row the lowest row that a chain of matches leads to."""
        everything = np.arange(self.groups.size, dtype=np.int32)
        rows = self._by_group(rows)
        # Representatives are quick to find in a crowd, and settle most of its pairs.
        parents = self.representatives(rows) if self._crowded(rows) else everything.copy()
        self._connect(rows, None, parents)
        return _roots(parents, everything)

    def bridged(self, targets: Ids, queries: Ids) -> Ids:
        """As components, but a chain need only follow the matches of a query with a target."""
        everything = np.arange(self.groups.size, dtype=np.int32)
        self._connect(targets, queries, parents := everything.copy())
        return _roots(parents, everything)

    def pairs(self, targets: Ids, queries: Ids | None) -> Iterator[Edges]:
        """The matches (query, target), or without queries those of each target with lower ones."""
        return self._pairs(targets, queries, self._same_group)

    def best_matches(self, targets: Ids, queries: Ids) -> Ids:
        """Give each query the target that it scores best with, the lowest of equals."""
        best = np.full(self.groups.size, NO_MATCH, np.int32)
        for a, b, scores in self.pairs(targets, queries):
            order = np.lexsort((b, -scores, a))
            firsts = order[np.diff(a[order], prepend=-1) != 0]
            best[a[firsts]] = b[firsts]
        return best

    def _same_group(self, a: Ids, b: Ids) -> Bools:
        same: Bools = self.groups[a] == self.groups[b]
        return same

    def _by_group(self, rows: Ids) -> Ids:
        """Put each group's rows together, so that a split seldom divides one. Drop lone rows."""
        rows = rows[np.bincount(self.groups[rows])[self.groups[rows]] > 1]
        return rows[np.argsort(self.groups[rows], kind="stable")]

    def _pairs(self, targets: Ids, queries: Ids | None, wanted: Wanted) -> Iterator[Edges]:
        if queries is not None:
            targets = targets[np.isin(self.groups[targets], self.groups[queries])]
            queries = queries[np.isin(self.groups[queries], self.groups[targets])]
        if _possible_pairs(targets, queries):
            yield from self.finder.pairs(targets, queries, wanted)

    def _crowded(self, targets: Ids, queries: Ids | None = None) -> bool:
        """Judge from a sample whether there are too many pairs to list."""
        possible = _possible_pairs(targets, queries)
        if possible <= _FEW_PAIRS:
            return False
        sample = _sample(targets), None if queries is None else _sample(queries)
        pairs = self._pairs(*sample, lambda a, b: np.ones(a.size, np.bool_))
        estimate = sum(edges.a.size for edges in pairs) * possible / _possible_pairs(*sample)
        rows = targets.size + (0 if queries is None else queries.size)
        return too_many(estimate, rows)

    def _follow_leaders(self, rows: Ids, leaders: Ids) -> None:
        if not self._crowded(rows):
            follow(*join_edges(list(self.pairs(rows, None)))[:2], leaders)
            return
        # The first half's representatives take most of the crowd out of the second.
        first, second = np.array_split(rows, 2)
        self._follow_leaders(first, leaders)
        for a, b, _ in self.pairs(first[leaders[first] == first], second):
            _follow(a, b, leaders)
        self._follow_leaders(second[leaders[second] == second], leaders)

    def _connect(self, targets: Ids, queries: Ids | None, parents: Ids) -> None:
        def apart(a: Ids, b: Ids) -> Bools:
            unjoined: Bools = _roots(parents, a) != _roots(parents, b)
            return unjoined & self._same_group(a, b)

        roots = _roots(parents, targets if queries is None else np.concatenate([targets, queries]))
        if (roots == roots[:1]).all():
            return
        if self.finder.bounded or not self._crowded(targets, queries):
            for a, b, _ in self._pairs(targets, queries, apart):
                _unite(parents, a, b)
        elif queries is None:
            first, second = np.array_split(targets, 2)
            self._connect(first, None, parents)
            self._connect(second, None, parents)
            self._connect(first, second, parents)
        elif targets.size > queries.size:
            for half in np.array_split(targets, 2):
                self._connect(half, queries, parents)
        else:
            for half in np.array_split(queries, 2):
                self._connect(targets, half, parents)


def too_many(pairs: float, rows: int) -> bool:
    return pairs > _FEW_PAIRS + _PAIRS_PER_ROW * rows


def follow(a: Ids, b: Ids, leaders: Ids) -> None:
    """Give each row the lowest representative that it matches. Each b is lower than its a."""
    order = np.argsort(a, kind="stable")
    _follow(a[order], b[order], leaders)


def _possible_pairs(targets: Ids, queries: Ids | None) -> int:
    return math.comb(targets.size, 2) if queries is None else targets.size * queries.size


def _sample(rows: Ids) -> Ids:
    size = min(rows.size, _SAMPLE_FACTOR * math.isqrt(rows.size))
    return np.random.default_rng(0).choice(rows, size, replace=False)


@kernel
def _follow(a: Ids, b: Ids, leaders: Ids) -> None:
    """Each b is lower than its a, and is settled by the time that its pair comes."""
    for pair in range(a.size):
        if leaders[b[pair]] == b[pair]:
            leaders[a[pair]] = min(leaders[a[pair]], b[pair])


@kernel
def _unite(parents: Ids, a: Ids, b: Ids) -> None:
    for pair in range(a.size):
        union(parents, a[pair], b[pair])


@kernel
def _roots(parents: Ids, rows: Ids) -> Ids:
    roots = np.empty(rows.size, np.int32)
    for at in range(rows.size):
        roots[at] = find(parents, rows[at])
    return roots
