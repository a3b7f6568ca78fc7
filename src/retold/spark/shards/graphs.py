"""Pass the shards' "edges" through Spark's graph jobs, and post each answer to its row's shard."""

from collections.abc import Callable

import polars as pl
from pyspark.sql import DataFrame

from retold.runtime.arrays import Ints
from retold.spark.components import connected_components
from retold.spark.graph.pagerank import pagerank_of_rows
from retold.spark.shards.parcels import PARCELS, Send, pack_parcels, shard_of
from retold.spark.shards.steps import Mail
from retold.spark.tasks import map_batches


def _post(frame: DataFrame, address: Callable[[pl.DataFrame], Send]) -> Mail:
    return Mail(
        map_batches(frame, lambda rows: pack_parcels([address(rows)], sender=0, home=0), PARCELS)
    )


def find_components(mail: Mail, starts: Ints) -> Mail:
    """Send "components" to the shards that have any. A vertex has its row in the upper 32 bits."""
    found = connected_components(mail.rows("edges", "a long, b long"))
    return _post(
        found, lambda rows: Send("components", rows, shard_of(rows["vertex"] // 2**32, starts))
    )


def rank_rows(mail: Mail, name: str, starts: Ints) -> Mail:
    """Send each `vertex` and its `score`, in no order, under the name that the edges had."""
    scores = pagerank_of_rows(mail.rows(name, "a int, b int, weight double"), int(starts[-1]))
    return _post(scores, lambda rows: Send(name, rows, shard_of(rows["vertex"], starts)))
