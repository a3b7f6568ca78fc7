"""`rank` on Spark."""

from functools import partial

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from retold.graphs.pagerank import Ranking, check_settings, in_rank_order
from retold.graphs.restarts import restart_names, restart_weights
from retold.graphs.sites import GROUPS
from retold.runtime.arguments import checked
from retold.runtime.arrays import Ints
from retold.runtime.errors import require_choice
from retold.runtime.progress import note, warn
from retold.spark.frames import from_polars
from retold.spark.graph.edges import Numbered, read_graph
from retold.spark.graph.pagerank import solve
from retold.spark.near.texts import received
from retold.spark.session import get_session, plain_errors
from retold.spark.shards.parcels import Inbox, Send, pack_parcels, shard_of
from retold.spark.shards.steps import Mail, Sends
from retold.spark.table import Input
from retold.spark.tasks import map_batches, settle
from retold.tables.edges import EdgeColumns, EmptyEdgeTable, read_node_weights
from retold.tables.read import Source
from retold.tables.values import counted

_NODES_IN_A_RUN = 2**21
_SORTED_AT_ONCE = 2**28


def _look_up(names: pl.Series, starts: Ints, inbox: Inbox) -> Sends:
    if (nodes := received(inbox, "nodes")) is not None:
        nodes = nodes.with_columns(vertex=np.arange(len(nodes)) + starts[inbox.shard])
        yield Send("found", nodes.filter(pl.col("node").cast(pl.String).is_in(names.implode())))


def _teleport(graph: Numbered, wanted: pl.DataFrame, group: str | None) -> Mail:
    step = partial(_look_up, restart_names(wanted, group), graph.starts)
    found = graph.shards.run("Personalizing", step, graph.mail.kept("nodes")).collect("found")
    nodes = found.take("found")
    flows = nodes.select("vertex").with_columns(flow=restart_weights(wanted, nodes["node"], group))
    parcels = pack_parcels([Send("flows", flows, shard_of(flows["vertex"], graph.starts))], 0, 0)
    return Mail(from_polars(graph.shards.spark, pl.concat(parcels)))


def _name_scores(total: float, inbox: Inbox) -> Sends:
    if (nodes := received(inbox, "nodes")) is not None:
        yield Send("ranked", nodes.with_columns(inbox.take("scores")["score"] / total))


def _break_ties(error: float, ranked: pl.DataFrame) -> pl.DataFrame:
    """A run of the sorted scores may use its share of the spare error."""
    ranked = ranked.sort("node")
    share = float(ranked["score"].sum()) or 1.0
    order, scores = in_rank_order(Ranking(ranked["score"].to_numpy() / share, error / 2, 0), error)
    return pl.DataFrame({"node": ranked["node"].gather(order), "score": scores * share})


@checked
def rank(
    edges: Input,
    *,
    damping: float = 0.85,
    error: float = 1e-8,
    personalize: Source | None = None,
    group: str | None = None,
    undirected: bool = False,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    header: bool | None = None,
    where: str | None = None,
    master: str | None = None,
) -> DataFrame:
    """Give node and score, highest first. The options are those of `retold.rank`."""
    check_settings(damping, error)
    if group is not None:
        require_choice("group", group, GROUPS)
    wanted = None if personalize is None else read_node_weights(personalize)
    spark, columns = get_session(master, edges), EdgeColumns(source, target, weight, where, header)
    with plain_errors():
        try:
            graph = read_graph(spark, edges, columns, group, undirected=undirected)
        except EmptyEdgeTable:
            warn("The edge list has no rows, so there is nothing to rank.")
            return from_polars(spark, pl.DataFrame(schema={"node": pl.String, "score": pl.Float64}))
        size = f"{counted(int(graph.starts[-1]), 'node')} by {counted(graph.edges, 'edge')}"
        note(f"Ranking {size}, to within {error:g}.")
        teleport = None if wanted is None else _teleport(graph, wanted, group)
        links = graph.mail.kept("links")
        done, total = solve(graph.shards, links, graph.starts, damping, error, teleport)
        mail = done.kept("scores"), graph.mail.kept("nodes")
        schema = f"node {'string' if graph.named else 'long'}, score double"
        ranked = graph.shards.run("Naming", partial(_name_scores, total), *mail).rows(
            "ranked", schema
        )
        keys = sql.desc("score"), sql.col("node")
        # Near ties are mended within a run only, so there are as few runs as memory allows.
        count = 1 + int(graph.starts[-1]) // _NODES_IN_A_RUN
        runs = ranked.repartitionByRange(count, *keys).sortWithinPartitions(*keys)
        return settle(map_batches(runs, partial(_break_ties, error), schema, _SORTED_AT_ONCE))
