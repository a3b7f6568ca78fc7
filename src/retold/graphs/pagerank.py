"""PageRank, to a stated error."""

from typing import NamedTuple

import numpy as np

from retold.runtime.arrays import Array, Floats


class Ranking(NamedTuple):
    scores: Floats
    error: float
    sweeps: int


def pagerank(
    sources: Array,
    targets: Array,
    size: int,
    *,
    weights: Array | None = None,
    teleport: Array | None = None,
    damping: float = 0.85,
    error: float = 1e-8,
) -> Ranking:
    if size == 0:
        return Ranking(np.empty(0), 0.0, 0)
    weights = np.ones(len(sources)) if weights is None else weights
    jump = np.full(size, 1 / size) if teleport is None else teleport / teleport.sum()
    shares = damping * weights / np.maximum(np.bincount(sources, weights, size), 1e-300)[sources]
    scores, bound, sweeps = jump, 2.0, 0
    while bound > error:
        after = np.bincount(targets, shares * scores[sources], size).astype(np.float64)
        after += (1 - after.sum()) * jump
        bound = np.abs(after - scores).sum() * damping / (1 - damping)
        scores, sweeps = after, sweeps + 1
    return Ranking(scores, bound, sweeps)
