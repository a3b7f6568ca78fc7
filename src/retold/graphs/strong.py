"""Strongly connected components, by Tarjan's search with a stack of its own."""

import numpy as np

from retold.graphs.csr import Graph
from retold.runtime.arrays import Ids, Ints, Rows
from retold.runtime.jit import bare_kernel

_UNSEEN = 0
_DONE = np.iinfo(np.int32).max


@bare_kernel
def _search(graph: Graph, scratch: Ids, cursors: Ints, found: Rows) -> int:
    offsets, neighbors, _ = graph
    starts, members = found
    # A vertex's reach is the earliest visit, among open components, that it leads back to.
    reach, path, visit, waiting = scratch[0], scratch[1], scratch[2], scratch[3]
    visits = waiting_count = member_count = count = 0
    for root in range(reach.size):
        if reach[root] != _UNSEEN:
            continue
        depth, path[0] = 0, root
        while depth >= 0:
            vertex = np.uint32(path[depth])
            if reach[vertex] == _UNSEEN:
                visits += 1
                reach[vertex] = visit[depth] = visits
                cursors[depth] = offsets[vertex]
            edge, end, earliest = cursors[depth], offsets[vertex + 1], reach[vertex]
            while edge < end:
                other = reach[np.uint32(neighbors[np.uint64(edge)])]
                if other == _UNSEEN:
                    break
                earliest = min(earliest, other)
                edge += 1
            reach[vertex] = earliest
            if edge < end:  # Go down, and look at this edge again on the way back.
                cursors[depth] = edge
                depth += 1
                path[depth] = neighbors[edge]
                continue
            waiting[waiting_count] = vertex
            waiting_count += 1
            if earliest == visit[depth]:
                first = waiting_count - 1
                while first > 0 and reach[waiting[first - 1]] >= earliest:
                    first -= 1
                for at in range(first, waiting_count):
                    members[member_count] = waiting[at]
                    member_count += 1
                    reach[waiting[at]] = _DONE
                waiting_count = first
                count += 1
                starts[count] = member_count
            depth -= 1
    return count


def strong_components(graph: Graph) -> Rows:
    """The vertices of each component. A component comes after all that its edges lead to."""
    size = graph.offsets.size - 1
    found = Rows(np.zeros(size + 1, np.int64), np.empty(size, np.int32))
    count = _search(graph, np.zeros((4, size), np.int32), np.empty(size, np.int64), found)
    return Rows(found.offsets[: count + 1], found.values)
