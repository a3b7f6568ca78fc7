"""The shape of what a graph has lost."""

import math
from typing import NamedTuple

import numpy as np

from retold.drift.snapshot import HIGH, Snapshot
from retold.graphs.components import find, union
from retold.graphs.csr import Graph
from retold.runtime.arrays import Bools, Floats, Ids
from retold.runtime.jit import bare_kernel

_UNLIKELY = 0.05
# In a dense graph, any set of vertices is connected. A set that was drawn at random from the
# ordinary ones is nearly all rim, has few important ones, and keeps together no more than this.
_MOSTLY_RIM, _FEW_IMPORTANT, _CHANCE_COHESION = 0.75, 0.15, 3


class Hole(NamedTuple):
    # The largest set of lost vertices that are connected to each other.
    region: Bools
    # Whether as many vertices, drawn at random, would be connected too.
    by_chance: bool
    # Lost vertices with a surviving neighbour. The others may only have been cut off.
    rim: Bools
    # How many ordinary vertices would go just because edges to their last neighbours were cut.
    worn_off: float
    # How much more the lost link to each other than their peers do, in standard errors.
    cohesion: float


@bare_kernel
def _join_lost(links: Graph, lost: Bools, parents: Ids) -> None:
    offsets, neighbors, _ = links
    for vertex in range(lost.size):
        if lost[vertex]:
            for edge in range(offsets[vertex], offsets[vertex + 1]):
                if lost[neighbors[edge]]:
                    union(parents, vertex, neighbors[edge])
    for vertex in range(lost.size):
        parents[vertex] = find(parents, vertex)


@bare_kernel
def _count_neighbors(links: Graph, marked: Bools, counts: Ids, degrees: Ids) -> None:
    offsets, neighbors, _ = links
    for vertex in range(marked.size):
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            other = neighbors[edge]
            if other != vertex:
                counts[vertex] += 1 if marked[other] else 0
                counts[other] += 1 if marked[vertex] else 0
                degrees[vertex] += 1
                degrees[other] += 1


def _edges_to(links: Graph, marked: Bools) -> tuple[Ids, Ids]:
    """Each vertex's edges, in either direction, to marked vertices and to any."""
    counts, degrees = np.zeros((2, marked.size), np.int32)
    _count_neighbors(links, marked, counts, degrees)
    return counts, degrees


def _cohesion(exposure: Floats, chosen: Bools, strata: tuple[Bools, ...]) -> float:
    excess = variance = 0.0
    for peers in strata:
        if count := int((chosen & peers).sum()):
            excess += exposure[chosen & peers].sum() - count * exposure[peers].mean()
            variance += 2 * count * exposure[peers].var()  # Each inner edge counts at both ends.
    return excess / math.sqrt(variance) if variance else 0.0


def find_hole(old: Snapshot, lost: Bools, cut: float) -> Hole:
    """`cut` is the share of the edges between survivors that went."""
    if not lost.any():
        return Hole(lost, False, lost, 0.0, 0.0)
    parents, important = np.arange(lost.size, dtype=np.int32), old.among_best(HIGH)
    _join_lost(old.links, lost, parents)
    region = lost & (parents == np.bincount(parents[lost]).argmax())

    holding, degrees = _edges_to(old.links, ~lost)
    rim, odds = lost & (holding > 0), (cut ** np.arange(holding.max() + 1))[holding]
    # Those that did not just follow their neighbours or their edges.
    causes = lost & (important | (odds < _UNLIKELY))
    exposure = _edges_to(old.links, causes)[0] / np.maximum(degrees, 1)
    cohesion = _cohesion(exposure, causes, (important, ~important & (causes | ~lost)))
    by_chance = (
        cohesion < _CHANCE_COHESION
        and rim.sum() > _MOSTLY_RIM * lost.sum()
        and (rim & important).sum() < _FEW_IMPORTANT * rim.sum()
    )
    worn_off = float(odds[~important & (holding > 0)].sum())
    return Hole(region, bool(by_chance), rim, worn_off, cohesion)
