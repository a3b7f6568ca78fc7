"""The shape of what a graph has lost."""

from typing import NamedTuple

import numpy as np

from retold.graphs.components import find, union
from retold.graphs.csr import Graph
from retold.runtime.arrays import Bools, Ids
from retold.runtime.jit import bare_kernel


class Hole(NamedTuple):
    # The largest set of lost vertices that are connected to each other.
    region: Bools
    # Lost vertices with a surviving neighbour. The others may only have been cut off.
    rim: Bools


@bare_kernel
def _survey(links: Graph, lost: Bools, parents: Ids, rim: Bools) -> None:
    offsets, neighbors, _ = links
    for vertex in range(lost.size):
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            other = neighbors[edge]
            if lost[vertex] and lost[other]:
                union(parents, vertex, other)
            elif lost[vertex] or lost[other]:
                rim[vertex if lost[vertex] else other] = True
    for vertex in range(lost.size):
        parents[vertex] = find(parents, vertex)


def find_hole(links: Graph, lost: Bools) -> Hole:
    parents, rim = np.arange(lost.size, dtype=np.int32), np.zeros_like(lost)
    _survey(links, lost, parents, rim)
    largest = np.bincount(parents[lost], minlength=1).argmax()
    return Hole(lost & (parents == largest), rim)
