"""Work out on a sample which rows to sift, and how deep, to reach a recall."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.knn.graph import Graph
from retold.knn.recall import Answers
from retold.knn.search import Edges
from retold.knn.sieve import Sieve
from retold.runtime.arrays import Array, Ids

_SHARES = np.arange(1, 11) / 10


class Plan(NamedTuple):
    rows: Ids
    depth: int


def _right(answers: Answers, edges: Edges, ranks: Array) -> pl.DataFrame:
    """The right neighbours among edges, by their row's place in the sample."""
    places = np.searchsorted(answers.rows, edges.a)
    found = pl.DataFrame({"place": places, "b": edges.b, "rank": ranks.astype(np.int64)})
    return found.filter((edges.scores >= answers.worst[places]) & (edges.a != edges.b))


def _first_ranks(sieve: Sieve, graph: Graph, answers: Answers, depth: int) -> tuple[Array, Array]:
    """For each right neighbour, its row's place and the depth that finds it: 0 if it is held."""

    def ranked(edges: Edges, levels: Array) -> pl.DataFrame:
        found = pl.DataFrame({"a": edges.a, "level": levels})
        ranks = found.select(pl.col("level").rank("ordinal", descending=True).over("a"))
        return _right(answers, edges, ranks.to_series().to_numpy())

    held = graph.edges(answers.rows)
    parts = [
        _right(answers, held, np.zeros_like(held.a)),
        *sieve.score(answers.rows, depth, ranked),
    ]
    firsts = pl.concat(parts).group_by("place", "b").agg(pl.col("rank").min())
    return firsts["place"].to_numpy(), firsts["rank"].to_numpy()


def cheapest_plan(
    sieve: Sieve, graph: Graph, answers: Answers, target: float, most_work: float
) -> Plan | None:
    """None if every plan is more work for each row than most_work.

    A row whose neighbours already score high has less to gain, so plans take the lowest floors.
    """
    floors = graph.best.floors
    limits = np.quantile(floors, _SHARES, method="lower")

    def depth_for(limit: float) -> int:
        sifted = floors[answers.rows[places]] <= limit

        def clears(depth: int) -> bool:
            found = np.bincount(places[ranks <= depth * sifted], minlength=len(answers.rows))
            return answers.recall(np.minimum(found, answers.wanted)).low >= target

        return bisect_left(range(deepest + 1), True, key=clears)

    def work(limit: float, depth: int) -> float:
        return float(np.mean(floors <= limit)) * sieve.cost(depth) if depth else 0.0

    deepest = 128 * graph.k
    while True:
        places, ranks = _first_ranks(sieve, graph, answers, deepest)
        if plans := [(limit, depth) for limit in limits if (depth := depth_for(limit)) <= deepest]:
            limit, depth = min(plans, key=lambda plan: work(*plan))
            rows = np.flatnonzero((floors <= limit) & (depth > 0)).astype(np.int32)
            return Plan(rows, max(depth, 1)) if work(limit, depth) < most_work else None
        if sieve.cost(deepest) >= most_work:
            return None
        deepest *= 3
