"""Connected components, by union and find."""

import numpy as np

from retold.graphs.csr import as_vertices
from retold.runtime.arrays import Array, Ids
from retold.runtime.jit import inline, kernel


@inline
def find(parents: Ids, vertex: int) -> int:
    """The smallest vertex of the component. It halves the path on the way."""
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@inline
def union(parents: Ids, a: int, b: int) -> None:
    a, b = find(parents, a), find(parents, b)
    parents[max(a, b)] = min(a, b)


@kernel
def _label(a: Ids, b: Ids, parents: Ids) -> None:
    for edge in range(a.size):
        union(parents, a[edge], b[edge])
    for vertex in range(parents.size):
        parents[vertex] = parents[parents[vertex]]  # A parent is smaller, so already final.


def components(a: Array, b: Array, size: int) -> Ids:
    """Label each vertex with the smallest that the undirected edges a[i], b[i] connect it to."""
    parents = np.arange(size, dtype=np.int32)
    _label(as_vertices(a, size), as_vertices(b, size), parents)
    return parents
