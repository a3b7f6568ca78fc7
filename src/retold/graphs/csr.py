"""A graph as compressed sparse rows."""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Floats, Ids, Ints, offsets_of
from retold.runtime.jit import kernel


class Graph(NamedTuple):
    """Vertex v has neighbors[offsets[v] : offsets[v + 1]]. Unweighted, weights is empty."""

    offsets: Ints
    neighbors: Ids
    weights: Floats


@kernel
def _place(rows: Ids, columns: Ids, weights: Floats, cursors: Ints, graph: Graph) -> None:
    for edge in range(rows.size):
        at = cursors[rows[edge]]
        cursors[rows[edge]] = at + 1
        graph.neighbors[at] = columns[edge]
        if weights.size:
            graph.weights[at] = weights[edge]


def group_edges(rows: Array, columns: Array, size: int, weights: Array | None = None) -> Graph:
    rows, columns = (
        np.require(rows, np.int32, ["C", "W"]),
        np.require(columns, np.int32, ["C", "W"]),
    )
    weights = np.empty(0) if weights is None else np.require(weights, np.float64, ["C", "W"])
    offsets = offsets_of(np.bincount(rows, minlength=size))
    graph = Graph(offsets, np.empty_like(columns), np.empty_like(weights))
    _place(rows, columns, weights, offsets.copy(), graph)
    return graph
