"""NN-Descent (Dong, Charikar and Li, 2011): a neighbour's neighbour is likely a neighbour.

Each round reads a frozen copy of the graph, so the result does not depend on the threads.
"""

from typing import NamedTuple

import numpy as np

from retold.knn.graph import EMPTY, Graph
from retold.knn.ranges import Ranges, as_ids, offer_sorted_windows, score_ranges
from retold.knn.search import Edges, Search
from retold.runtime.arrays import Bools, Ids
from retold.runtime.bits import mix
from retold.runtime.jit import bare_kernel
from retold.runtime.threads import run_blocks

_SETTLED = 0.001  # Stop once a round changes less than this share of the graph.
_MOST_ROUNDS = 30


class _Links(NamedTuple):
    """A row's neighbours, then a sample of the targets that list it. New since the last round?"""

    rows: Ids
    is_new: Bools


@bare_kernel
def _link(
    neighbors: Ids, before: Ids, first_target: int, seed: int, seen: Ids, links: _Links
) -> int:
    """Fill links, and count the new neighbours."""
    width, changes = neighbors.shape[1], 0
    for row in range(neighbors.shape[0]):
        for slot in range(width):
            neighbor = neighbors[row, slot]
            if neighbor == EMPTY:
                break
            is_new = True
            for old in before[row]:
                is_new &= old != neighbor
            changes += is_new
            links.rows[row, slot], links.is_new[row, slot] = neighbor, is_new
            if row >= first_target:
                # Reservoir sampling, so that a hub keeps no more links than any other row.
                place = seen[neighbor]
                seen[neighbor] += 1
                if place >= width:
                    place = np.int64(mix(seed + (row << 32) + neighbor) % np.uint64(place + 1))
                if place < width:
                    links.rows[neighbor, width + place] = row
                    links.is_new[neighbor, width + place] = is_new
    return changes


@bare_kernel
def _two_steps(links: _Links, start: int, stop: int, met: Ids, a: Ids, b: Ids) -> int:
    """The rows two links away, by a way that was not there a round ago."""
    pairs = 0
    for row in range(start, stop):
        met[row] = row
        for neighbor in links.rows[row, : links.rows.shape[1] // 2]:
            if neighbor != EMPTY:
                met[neighbor] = row
        for first, middle in enumerate(links.rows[row]):
            for second in range(0 if middle == EMPTY else links.rows.shape[1]):
                far = links.rows[middle, second]
                is_new = links.is_new[row, first] | links.is_new[middle, second]
                if far != EMPTY and is_new and met[far] != row:
                    met[far] = row
                    a[pairs], b[pairs] = row, far
                    pairs += 1
    return pairs


def descend_from(search: Search, graph: Graph, width: int, start: Ranges) -> None:
    """Descend on a graph of width neighbours a row, which begins with the pairs of start.

    Against another table, every row of both keeps its nearest targets.
    """
    whole = Search(search.texts, search.measure)
    working, rows = Graph(whole, width), len(search.texts)

    def offer(edges: Edges) -> None:
        working.offer_one_way(edges)
        if search.measure.symmetric:
            working.offer_one_way(edges.where(edges.a >= search.first_target).reversed())
        graph.offer(edges.where(edges.a < len(search.queries)))

    def explore(first: int, stop: int) -> None:
        a, b = np.empty((2, (stop - first) * min(4 * width * width, rows)), np.int32)
        pairs = _two_steps(links, first, stop, np.full(rows, EMPTY, np.int32), a, b)
        offer(search.score(a[:pairs], b[:pairs]))

    working.offer_one_way(graph.edges())
    score_ranges(search, start, offer, "First neighbours")
    before = np.full_like(working.best.neighbors, EMPTY)
    for turn in range(_MOST_ROUNDS):
        links = _Links(
            np.full((rows, 2 * width), EMPTY, np.int32), np.zeros((rows, 2 * width), bool)
        )
        now = working.best.neighbors.copy()
        seen = np.zeros(rows, np.int32)
        changes = _link(now, before, search.first_target, search.seed + turn, seen, links)
        if changes <= _SETTLED * np.count_nonzero(now != EMPTY):
            break
        before = now
        run_blocks(explore, rows, (1 << 18) // width**2 + 1, f"Descent, round {turn + 1}")


def random_ranges(search: Search, ranges: Ranges, width: int) -> Ranges:
    """Narrow each range of a shuffled pool to width rows, at a random place."""
    spare = np.maximum(ranges.stops - ranges.starts - width, 0)
    starts = ranges.starts + np.random.default_rng(search.seed).integers(spare + 1)
    return ranges._replace(starts=starts, stops=np.minimum(starts + width, ranges.stops))


def descend(search: Search, graph: Graph, width: int) -> None:
    """Start from random rows and from those nearby in alphabetical order."""
    offer_sorted_windows(search, graph)
    rows = as_ids(range(len(search.texts)))
    pool = np.random.default_rng(search.seed).permutation(as_ids(search.targets))
    every = Ranges(rows, np.zeros(len(rows), np.int64), np.full(len(rows), len(pool)), pool)
    descend_from(search, graph, width, random_ranges(search, every, width + 1))
