"""A graph at one time, in a form that does not depend on the order of its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from retold.graphs.csr import Graph, group_edges
from retold.graphs.pagerank import pagerank
from retold.runtime.arrays import Array, Bools, Floats, Ids
from retold.runtime.jit import bare_kernel

QUALITY_DIGITS = 6
# Where the high and the middle stratum of quality end, as shares of the vertices.
HIGH, MIDDLE = 1 / 7, 3 / 7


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
        return self.nodes.equals(other.nodes) and all(
            map(
                np.array_equal,
                (*self.links, self.quality),
                (*other.links, other.quality),
                strict=True,
            )
        )


@bare_kernel
def _merge_repeats(links: Graph, totals: Floats) -> int:
    """Close up sorted rows in place, add their weights into totals, and count the links left."""
    offsets, neighbors, weights = links
    kept = start = 0
    for vertex in range(offsets.size - 1):
        last = -1
        for edge in range(start, offsets[vertex + 1]):
            if neighbors[edge] != last:
                last = neighbors[kept] = neighbors[edge]
                kept += 1
            totals[kept - 1] += weights[edge] if weights.size else 1.0
        start = offsets[vertex + 1]
        offsets[vertex + 1] = kept
    return kept


@bare_kernel
def _is_strictly_sorted(links: Graph) -> bool:
    offsets, neighbors, _ = links
    for vertex in range(offsets.size - 1):
        for edge in range(offsets[vertex] + 1, offsets[vertex + 1]):
            if neighbors[edge] <= neighbors[edge - 1]:
                return False
    return True


def _transposed(links: Graph) -> Graph:
    size = links.offsets.size - 1
    return group_edges(links.neighbors, sources_of(links), size, weights_of(links))


def sort_links(sources: Array, targets: Array, size: int, weights: Array | None = None) -> Graph:
    """Repeated edges add up, and one that weighs nothing is no edge."""
    if weights is not None:
        # Lightest first, so that sums come out the same to the last digit in any row order.
        order = np.argsort(weights)[np.count_nonzero(weights == 0) :]
        sources, targets, weights = sources[order], targets[order], weights[order]
    links = group_edges(sources, targets, size, weights)
    if not _is_strictly_sorted(links):
        links = _transposed(links)
        links = _transposed(links)
    if not _is_strictly_sorted(links):
        totals = np.zeros(links.neighbors.size)
        kept = _merge_repeats(links, totals)
        links = Graph(links.offsets, links.neighbors[:kept], totals[:kept])
    return links._replace(weights=np.empty(0)) if (links.weights == 1).all() else links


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
