"""A graph as one sequence of its vertices, best first."""

import numpy as np

from retold.drift.snapshot import Snapshot
from retold.graphs.csr import Graph
from retold.runtime.arrays import Ids
from retold.runtime.jit import bare_kernel

_VISITED = np.iinfo(np.int32).max


@bare_kernel
def _walk(links: Graph, order: Ids, ranks: Ids, path: Ids) -> None:
    offsets, neighbors, _ = links
    jump, best = 0, _VISITED
    for step in range(path.size):
        if best == _VISITED:
            while ranks[order[jump]] == _VISITED:
                jump += 1
            best = jump + 1
        vertex = path[step] = order[best - 1]
        ranks[vertex] = best = _VISITED
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            best = min(best, ranks[neighbors[edge]])


def walk(snapshot: Snapshot) -> Ids:
    """Move to the best unvisited out-neighbour, or when stuck to the best unvisited vertex."""
    path = np.empty(snapshot.size, np.int32)
    _walk(snapshot.links, snapshot.order, snapshot.ranks.copy(), path)
    return path
