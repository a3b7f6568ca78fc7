"""`compare` on Spark.

The shards read and number the two edge lists. The walk of `seqs` visits a whole graph in an order
that only the walk itself can tell, so one task then holds both graphs as arrays of numbers.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from retold.drift.comparison import compare_snapshots
from retold.drift.reading import Reader, empty_snapshot
from retold.drift.snapshot import Snapshot
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ints
from retold.runtime.errors import InputError, require_range
from retold.runtime.progress import reporter
from retold.spark.frames import from_polars
from retold.spark.graph.edges import read_graph
from retold.spark.near.texts import received
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.parcels import PARCELS, Inbox, Send, pack_parcels
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.table import Input, read_pieces, repeat_messages
from retold.spark.tasks import Notes
from retold.tables.edges import NODE_LAYOUT, EdgeColumns, NoEdges, read_node_weights
from retold.tables.networks import is_graph

_MOST_VERTICES = 2**31 - 2
_AGES = ("old", "new")


def _post_qualities(piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
    given = read_node_weights(piece).select(pl.col("node").cast(pl.String), quality="weight")
    return pl.concat(pack_parcels([Send("given", given)], first_row >> 8, 0))


def _gather(spark: SparkSession, age: str, data: Input, reader: Reader) -> tuple[list[Mail], Ints]:
    """A snapshot's tables under the name of its age, and the first vertex of each shard."""
    if is_graph(data) or str(data if isinstance(data, str | Path) else "").endswith(
        (".mtx", ".graphml")
    ):
        raise InputError("Spark reads a graph as an edge list. Give one, or use the local engine.")
    quality = reader.quality
    is_name = isinstance(quality, str) and not Path(quality).exists() and ":/" not in quality
    columns = replace(reader.columns, quality=quality if is_name else None)
    # Qualities belong to pages, so with them the pages become sites only afterwards.
    group = reader.group if quality is None else None
    try:
        graph = read_graph(spark, data, columns, group, undirected=reader.undirected)
    except NoEdges:
        return [], np.zeros(1, np.int64)
    if graph.starts[-1] > _MOST_VERTICES:
        raise InputError(f"compare takes up to {_MOST_VERTICES:,} vertices. Try --group host.")
    mail = [graph.mail, graph.given]
    if quality is not None and not is_name:
        table = list(quality.items()) if isinstance(quality, Mapping) else quality
        mail.append(Mail(read_pieces(spark, [table], NODE_LAYOUT).map(_post_qualities, PARCELS)))
    renamed = {"name": sql.concat(sql.lit(f"{age} "), "name"), "to": sql.lit(0)}
    return [Mail(part.parcels.withColumns(renamed)) for part in mail], graph.starts


def _snapshot(inbox: Inbox, age: str, starts: Ints, reader: Reader) -> Snapshot:
    if (nodes := received(inbox, f"{age} nodes")) is None:
        return empty_snapshot()
    try:
        edges = inbox.take(f"{age} links", sender=True)
    except KeyError:
        edges = pl.DataFrame(schema=dict.fromkeys(["source", "target", "sender"], pl.Int32))
    sources = pl.col("source") + pl.lit(pl.Series(starts, dtype=pl.Int32)).gather(pl.col("sender"))
    edges = edges.with_columns(sources, pl.col("target").cast(pl.Int32)).drop("sender")
    return reader.from_numbers(nodes["node"], edges, received(inbox, f"{age} given"))


def _compare(starts: list[Ints], readers: list[Reader], seed: int, inbox: Inbox) -> Sends:
    said = Notes()
    with reporter.set(said):
        old, new = map(partial(_snapshot, inbox), _AGES, starts, readers, strict=True)
        table = compare_snapshots(old, new, seed)
    return Send("table", table), Send("said", said.as_row())


@checked
def compare(
    old: Input,
    new: Input,
    *,
    quality: Any = None,
    new_quality: Any = None,
    group: str | None = None,
    undirected: bool = False,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    header: bool | None = None,
    where: str | None = None,
    seed: int = 0,
    master: str | None = None,
) -> DataFrame:
    """Give scheme, similarity and exact. The options are those of `retold.compare`."""
    require_range("seed", seed, 0, 2**63 - 1)
    reader = Reader(EdgeColumns(source, target, weight, where, header), quality, group, undirected)
    readers = [reader, reader if new_quality is None else replace(reader, quality=new_quality)]
    spark = get_session(master, old)
    with plain_errors():
        sides = list(map(partial(_gather, spark), _AGES, (old, new), readers, strict=True))
        left = [Reader(group=None if each.quality is None else group) for each in readers]
        step = partial(_compare, [starts for _, starts in sides], left, seed)
        if mail := [part for parts, _ in sides for part in parts]:
            done = Shards(spark, 1).run("Comparing", step, *mail).collect("table", "said")
        else:
            done = Inbox(0, pack_parcels(step(Inbox(0, [])), 0, 0))
        repeat_messages(done.take("said"))
        return from_polars(spark, done.take("table"))
