"""PageRank over shards, to a stated error.

The scores are proportional to the y of y = d P y + teleport. In each round, a shard solves that
for the score which has just reached it, with the local solver. What leaves it is added up for each
target, and reaches other shards in the next round. What is still on its way bounds the error.
"""

from functools import partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.graphs.pagerank import as_proportions, pagerank
from retold.runtime.arrays import Ints
from retold.runtime.progress import stage
from retold.spark.graph.edges import EDGES_PER_BYTE
from retold.spark.near.texts import received
from retold.spark.shards.dealing import shard_size
from retold.spark.shards.parcels import PARCELS, Inbox, Send, pack_parcels, shard_of
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.tasks import map_batches

_LEAST_ERROR = 1e-12


def _prepare(starts: Ints, inbox: Inbox) -> Sends:
    """Links that leave the shard all point at one more vertex, and at a `port` of their own."""
    first, size = starts[inbox.shard], starts[inbox.shard + 1] - starts[inbox.shard]
    if (links := received(inbox, "links")) is None:
        return
    sources, targets = links["source"].to_numpy(writable=True), links["target"].to_numpy() - first
    weights = links["weight"].to_numpy(writable=True) if "weight" in links else np.ones(len(links))
    shares = as_proportions(weights, sources, size)
    leaves = (targets < 0) | (targets >= size)
    ports, port = np.unique(targets[leaves] + first, return_inverse=True)
    inner = {"source": sources, "target": np.where(leaves, size, targets).astype(np.int32)}
    yield Send("inner", pl.DataFrame(inner | ({"weight": shares} if "weight" in links else {})))
    yield Send("live", pl.DataFrame({"live": np.bincount(sources, shares, size) > 0}))
    yield Send(
        "outer", pl.DataFrame({"source": sources[leaves], "port": port, "share": shares[leaves]})
    )
    yield Send("ports", pl.DataFrame({"vertex": ports}))


def _round(starts: Ints, damping: float, error: float, uniform: bool, inbox: Inbox) -> Sends:
    first, size = starts[inbox.shard], starts[inbox.shard + 1] - starts[inbox.shard]
    come = np.full(size, uniform / starts[-1])
    if (flows := received(inbox, "flows")) is not None:
        come += np.bincount(flows["vertex"].to_numpy() - first, flows["flow"].to_numpy(), size)
    gain, left = come, 0.0
    if (inner := received(inbox, "inner")) is not None and come.any():
        a, b = (inner[end].to_numpy() for end in ("source", "target"))
        weights = inner["weight"].to_numpy() if "weight" in inner else None
        teleport = np.append(come, 0)
        solved = pagerank(
            a, b, size + 1, weights=weights, teleport=teleport, damping=damping, error=error
        )
        gain = solved.scores[:size]
        # The solver's scores sum to 1. Those of y sum to what came plus what the links carry.
        gain *= come.sum() / (1 - damping * gain[inbox.take("live")["live"].to_numpy()].sum())
        if (outer := received(inbox, "outer")) is not None:
            ports = inbox.take("ports")
            carried = damping * gain[outer["source"].to_numpy()] * outer["share"].to_numpy()
            leaving = ports.with_columns(flow=np.bincount(outer["port"].to_numpy(), carried))
            yield Send("flows", leaving, shard_of(ports["vertex"], starts))
            left = carried.sum()
    if (before := received(inbox, "scores")) is not None:
        gain = gain + before["score"].to_numpy()
    yield Send("scores", pl.DataFrame({"vertex": np.arange(first, first + size), "score": gain}))
    yield Send("sums", pl.DataFrame({"held": [gain.sum()], "left": [left]}))


def solve(
    shards: Shards,
    links: Mail,
    starts: Ints,
    damping: float,
    error: float,
    teleport: Mail | None = None,
) -> tuple[Mail, float]:
    """Give each shard's "scores", and the total to divide them by. Half the error is left spare.

    `teleport` has "flows", of vertex and flow.
    """
    graph = shards.run("Preparing links", partial(_prepare, starts), links)
    own_error = max(error * (1 - damping) ** 2 / 16, _LEAST_ERROR)
    mail = [] if teleport is None else [teleport]
    with stage("Ranking"):
        while True:
            step = partial(_round, starts, damping, own_error, not mail)
            done = shards.run("Solving", step, graph.kept("inner", "live", "outer", "ports"), *mail)
            held, left = done.collect("sums").take("sums").sum().row(0)
            if 2 * left / (1 - damping) <= error / 4 * held:
                return done, held
            mail = [done.only("flows"), done.kept("scores")]


def _post_links(starts: Ints, edges: pl.DataFrame) -> pl.DataFrame:
    to = shard_of(edges["a"], starts)
    sources = (edges["a"].to_numpy() - starts[to]).astype(np.int32)
    links = edges.select(
        target=pl.col("b").cast(pl.Int64), weight=pl.col("weight").cast(pl.Float64)
    )
    return pl.concat(pack_parcels([Send("links", links.with_columns(source=sources), to)], 0, 0))


def pagerank_of_rows(
    edges: DataFrame, size: int, *, damping: float = 0.85, error: float = 1e-8
) -> DataFrame:
    """From edges (a, b, weight) among the vertices below size, to every (vertex, score)."""
    spark = edges.sparkSession
    count = int((edges.count() + size) / (shard_size(spark) * EDGES_PER_BYTE)) + 1
    starts = np.arange(count + 1) * size // count
    links = Mail(map_batches(edges, partial(_post_links, starts), PARCELS))
    done, total = solve(Shards(spark, count), links, starts, damping, error)
    scores = done.rows("scores", "vertex long, score double")
    return scores.withColumn("score", sql.col("score") / total)
