"""The k best neighbours found so far, for every query."""

from threading import Lock
from typing import NamedTuple

import numpy as np

from retold.knn.search import Edges, Search
from retold.runtime.arrays import Floats, Ids
from retold.runtime.jit import bare_kernel, inline

EMPTY = -1


class Best(NamedTuple):
    """Each row is sorted by falling score, then by rising neighbour; EMPTY fills the rest.

    A score under floors[row] cannot enter. Floors only rise, so kernels read them without a lock.
    """

    neighbors: Ids
    scores: Floats
    floors: Floats


@inline
def insert(best: Best, row: int, neighbor: int, score: float) -> None:
    neighbors, scores, floors = best
    last = neighbors.shape[1] - 1
    slot = last + 1
    while slot > 0 and (
        scores[row, slot - 1] < score
        or (scores[row, slot - 1] == score and neighbors[row, slot - 1] > neighbor)
    ):
        slot -= 1
    if slot > last or (slot > 0 and neighbors[row, slot - 1] == neighbor):
        return
    for moved in range(last, slot, -1):
        neighbors[row, moved] = neighbors[row, moved - 1]
        scores[row, moved] = scores[row, moved - 1]
    neighbors[row, slot] = neighbor
    scores[row, slot] = score
    floors[row] = max(floors[row], scores[row, last])


@bare_kernel
def _offer(best: Best, a: Ids, b: Ids, scores: Floats) -> None:
    floors = best.floors
    for at in range(a.size):
        if scores[at] >= floors[a[at]] and a[at] != b[at]:
            insert(best, a[at], b[at], scores[at])


def new_best(rows: int, k: int, min_score: float) -> Best:
    return Best(
        np.full((rows, k), EMPTY, np.int32), np.full((rows, k), -1.0), np.full(rows, min_score)
    )


class Graph:
    """What it holds depends on which edges were offered, never on their order."""

    def __init__(self, search: Search, k: int, min_score: float = 0.0) -> None:
        self.k = k
        self.min_score = min_score
        self.best = new_best(len(search.queries), k, float(min_score))
        self._mutual = search.mutual
        self._lock = Lock()

    def offer_one_way(self, edges: Edges) -> None:
        """Offer each b to its a. Thread-safe."""
        with self._lock:
            _offer(self.best, *edges)

    def offer(self, edges: Edges) -> None:
        """Offer each b to its a, and a to b if the search is mutual."""
        self.offer_one_way(edges)
        if self._mutual:
            self.offer_one_way(edges.reversed())

    def edges(self, rows: Ids | None = None) -> Edges:
        """What these rows hold, or all rows."""
        chosen = slice(None) if rows is None else rows
        neighbors = self.best.neighbors[chosen]
        held = neighbors != EMPTY
        a = np.arange(len(self.best.floors), dtype=np.int32)[chosen].repeat(held.sum(axis=1))
        return Edges(a, neighbors[held], self.best.scores[chosen][held])
