"""Two snapshots side by side: one merge of their edges gives the sums that all else needs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.drift.hole import Hole, find_hole
from retold.drift.snapshot import Snapshot, with_names
from retold.graphs.csr import Graph
from retold.graphs.nodes import number_nodes
from retold.runtime.arrays import Floats, Ids, Ints
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_blocks

ABSENT = -1
_PAST_THE_END = np.iinfo(np.int32).max
_VERTICES_AT_ONCE = 2**14


class Side(NamedTuple):
    """A snapshot in the joint numbering, which counts the vertices of both in order of id."""

    links: Graph
    quality: Floats
    # The joint number of each of its vertices.
    joint: Ids
    # Its own vertex for each joint number, or ABSENT.
    own: Ids


class EdgeSums(NamedTuple):
    """An edge's flow is its share of its source's quality: the paper's gamma."""

    shared: float
    # Edges in one snapshot only, although both their ends are in both.
    cut: float
    added: float
    # Cut edges that the next vertex has gained.
    shifted: float
    # Over shared edges, the sums of |weight - weight'| and of weight + weight'.
    weight_change: float
    weight: float
    # The sum of |flow - flow'| / max(flow, flow').
    unlikeness: float
    product: float
    old_squares: float
    new_squares: float


@inline
def out_links(links: Graph, vertex: int) -> tuple[int, int, float]:
    """Where a vertex's links start and stop, and their total weight."""
    if vertex == ABSENT:
        return 0, 0, 0.0
    start, stop = links.offsets[vertex], links.offsets[vertex + 1]
    if not links.weights.size:
        return start, stop, float(stop - start)
    total = 0.0
    for edge in range(start, stop):
        total += links.weights[edge]
    return start, stop, total


@inline
def _weight(links: Graph, edge: int) -> float:
    return float(links.weights[edge]) if links.weights.size else 1.0


@inline
def flow(side: Side, vertex: int, edge: int, total: float) -> float:
    return float(side.quality[vertex] * (_weight(side.links, edge) / total))


@inline
def _has_edge(side: Side, source: int, target: int) -> bool:
    """The ends are joint numbers."""
    vertex = side.own[source]
    if vertex == ABSENT:
        return False
    low, high = side.links.offsets[vertex], side.links.offsets[vertex + 1]
    while low < high:
        middle = (low + high) // 2
        found = side.joint[side.links.neighbors[middle]]
        if found == target:
            return True
        if found < target:
            low = middle + 1
        else:
            high = middle
    return False


@bare_kernel
def _merge(old: Side, new: Side, changes: Ints, first: int, last: int) -> tuple[float, ...]:
    shared = cut = added = shifted = weight_change = weight = 0.0
    unlikeness = product = old_squares = new_squares = 0.0
    for vertex in range(first, last):
        u, v = old.own[vertex], new.own[vertex]
        i, i_stop, old_total = out_links(old.links, u)
        j, j_stop, new_total = out_links(new.links, v)
        before = cut + added
        while i < i_stop or j < j_stop:
            a = old.joint[old.links.neighbors[i]] if i < i_stop else _PAST_THE_END
            b = new.joint[new.links.neighbors[j]] if j < j_stop else _PAST_THE_END
            x = flow(old, u, i, old_total) if a <= b else 0.0
            y = flow(new, v, j, new_total) if b <= a else 0.0
            if a == b:
                shared += 1
                weight_change += abs(_weight(old.links, i) - _weight(new.links, j))
                weight += _weight(old.links, i) + _weight(new.links, j)
            elif b < a:
                added += u != ABSENT and old.own[b] != ABSENT
            elif v != ABSENT and new.own[a] != ABSENT:
                cut += 1
                following = new.joint[min(v + 1, new.joint.size - 1)]
                shifted += _has_edge(new, following, a) and not _has_edge(old, following, a)
            if x != y:
                unlikeness += abs(x - y) / max(x, y)
            product += x * y
            old_squares += x * x
            new_squares += y * y
            i += a <= b
            j += b <= a
        changes[vertex] = cut + added - before
    counts = shared, cut, added, shifted, weight_change, weight
    return counts + (unlikeness, product, old_squares, new_squares)  # noqa: RUF005


def _side(snapshot: Snapshot, joint: Ids, size: int) -> Side:
    own = np.full(size, ABSENT, np.int32)
    own[joint] = np.arange(snapshot.size)
    return Side(snapshot.links, snapshot.quality, np.array(joint), own)


class Pair:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        if pl.String in (old.nodes.dtype, new.nodes.dtype):
            old, new = with_names(old), with_names(new)
        self.old, self.new = old, new
        self.nodes, in_old, in_new = number_nodes(old.nodes, new.nodes)
        size = self.nodes.len()
        self.sides = before, after = _side(old, in_old, size), _side(new, in_new, size)
        # Marks on the old snapshot's vertices, and on the new one's.
        self.lost, self.gained = after.own[in_old] == ABSENT, before.own[in_new] == ABSENT
        # How many out-links each joint vertex had cut or added.
        self.rewired = np.zeros(size, np.int64)
        parts = run_blocks(
            lambda first, last: _merge(before, after, self.rewired, first, last),
            size,
            _VERTICES_AT_ONCE,
        )
        self.sums = EdgeSums(*np.reshape(parts, (-1, len(EdgeSums._fields))).sum(axis=0).tolist())
        self.shared_vertices = old.size + new.size - size

    @cached_property
    def hole(self) -> Hole:
        return find_hole(
            self.old, self.lost, self.sums.cut / max(self.sums.cut + self.sums.shared, 1)
        )
