"""Rank all targets by shared features, and score only each query's best few."""

from collections.abc import Callable

import numpy as np

from retold.knn.graph import Graph
from retold.knn.ranges import as_ids
from retold.knn.search import Edges, Search
from retold.knn.sifting import Targets, sift
from retold.measures.planes import TILE, fill_planes, new_planes
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Array, Ids
from retold.runtime.progress import stage
from retold.runtime.threads import run_blocks

_COMMON = 0.97
_FEWEST_WITH_AN_INITIAL = 100


class Sieve:
    def __init__(self, search: Search, measure: StringMeasure, targets: Ids | None = None) -> None:
        """Look among these targets, or all."""
        targets = as_ids(search.targets) if targets is None else targets
        self._search, self._measure = search, measure
        # Shuffled within each length, so that a tile is a fair sample of it.
        shuffled = np.random.default_rng(search.seed).permutation(targets)
        self._order = order = measure.by_length(shuffled)
        self.size = len(order)
        planes, by_shorter, self._handicap = measure.likeness
        count = -(-len(order) // TILE)
        tiles = new_planes(planes * count).reshape(count, -1)

        def fill(start: int, stop: int) -> Array:
            tile, features = tiles[start // TILE], measure.features(order[start:stop], sought=False)
            fill_planes(tile, features, as_ids(range(stop - start)))
            bits = np.bitwise_count(tile.view(np.uint64)).reshape(planes, -1)
            return np.asarray(bits.sum(axis=1, dtype=np.uint16))

        holders = np.sum(run_blocks(fill, len(order), TILE, "Indexing"), axis=0)
        lengths = measure.lengths[order].astype(np.int32)
        self._targets = Targets(tiles, lengths, holders >= _COMMON * len(order), float(by_shorter))

    def cost(self, depth: int) -> float:
        """The work for one query, in scores of one pair."""
        return 1.5 * len(self._targets.planes) + 1.3 * depth

    def score[R](self, rows: Ids, depth: int, take: Callable[[Edges, Array], R]) -> list[R]:
        """Score about depth candidates for each row, and hand them to take with their levels."""
        measure, depth = self._measure, min(depth, self.size)
        rows = measure.by_length(rows)

        def score(start: int, stop: int) -> R:
            batch = rows[start:stop]
            features, lengths = measure.features(batch, sought=True), measure.lengths[batch]
            assumed = -(self._handicap * lengths).astype(np.int64)
            positions, levels, sizes = sift(self._targets, features, lengths, assumed, depth)
            held = np.arange(depth) < sizes[:, None]
            candidates = self._order[positions[:, :depth][held]]
            edges = self._search.score(np.repeat(batch, sizes), candidates)
            return take(edges, levels[:, :depth][held])

        # A large batch reads each tile once for many queries, but a sample must use all threads.
        batch = max(min(1024, (1 << 19) // depth, len(rows) // 8), 1)
        return run_blocks(score, len(rows), batch, "Likely neighbours")

    def offer(self, graph: Graph, rows: Ids, depth: int) -> None:
        self.score(rows, depth, lambda edges, _: graph.offer(edges))


def offer_same_initial(search: Search, measure: StringMeasure, graph: Graph, depth: int) -> None:
    """Sift among the strings that begin alike, which is little work if many letters begin them."""
    offsets, symbols, _ = measure.spelling
    initials = symbols[offsets[:-1]]
    sizes = np.bincount(initials[search.first_target :])
    if sizes.max() > len(search.targets) // 2:
        return
    with stage("Same initial", len(search.targets)) as advance:
        for initial in np.flatnonzero(sizes > _FEWEST_WITH_AN_INITIAL):
            rows = np.flatnonzero(initials == initial).astype(np.int32)
            sieve = Sieve(search, measure, rows[rows >= search.first_target])
            sieve.offer(graph, rows[rows < len(search.queries)], depth)
            advance(int(sizes[initial]))
