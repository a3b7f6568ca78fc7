"""From what a user has to a snapshot."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from retold.drift.snapshot import Snapshot, make_snapshot, sort_links, tidy_links
from retold.graphs.csr import group_edges
from retold.graphs.nodes import number_nodes
from retold.graphs.sites import GROUPS, by_site
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError, require_choice
from retold.runtime.progress import warn
from retold.tables.edges import EdgeColumns, NoEdges, read_node_weights
from retold.tables.networks import Network, read_network
from retold.tables.values import as_names

# Their squares must add up within a float.
_LARGEST_VALUE = 1e100


def _given_quality(nodes: pl.Series, given: pl.DataFrame) -> Floats:
    given = given.select("node", "quality").unique(maintain_order=True)
    names = as_names(given["node"])
    if (twice := names.filter(names.is_duplicated())).len():
        raise InputError(
            f"The vertex {twice[0][:60]!r} has more than one quality. Give each vertex one; in an "
            "edge list, the column holds the source's."
        )
    quality = nodes.cast(pl.String).replace_strict(names, given["quality"], default=None)
    if quality.null_count() == quality.len():
        raise InputError(
            "No vertex of the graph has a quality. Check the ids that --quality gives."
        )
    if missing := quality.null_count():
        example = str(nodes.filter(quality.is_null())[0])[:60]
        warn(f"{missing:,} vertices, such as {example!r}, have no quality and count as 0.")
    return quality.fill_null(0).to_numpy()


def empty_snapshot() -> Snapshot:
    nothing = np.empty(0, np.int32)
    return make_snapshot(pl.Series(dtype=pl.Int64), sort_links(nothing, nothing, 0))


@dataclass(frozen=True)
class Reader:
    """How to read every snapshot of a comparison or a series."""

    columns: EdgeColumns = field(default_factory=EdgeColumns)
    # The name of a column or attribute, or a table or file of nodes and their qualities.
    quality: Any = None
    group: str | None = None
    undirected: bool = False

    def __post_init__(self) -> None:
        if self.group is not None:
            require_choice("group", self.group, GROUPS)

    @cached_property
    def _quality_table(self) -> pl.DataFrame | None:
        is_name = isinstance(self.quality, str) and not Path(self.quality).is_file()
        if self.quality is None or is_name:
            return None
        return read_node_weights(self.quality).rename({"weight": "quality"})

    def network(self, data: Any) -> Network:
        name = self.quality if self._quality_table is None else None
        return read_network(data, replace(self.columns, quality=name), undirected=self.undirected)

    def read(self, data: Any) -> Snapshot:
        try:
            return self.build(self.network(data))
        except NoEdges:
            return empty_snapshot()

    def build(self, network: Network) -> Snapshot:
        edges, listed = network
        del network  # A large edge list must be gone before PageRank takes its room.
        given = self._quality_table
        if listed is not None and "quality" in listed:
            given = listed
        elif "quality" in edges:
            given = edges.select("quality", node="source")
        sources = (
            edges["source"] if listed is None else pl.concat([edges["source"], listed["node"]])
        )
        if sources.is_empty():
            return empty_snapshot()
        nodes, starts, ends = number_nodes(sources, edges["target"])
        numbered = [edges.with_columns(source=starts[: edges.height], target=ends)]
        del edges, sources, starts, ends
        return self.from_numbers(nodes, numbered.pop(), given)  # So that it has the only reference.

    def from_numbers(
        self, nodes: pl.Series, edges: pl.DataFrame, given: pl.DataFrame | None
    ) -> Snapshot:
        """The ends of the edges are places in nodes. `given` has nodes and their qualities."""
        quality = None if given is None else _given_quality(nodes, given)
        if self.group is not None:
            nodes, edges, sites = by_site(nodes, edges, self.group)
            if quality is not None:
                known = sites.is_not_null().to_numpy()
                quality = np.bincount(sites.drop_nulls(), quality[known]).astype(np.float64)
        weights = edges["weight"].to_numpy() if "weight" in edges else None
        if any(
            part is not None and part.max(initial=0) > _LARGEST_VALUE for part in (weights, quality)
        ):
            raise InputError(f"A weight or quality is over {_LARGEST_VALUE:g}. Scale them down.")
        links = group_edges(
            edges["source"].to_numpy(), edges["target"].to_numpy(), nodes.len(), weights
        )
        del edges, weights
        return make_snapshot(nodes, tidy_links(links), quality)
