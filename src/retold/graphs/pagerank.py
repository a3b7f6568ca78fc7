"""PageRank, to a stated error.

With damping d, the scores are proportional to the y that solves y = d P y + teleport, where P
spreads a vertex's score over its links, and a dead end's nowhere. Strong components are solved
upstream first, so an edge on no cycle is read once, and no component waits for a slower one.
"""

import math
from typing import NamedTuple

import numpy as np

from retold.graphs.csr import Graph, count_by_vertex, group_edges
from retold.graphs.strong import strong_components
from retold.graphs.sweeps import OUTSIDE, Equations, Vertices, solve_components
from retold.runtime.arrays import Array, Floats, Ids, Ints, Rows
from retold.runtime.errors import require_range
from retold.runtime.jit import bare_kernel
from retold.runtime.progress import stage, warn

_COMPONENTS_AT_ONCE = 2**14
# A small graph costs nothing to solve almost exactly, and then its true ties show as ties.
_SMALL_GRAPH, _SMALL_TOLERANCE = 100_000, 1e-13


class Ranking(NamedTuple):
    scores: Floats
    # A bound on the sum of the absolute errors of the scores.
    error: float
    sweeps: int


def check_settings(damping: float, error: float) -> None:
    require_range("damping", damping, 0, 0.999)
    require_range("error", error, 1e-12, 1)


@bare_kernel
def _divide(weights: Floats, groups: Ids, largest: Floats, totals: Floats) -> None:
    for at in range(weights.size):
        largest[groups[at]] = max(largest[groups[at]], weights[at])
    for at in range(weights.size):
        if weights[at]:
            weights[at] /= largest[groups[at]]
            totals[groups[at]] += weights[at]
    for at in range(weights.size):
        weights[at] /= max(totals[groups[at]], 1.0)


def as_proportions(weights: Floats, groups: Ids, size: int) -> Floats:
    """Make each weight a part of its group's total, however large or small the weights are."""
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("a weight is negative or not finite")
    _divide(weights, groups, np.zeros(size), np.zeros(size))
    return weights


def _solve(incoming: Graph, vertices: Vertices, tolerance: float, most: int) -> tuple[float, int]:
    starts, members = strong_components(incoming)
    largest = int(np.diff(starts).max())
    links = Graph(np.zeros(largest + 1, np.int64), *map(np.empty_like, incoming[1:]))
    equations = Equations(links, *np.empty((6, largest)))
    results = []
    with stage("Ranking", members.size) as advance:
        for first in range(0, starts.size - 1, _COMPONENTS_AT_ONCE):
            some = Rows(starts[first : first + _COMPONENTS_AT_ONCE + 1], members)
            results.append(solve_components(incoming, some, vertices, equations, tolerance, most))
            advance(float(some.offsets[-1] - some.offsets[0]))
    residuals, sweeps = zip(*results, strict=True)
    return sum(residuals), max(sweeps)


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
    """Score vertices 0 to size - 1. Repeated edges add up, and a dead end teleports."""
    check_settings(damping, error)
    if size == 0:
        return Ranking(np.empty(0), 0.0, 0)
    if teleport is None:
        teleport = np.full(size, 1 / size)
    else:
        teleport = np.array(teleport, np.float64)
        if teleport.shape != (size,):
            raise ValueError("teleport does not have a weight for each vertex")
        if not as_proportions(teleport, np.zeros(size, np.int32), 1).any():
            raise ValueError("teleport has no positive weight")
    if damping < error / 2:  # Links then move the scores by less than the error allows.
        return Ranking(teleport, 2 * damping, 0)
    incoming = group_edges(targets, sources, size, weights)
    del sources  # A caller's temporary goes before the solver takes its room.
    if weights is not None:
        as_proportions(incoming.weights, incoming.neighbors, size)
    out_weight = (
        np.maximum(count_by_vertex(incoming.neighbors, size), 1)
        if weights is None
        else np.ones(size)
    )
    vertices = Vertices(
        teleport, out_weight / damping, np.zeros(size), np.full(size, OUTSIDE, np.int32)
    )

    # A residual r leaves y within r / (1 - d), and scaling y to sum to 1 at most doubles that.
    tolerance = error * (1 - damping) / 2
    if incoming.neighbors.size < _SMALL_GRAPH:
        tolerance = min(tolerance, _SMALL_TOLERANCE)
    # A plain sweep shrinks the residual by d or better, so only rounding can use these up.
    most_sweeps = 10 + 2 * math.ceil(math.log(tolerance * (1 - damping), damping))
    residual, sweeps = _solve(incoming, vertices, tolerance, most_sweeps)
    scores = vertices.share * vertices.score_per_share
    total = scores.sum()
    reached = float(2 * residual / total / (1 - damping))
    if reached > error:
        warn(f"PageRank stopped at an error of {reached:.1e}, short of {error:g}.")
    return Ranking(scores / total, reached, sweeps)


def in_rank_order(ranking: Ranking, error: float) -> tuple[Ints, Floats]:
    """The vertices and their scores, highest first, and the lower vertex first on a tie.

    Sweeps leave equal scores a few last digits apart. Those get their mean, as long as the
    scores stay within the error.
    """
    order = np.argsort(-ranking.scores)
    scores = ranking.scores[order]
    spare = max(error - ranking.error, 0)
    for gap in (spare, spare / 100, 0):
        ties = np.cumsum(np.diff(scores, prepend=scores[:1]) < -gap * scores)
        means = (np.bincount(ties, scores) / np.bincount(ties))[ties]
        if np.abs(means - scores).sum() <= spare:
            break
    return order[np.argsort(ties * order.size + order)], means
