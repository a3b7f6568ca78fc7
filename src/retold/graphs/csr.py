"""A graph as compressed sparse rows."""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Floats, Ids, Ints, offsets_of
from retold.runtime.jit import bare_kernel


class Graph(NamedTuple):
    """Vertex v has neighbors[offsets[v] : offsets[v + 1]]. Unweighted, weights is empty."""

    offsets: Ints
    neighbors: Ids
    weights: Floats


def as_vertices(values: Array, size: int) -> Ids:
    """The form that kernels take. They check no bounds, so this does."""
    values = np.asarray(values)
    if values.size and not 0 <= values.min() <= values.max() < size:
        raise ValueError(f"a vertex is outside range({size})")
    return np.require(values, np.int32, ["C", "W"])


@bare_kernel
def _count(rows: Ids, counts: Ints) -> None:
    for row in rows:
        counts[np.uint32(row)] += 1


@bare_kernel
def _place(rows: Ids, columns: Ids, weights: Floats, cursors: Ints, graph: Graph) -> None:
    _, neighbors, placed_weights = graph
    for edge in range(rows.size):
        row = np.uint32(rows[edge])
        at = np.uint64(cursors[row])
        cursors[row] += 1
        neighbors[at] = columns[edge]
        if weights.size:
            placed_weights[at] = weights[edge]


def count_by_vertex(vertices: Ids, size: int) -> Ints:
    """As np.bincount, without its 64-bit copy."""
    counts = np.zeros(size, np.int64)
    _count(vertices, counts)
    return counts


def group_edges(rows: Array, columns: Array, size: int, weights: Array | None = None) -> Graph:
    """List each row's columns together, in the order given."""
    if len(rows) != len(columns) or (weights is not None and len(weights) != len(rows)):
        raise ValueError("the arrays of an edge list differ in length")
    rows, columns = as_vertices(rows, size), as_vertices(columns, size)
    weights = np.empty(0) if weights is None else np.require(weights, np.float64, ["C", "W"])
    graph = Graph(
        offsets_of(count_by_vertex(rows, size)), np.empty_like(columns), np.empty_like(weights)
    )
    _place(rows, columns, weights, graph.offsets.copy(), graph)
    return graph
