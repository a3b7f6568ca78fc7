"""Connected components of a graph that no one machine holds."""

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.graphs.components import components
from retold.spark.tasks import map_batches, map_parts, settle

EDGES_IN_A_TASK = 4_000_000
_EDGES = "a long, b long"


def _stars(edges: pl.DataFrame) -> pl.DataFrame:
    """The fewest edges that connect the same vertices: each to the lowest that it reaches."""
    vertices, ends = np.unique(pl.concat([edges["a"], edges["b"]]).to_numpy(), return_inverse=True)
    lowest = vertices[components(ends[: edges.height], ends[edges.height :], vertices.size)]
    return pl.DataFrame({"a": vertices, "b": lowest}).filter(pl.col("a") != pl.col("b"))


def _renamed(edges: DataFrame, end: str, names: DataFrame) -> DataFrame:
    named = edges.join(names.toDF(end, "name"), end, "left")
    return named.withColumn(end, sql.coalesce("name", end)).drop("name")


def _lowest(edges: DataFrame, depth: int) -> DataFrame:
    """Pair each vertex (a) with the lowest of its component (b), unless it is that one."""
    edges = settle(map_batches(edges, _stars, _EDGES))
    if edges.count() <= EDGES_IN_A_TASK:
        return settle(map_parts(edges.withColumn("part", sql.lit(0)), 1, _stars, _EDGES))
    # Each vertex chooses itself or a neighbour by a hash, which leaves only a share of them.
    ends = sql.explode(sql.array("a", "b"))
    near = edges.select(ends.alias("vertex"), "a", "b").select("vertex", ends.alias("other"))
    choice = sql.min_by("other", sql.xxhash64("other", sql.lit(depth)))
    chosen = settle(near.groupBy("vertex").agg(choice).toDF("a", "b"))
    # Those that chose alike merge, under the name of their lowest.
    merged = settle(_renamed(chosen, "b", chosen.groupBy("b").agg(sql.min("a"))).select("a", "b"))
    smaller = _renamed(_renamed(edges, "a", merged), "b", merged).where("a != b")
    labels = _renamed(merged, "b", _lowest(smaller, depth + 1))
    return settle(labels.where("a != b").select("a", "b"))


def connected_components(edges: DataFrame) -> DataFrame:
    """From edges (a, b) to (vertex, component). A component is named by its lowest vertex.

    That vertex has no row, like those without edges: join on the left, and coalesce.
    """
    ends = edges.select(sql.col("a").cast("long"), sql.col("b").cast("long"))
    return _lowest(ends, 0).toDF("vertex", "component")
