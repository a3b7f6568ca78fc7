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
from retold.runtime.threads import run_blocks

_COMMON = 0.97


class Sieve:
    def __init__(self, search: Search, measure: StringMeasure) -> None:
        self._search, self._measure = search, measure
        # Shuffled within each length, so that a tile is a fair sample of it.
        shuffled = np.random.default_rng(search.seed).permutation(as_ids(search.targets))
        self._order = order = measure.by_length(shuffled)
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

    def depth_for(self, work: float) -> float:
        """How deep a query can go for this much work, in scores of one pair."""
        return (work - 2 * len(self._targets.planes)) / 1.5

    def score[R](self, rows: Ids, depth: int, take: Callable[[Edges, Array], R]) -> list[R]:
        """Score about depth candidates for each row, and hand them to take with their levels."""
        measure, depth = self._measure, min(depth, len(self._order))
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
