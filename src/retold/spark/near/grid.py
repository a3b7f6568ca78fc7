"""Let every query meet every target: each task has one shard of queries and a block of targets."""

from collections.abc import Callable
from functools import partial

import polars as pl
from pyspark.sql import functions as sql

from retold.spark.frames import from_polars
from retold.spark.near.texts import Texts
from retold.spark.shards.dealing import shard_size
from retold.spark.shards.parcels import PARCELS, Inbox
from retold.spark.shards.steps import Mail, Sends, Shards

type Meeting = Callable[[pl.DataFrame, pl.DataFrame], Sends]

# Shards in a block. An index of shingles takes several times the room of a string's planes.
SPARSE_BLOCK, STRING_BLOCK = 4, 16


def _meet(meeting: Meeting, inbox: Inbox) -> Sends:
    queries, targets = (inbox.take(name) for name in ("queries", "targets"))
    return meeting(queries, targets)


def meet_all(
    label: str,
    meeting: Meeting,
    queries: Texts,
    targets: Texts,
    metric: object,
    *,
    lower: bool = False,
) -> Mail:
    """Call meeting(queries, targets) on each. With `lower`, a shard meets no later shards."""
    spark = queries.shards.spark
    limit = shard_size(spark) * (SPARSE_BLOCK if metric in ("jaccard", "cosine") else STRING_BLOCK)
    block = (pl.col("size").cum_sum() - pl.col("size")) // limit
    blocks = targets.census.filter(pl.col("count") > 0).select("shard", block=block)
    met = pl.DataFrame({"query": queries.homes}, {"query": pl.Int64}).join(blocks, how="cross")
    met = met.filter((pl.col("shard") <= pl.col("query")) | (not lower))
    if met.is_empty():
        return Mail(queries.mail.parcels.limit(0))
    # The later shards have the most to do, so they start first.
    met = met.with_columns(task=pl.struct("query", "block").rank("dense", descending=True) - 1)

    def routed(name: str, texts: Texts, home: str) -> Mail:
        routes = from_polars(spark, met.select(pl.col(home).alias("to"), "task").unique())
        parcels = texts.mail.parcels.join(sql.broadcast(routes), "to")
        named = parcels.withColumns({"name": sql.lit(name), "to": sql.col("task").cast("int")})
        return Mail(named.select(*PARCELS))

    tasks = Shards(spark, met["task"].n_unique())
    sides = routed("queries", queries, "query"), routed("targets", targets, "shard")
    return tasks.run(label, partial(_meet, meeting), *sides)
