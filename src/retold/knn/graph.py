"""The k best neighbours found so far, for every query."""

from threading import Lock
from typing import NamedTuple

import numpy as np

from retold.knn.search import Edges, Search
from retold.runtime.arrays import Floats, Ids
from retold.runtime.jit import inline, kernel

EMPTY = -1


class Best(NamedTuple):
    """Each row is sorted by falling score, then by rising neighbour; EMPTY fills the rest.

    A score under floors[row] cannot enter. Floors only rise, so kernels read them without a lock.
    """

    neighbors: Ids
    scores: Floats
    floors: Floats


@inline
def _insert(best: Best, row: int, neighbor: int, score: float) -> None:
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


@kernel
def _offer(best: Best, a: Ids, b: Ids, scores: Floats) -> None:
    floors = best.floors
    for at in range(a.size):
        if scores[at] >= floors[a[at]] and a[at] != b[at]:
            _insert(best, a[at], b[at], scores[at])


class Graph:
    """What it holds depends on which edges were offered, never on their order."""

    def __init__(self, search: Search, k: int, min_score: float = 0.0) -> None:
        rows = len(search.queries)
        self.k = k
        self.min_score = min_score
        self.best = Best(
            np.full((rows, k), EMPTY, np.int32), np.full((rows, k), -1.0), np.full(rows, min_score)
        )
        self._mutual = search.mutual
        self._lock = Lock()

    def offer(self, edges: Edges) -> None:
        """Offer each b to its a, and a to b if the search is mutual. Thread-safe."""
        with self._lock:
            _offer(self.best, *edges)
            if self._mutual:
                _offer(self.best, edges.b, edges.a, edges.scores)

    def edges(self) -> Edges:
        held = self.best.neighbors != EMPTY
        rows = np.nonzero(held)[0].astype(np.int32)
        return Edges(rows, self.best.neighbors[held], self.best.scores[held])
