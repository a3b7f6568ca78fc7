"""Give each duplicate (a) the text that stands for it (b), by the rules of `knn.clusters`."""

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from retold.knn.clusters import follow
from retold.knn.duplicates import Rules
from retold.spark import components
from retold.spark.near.copies import Distinct
from retold.spark.near.matches import EDGES, Matching
from retold.spark.near.texts import Texts, post
from retold.spark.shards.dealing import shard_size
from retold.spark.tasks import map_groups, map_parts, settle

LSH_SHARDS, _EXACT_BYTES = 4, 2**22


def _follow(edges: pl.DataFrame) -> pl.DataFrame:
    places, ends = np.unique(pl.concat([edges["a"], edges["b"]]).to_numpy(), return_inverse=True)
    a, b = np.split(ends.astype(np.int32), 2)
    follow(a, b, leaders := np.arange(places.size, dtype=np.int32))
    return edges.filter(leaders[a] == b)


def _followers(edges: DataFrame) -> DataFrame:
    """Whether a text leads depends on all that are connected to it, and on no others."""
    edges = settle(edges)
    if edges.count() <= components.EDGES_IN_A_TASK:
        return settle(map_parts(edges.withColumn("part", sql.lit(0)), 1, _follow, EDGES))
    labels = components.connected_components(edges).toDF("a", "component")
    tasks = int(edges.count() // components.EDGES_IN_A_TASK) + 1
    return settle(
        map_groups(edges.join(labels, "a"), ["component"], _follow, EDGES, partitions=tasks)
    )


def _first_by(edges: DataFrame, *order: Column) -> DataFrame:
    best = sql.min_by(sql.struct("b", "score"), sql.struct(*order)).alias("best")
    return settle(edges.groupBy("a").agg(best).select("a", "best.*"))


def _less(texts: Texts, followers: DataFrame) -> Texts:
    return texts.without(followers.select(sql.col("a").alias("place")))


def task_size(spark: SparkSession, rules: Rules) -> int:
    """The bytes that one task clusters sooner than Spark could share them out."""
    size = shard_size(spark)
    return LSH_SHARDS * size if rules.banded else min(size, _EXACT_BYTES)


def _fits_a_task(matching: Matching, texts: Texts) -> bool:
    return len(texts.homes) <= 1 or texts.size <= task_size(texts.shards.spark, matching.rules)


def _representatives(matching: Matching, texts: Texts) -> DataFrame:
    if _fits_a_task(matching, texts):
        return matching.in_one_task(texts, "representative")
    if not matching.crowded(texts):
        return _followers(matching.pairs(texts))
    # The first half's representatives take most of the crowd out of the second.
    first, second = texts.halves()
    led = _representatives(matching, first)
    taken = _first_by(matching.pairs(_less(first, led), second), sql.col("b"))
    return settle(led.union(taken).union(_representatives(matching, _less(second, taken))))


def _components(matching: Matching, texts: Texts) -> DataFrame:
    if not matching.rules.banded:
        edges = matching.spanning(texts)
    elif matching.crowded(texts):  # Representatives are quick to find, and settle most pairs.
        led = _representatives(matching, texts)
        edges = led.union(
            matching.pairs(texts, None, post(led.toDF("place", "leader", "_"), "roots"))
        )
    else:
        edges = matching.pairs(texts)
    return matching.scores(texts, components.connected_components(edges).toDF("a", "b"))


def find_leaders(matching: Matching, distinct: Distinct) -> DataFrame:
    """A text that matches one of --against is led by that."""
    link, texts = matching.rules.link, distinct.own
    if _fits_a_task(matching, distinct.texts):
        return matching.in_one_task(distinct.texts, link, distinct.split)
    cluster = _components if link == "components" else _representatives
    if not distinct.split:
        return cluster(matching, texts)
    overlaps = _first_by(matching.pairs(distinct.others, texts), -sql.col("score"), sql.col("b"))
    return overlaps.union(cluster(matching, _less(texts, overlaps)))
