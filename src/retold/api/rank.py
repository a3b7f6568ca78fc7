"""PageRank on any edge list."""

import numpy as np
import polars as pl

from retold.graphs.nodes import number_nodes
from retold.graphs.pagerank import check_settings, in_rank_order, pagerank
from retold.graphs.sites import GROUPS, site_of
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import note, warn
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns, read_edges, read_node_weights
from retold.tables.read import Source
from retold.tables.values import as_names, count_rows

_NOT_TO_SELF = pl.col("source") != pl.col("target")


def _by_site(urls: pl.Series, edges: pl.DataFrame, group: str) -> tuple[pl.Series, pl.DataFrame]:
    """The sites, and the edges that run between two of them."""
    hosts = site_of(urls, group) if urls.dtype == pl.String else urls.clear(urls.len())
    sites = hosts.drop_nulls().unique().sort()
    if sites.is_empty():
        raise InputError(f"Nodes such as {str(urls[0])[:60]!r} are not URLs. Leave out --group.")
    vertices = hosts.rank("dense").cast(pl.Int32) - 1
    known = edges.with_columns(
        source=vertices.gather(edges["source"]), target=vertices.gather(edges["target"])
    ).drop_nulls()
    if known.height < edges.height:
        example = urls.filter(hosts.is_null())[0][:60]
        warn(f"Left out {count_rows(edges.height - known.height)} with no host, as in {example!r}.")
    return sites, known.filter(_NOT_TO_SELF)


def _teleport(wanted: pl.DataFrame, nodes: pl.Series, group: str | None) -> Floats:
    names = as_names(wanted["node"])
    names = site_of(names, group).fill_null(names) if group else names
    numbers = pl.int_range(nodes.len(), eager=True)
    vertices = names.replace_strict(nodes.cast(pl.String), numbers, default=None)
    if vertices.has_nulls():
        unknown = ", ".join(repr(name[:60]) for name in names.filter(vertices.is_null()).head(5))
        raise InputError(f"The graph has no node {unknown}. Personalize with nodes that it has.")
    if not (wanted["weight"] > 0).any():
        raise InputError("Every node to personalize with has weight 0. Give one a larger weight.")
    weights = wanted["weight"].to_numpy()
    return np.bincount(vertices.to_numpy(), weights / weights.max(), nodes.len()).astype(np.float64)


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
) -> pl.DataFrame:
    """Rank the nodes of an edge list by PageRank: columns node and score, highest first.

    The scores sum to 1, and their absolute errors sum to at most `error`. `personalize` says
    where the walk restarts: a list of nodes, a mapping from node to weight, or a table or file of
    either. `group` is "host" or "domain", and ranks sites by the links between their URLs.
    """
    check_settings(damping, error)
    if group is not None:
        require_choice("group", group, GROUPS)
    with use_threads(threads):
        wanted = None if personalize is None else read_node_weights(personalize)
        table = read_edges(edges, EdgeColumns(source, target, weight, where, header))
        nodes, sources, targets = number_nodes(table["source"], table["target"])
        table = table.with_columns(source=sources, target=targets)
        if group is not None:
            nodes, table = _by_site(nodes, table, group)
        note(f"Ranking {nodes.len():,} nodes by {table.height:,} edges, to within {error:g}.")
        if undirected:
            table = pl.concat(
                [table, table.filter(_NOT_TO_SELF).with_columns(source="target", target="source")]
            )
        ranking = pagerank(
            table["source"].to_numpy(),
            table["target"].to_numpy(),
            nodes.len(),
            weights=table["weight"].to_numpy() if "weight" in table else None,
            teleport=None if wanted is None else _teleport(wanted, nodes, group),
            damping=damping,
            error=error,
        )
        order, scores = in_rank_order(ranking, error)
        return pl.DataFrame({"node": nodes.gather(order), "score": scores})
