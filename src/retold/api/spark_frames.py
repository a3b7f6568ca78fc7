"""The functions of `retold.spark` that only unwrap a result: a DataFrame in, a DataFrame out."""

from typing import Any, cast

from pyspark.sql import DataFrame

from retold.api.dedupe import dedupe as any_dedupe
from retold.api.neighbor_graph import SparkNeighbors
from retold.api.neighbors import neighbors as any_neighbors
from retold.runtime.progress import note
from retold.spark.jobs.dedupe import SparkDeduplication
from retold.spark.table import Input


def dedupe(data: Input, **options: Any) -> DataFrame:
    """Give id, representative and score. The options are those of `retold.dedupe`."""
    return cast(
        "SparkDeduplication", any_dedupe(cast("Any", data), engine="spark", **options)
    ).frame


def neighbors(data: Input, **options: Any) -> DataFrame:
    """Give id, neighbor, score and rank. The options are those of `retold.neighbors`."""
    result = cast("SparkNeighbors", any_neighbors(cast("Any", data), engine="spark", **options))
    note(str(result.report))
    return result.frame
