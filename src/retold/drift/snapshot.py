"""A graph at one time, in a form that does not depend on the order of its rows."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from retold.graphs.csr import Graph, group_edges
from retold.graphs.pagerank import pagerank
from retold.runtime.arrays import Array, Bools, Floats, Ids
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_blocks

QUALITY_DIGITS = 6
# Where the high and the middle stratum of quality end, as shares of the vertices.
HIGH, MIDDLE = 1 / 7, 3 / 7
_SHORT_ROW = 16
_VERTICES_AT_ONCE = 2**16


def sources_of(links: Graph) -> Ids:
    return np.repeat(np.arange(links.offsets.size - 1, dtype=np.int32), np.diff(links.offsets))


def weights_of(links: Graph) -> Floats | None:
    return links.weights if links.weights.size else None


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Vertex v is nodes[v]. Nodes and each vertex's out-links are sorted, and none repeats."""

    nodes: pl.Series
    links: Graph
    quality: Floats

    @property
    def size(self) -> int:
        return self.nodes.len()

    @property
    def edges(self) -> int:
        return self.links.neighbors.size

    @cached_property
    def order(self) -> Ids:
        """The vertices from best to worst, the lower id first on a tie."""
        return np.argsort(-self.quality, kind="stable").astype(np.int32)

    @cached_property
    def ranks(self) -> Ids:
        """Each vertex's place in that order, from 1."""
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(1, self.size + 1)
        return ranks

    def among_best(self, share: float) -> Bools:
        return self.ranks <= max(round(share * self.size), 1)

    def same_as(self, other: Snapshot) -> bool:
        return (
            self.nodes.equals(other.nodes)
            and np.array_equal(self.quality, other.quality)
            and all(np.array_equal(self.links[part], other.links[part]) for part in range(3))
        )


@inline
def _sort_row(links: Graph, start: int, stop: int) -> None:
    """Shell sort. Repeats go lightest first, so that their sum is the same in any row order."""
    _, neighbors, weights = links
    gap = stop - start
    while gap > 1:
        gap = gap * 5 // 11 | 1 if gap > _SHORT_ROW else 1
        for edge in range(start + gap, stop):
            neighbor, weight, at = neighbors[edge], weights[edge] if weights.size else 0.0, edge
            while at - gap >= start and neighbors[at - gap] >= neighbor:
                if neighbors[at - gap] == neighbor and (
                    not weights.size or weights[at - gap] <= weight
                ):
                    break
                neighbors[at] = neighbors[at - gap]
                if weights.size:
                    weights[at] = weights[at - gap]
                at -= gap
            neighbors[at] = neighbor
            if weights.size:
                weights[at] = weight


@bare_kernel
def _sort_rows(links: Graph, first: int, last: int) -> int:
    """Count the links that repeat the one before."""
    offsets, neighbors, _ = links
    repeats = 0
    for vertex in range(first, last):
        _sort_row(links, offsets[vertex], offsets[vertex + 1])
        for edge in range(offsets[vertex] + 1, offsets[vertex + 1]):
            repeats += neighbors[edge] == neighbors[edge - 1]
    return repeats


@bare_kernel
def _close_up(links: Graph) -> int:
    """Add up repeats and drop what weighs nothing, in place. Count the links that are left."""
    offsets, neighbors, weights = links
    kept = start = 0
    for vertex in range(offsets.size - 1):
        last = -1
        for edge in range(start, offsets[vertex + 1]):
            if neighbors[edge] == last:
                weights[kept - 1] += weights[edge]
            elif weights[edge]:
                last = neighbors[kept] = neighbors[edge]
                weights[kept] = weights[edge]
                kept += 1
        start = offsets[vertex + 1]
        offsets[vertex + 1] = kept
    return kept


def tidy_links(links: Graph) -> Graph:
    """Sort each row, reusing the arrays. Repeats add up, and an edge of no weight is no edge."""
    repeats = run_blocks(partial(_sort_rows, links), links.offsets.size - 1, _VERTICES_AT_ONCE)
    if any(repeats) and not links.weights.size:
        links = links._replace(weights=np.ones(links.neighbors.size))
    if links.weights.size:
        kept = _close_up(links)
        links = Graph(links.offsets, links.neighbors[:kept], links.weights[:kept])
    return links._replace(weights=np.empty(0)) if (links.weights == 1).all() else links


def sort_links(sources: Array, targets: Array, size: int, weights: Array | None = None) -> Graph:
    return tidy_links(group_edges(sources, targets, size, weights))


def make_snapshot(nodes: pl.Series, links: Graph, quality: Array | None = None) -> Snapshot:
    """Without a quality, each vertex gets its PageRank."""
    if quality is None:
        weights = weights_of(links)
        quality = pagerank(sources_of(links), links.neighbors, nodes.len(), weights=weights).scores
    rounded = pl.Series(quality, dtype=pl.Float64).round_sig_figs(QUALITY_DIGITS)
    return Snapshot(nodes, links, rounded.to_numpy(writable=True))


def with_names(snapshot: Snapshot) -> Snapshot:
    """The same graph with its ids as text, which sorts another way than numbers do."""
    if snapshot.nodes.dtype == pl.String:
        return snapshot
    names = snapshot.nodes.cast(pl.String)
    order = names.arg_sort().to_numpy()
    moved = np.argsort(order).astype(np.int32)
    sources, targets = moved[sources_of(snapshot.links)], moved[snapshot.links.neighbors]
    links = sort_links(sources, targets, snapshot.size, weights_of(snapshot.links))
    return Snapshot(names.gather(order), links, snapshot.quality[order])
