"""Score every pair that may reach a floor, a tile of like-length strings at a time."""

from collections.abc import Callable

import numpy as np

from retold.knn.ranges import as_ids
from retold.knn.search import Edges, Search
from retold.measures.planes import TILE
from retold.measures.strings import StringMeasure
from retold.runtime.arrays import Floats, Ids
from retold.runtime.threads import run_tasks

# Below this, scoring every pair takes milliseconds and spares compiling the screen.
FEW_PAIRS = 100_000

_QUERIES_IN_A_TASK = 16_384


def score_screened[R](
    search: Search,
    measure: StringMeasure,
    floors: Floats,
    rows: Ids | None,
    take: Callable[[Edges], R],
) -> tuple[list[R], int]:
    """Hand take the scored pairs of these queries, or each pair of the whole search once.

    floors has an entry for each query. Also gives the work done, in scores of one pair.
    """
    once = rows is None and search.mutual
    targets = measure.by_length(as_ids(search.targets))
    queries = measure.by_length(as_ids(search.queries) if rows is None else rows)
    query_floors = floors[queries]
    # A target's own floor matters only where it is a query too, and hears of the pair.
    target_floors = query_floors if once else np.ones(len(targets))

    def score(task: tuple[int, int, int]) -> tuple[R, int]:
        start, stop, first = task
        tile = slice(first, first + TILE)
        a, b, cost = measure.screen(
            queries[start:stop], query_floors[start:stop], targets[tile], target_floors[tile]
        )
        wanted = a < b if once and start == first else a != b
        return take(search.score(a[wanted], b[wanted])), cost + len(a)

    # A pair costs the product of its lengths, and a task should stay short.
    chunk = int(_QUERIES_IN_A_TASK / max(measure.lengths.mean() / 64, 1) ** 2) + 1
    tasks = []
    for first in range(0, len(targets), TILE):
        stop = first if once else len(queries)
        tasks += [(start, min(start + chunk, stop), first) for start in range(0, stop, chunk)]
        tasks += [(first, first + TILE, first)] * once
    # In this order a chunk of queries stays in the cache while the tiles go by.
    results = run_tasks(score, sorted(tasks), "Comparing")
    return [taken for taken, _ in results], sum(cost for _, cost in results)
