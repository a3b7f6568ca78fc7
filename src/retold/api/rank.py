"""PageRank on any edge list."""

import polars as pl

from retold.api.engines import on_spark, run_on_spark
from retold.graphs.nodes import number_nodes
from retold.graphs.pagerank import check_settings, in_rank_order, pagerank
from retold.graphs.restarts import restart_weights
from retold.graphs.sites import GROUPS, by_site
from retold.runtime.arguments import checked
from retold.runtime.errors import require_choice
from retold.runtime.progress import note, warn
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns, EmptyEdgeTable, both_ways, read_node_weights
from retold.tables.networks import read_network
from retold.tables.read import Source
from retold.tables.values import counted


@checked
def rank(
    edges: Source,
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
    threads: int | None = None,
    engine: str = "local",
    master: str | None = None,
) -> pl.DataFrame:
    """Rank the nodes of an edge list by PageRank: columns node and score, highest first.

    The scores sum to 1, and their absolute errors sum to at most `error`. `personalize` says
    where the walk restarts: a list of nodes, a mapping from node to weight, or a table or file of
    either. `group` is "host" or "domain", and ranks sites by the links between their URLs.
    """
    if on_spark(engine, master, edges):
        return pl.DataFrame(run_on_spark("rank", locals()).toArrow())
    check_settings(damping, error)
    if group is not None:
        require_choice("group", group, GROUPS)
    with use_threads(threads):
        wanted = None if personalize is None else read_node_weights(personalize)
        try:
            table, listed = read_network(edges, EdgeColumns(source, target, weight, where, header))
        except EmptyEdgeTable:
            warn("The edge list has no rows, so there is nothing to rank.")
            return pl.DataFrame(schema={"node": pl.String, "score": pl.Float64})
        # A graph file may list nodes that have no edge.
        alone = [] if listed is None else [listed["node"]]
        ends = (pl.concat([table[end], *alone]) for end in ("source", "target"))
        nodes, sources, targets = number_nodes(*ends)
        table = table.with_columns(source=sources[: table.height], target=targets[: table.height])
        if group is not None:
            nodes, table, _ = by_site(nodes, table, group)
        size = f"{counted(nodes.len(), 'node')} by {counted(table.height, 'edge')}"
        note(f"Ranking {size}, to within {error:g}.")
        if undirected:
            table = both_ways(table)
        ranking = pagerank(
            table["source"].to_numpy(),
            table["target"].to_numpy(),
            nodes.len(),
            weights=table["weight"].to_numpy() if "weight" in table else None,
            teleport=None if wanted is None else restart_weights(wanted, nodes, group),
            damping=damping,
            error=error,
        )
        order, scores = in_rank_order(ranking, error)
        return pl.DataFrame({"node": nodes.gather(order), "score": scores})
