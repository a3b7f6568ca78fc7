"""From an edge list to numbered vertices. Each shard has a run of the nodes, in order of id."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark.sql import SparkSession

from retold.graphs.nodes import number_nodes
from retold.graphs.sites import site_of
from retold.runtime.arrays import Ints, offsets_of
from retold.runtime.errors import InputError
from retold.runtime.progress import warn
from retold.spark.near.texts import received
from retold.spark.shards.dealing import even_cuts, shard_size
from retold.spark.shards.parcels import PARCELS, Inbox, Send, pack_parcels
from retold.spark.shards.steps import Mail, Sends, Shards
from retold.spark.table import Input, read_pieces
from retold.spark.tasks import settle
from retold.spark.times import count_from
from retold.tables.columns import flatten
from retold.tables.edges import (
    NOT_TO_SELF,
    EdgeColumns,
    EdgeRoles,
    both_ways,
    choose_edges,
    edge_layout,
    find_edge_roles,
    report_edges,
)
from retold.tables.values import count_rows
from retold.tables.where import NoMatch

# The edges of a shard, for each byte of text that a shard would hold.
EDGES_PER_BYTE = 0.5
_SAMPLED_IN_A_PIECE = 64


class Numbered(NamedTuple):
    """Shard s keeps "nodes" from vertex starts[s] on, and the "links" that leave them.

    A link's source counts within its shard, and its target through all.
    """

    shards: Shards
    mail: Mail
    starts: Ints
    edges: int
    named: bool
    # The qualities that a column gave.
    given: Mail


class _Reading(NamedTuple):
    roles: EdgeRoles
    where: str | None
    group: str | None
    undirected: bool

    def edges(self, piece: pl.DataFrame, first_row: int) -> tuple[pl.DataFrame, dict[str, object]]:
        """Also give what the user must be told."""
        try:
            edges, halves, example = choose_edges(flatten(piece), self.roles, self.where)
        except NoMatch:
            return pl.DataFrame(), {"matched": False}
        except InputError as error:
            raise InputError(count_from(first_row, str(error))) from None
        about: dict[str, object] = {"matched": True, "rows": len(edges), "halves": halves}
        about |= {"example": count_from(first_row, example) or None}
        if self.group is None or edges.is_empty():
            return edges, about
        urls = pl.concat([edges["source"], edges["target"]])
        hosts = site_of(urls.cast(pl.String), self.group)
        hosts = hosts if urls.dtype == pl.String else hosts.clear(len(hosts))
        a, b = hosts[: len(edges)], hosts[len(edges) :]
        about["hostless"] = (a.is_null() | b.is_null()).sum()
        about["url"] = urls.filter(hosts.is_null()).cast(pl.String).min()
        # The site of such an edge's other end still counts as a node.
        return edges.with_columns(source=a.fill_null(b), target=b.fill_null(a)).drop_nulls(), about

    def survey(self, piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
        edges, about = self.edges(piece, first_row)
        if edges.is_empty():
            return pl.DataFrame([about])
        step = len(edges) // _SAMPLED_IN_A_PIECE + 1
        ends = pl.concat([edges[end].gather_every(step) for end in ("source", "target")])
        links = (edges.filter(NOT_TO_SELF) if self.group else edges).height
        about |= {"links": links, "named": ends.dtype == pl.String, "step": step}
        return pl.DataFrame([about]).with_columns(sample=ends.cast(pl.String).implode())

    def deal(self, bounds: pl.Series, piece: pl.DataFrame, first_row: int) -> pl.DataFrame:
        if (edges := self.edges(piece, first_row)[0]).is_empty():
            return pl.DataFrame()
        edges = edges.with_columns(pl.col("source", "target").cast(bounds.dtype))
        sends = []
        if self.group:
            loops = edges.filter(~NOT_TO_SELF).select(node="source").unique(maintain_order=True)
            sends.append(Send("lone", loops, _owners(loops["node"], bounds)))
            edges = edges.filter(NOT_TO_SELF)
        edges = both_ways(edges) if self.undirected else edges
        if "quality" in edges:
            given = edges.select("quality", node="source").unique(maintain_order=True)
            sends.append(Send("given", given))
        sends.append(
            Send("edges", edges.drop("quality", strict=False), _owners(edges["source"], bounds))
        )
        return pl.concat(pack_parcels(sends, first_row >> 8, 0))


def _owners(nodes: pl.Series, bounds: pl.Series) -> pl.Series:
    return bounds.search_sorted(nodes, "right")


def _ask_for_numbers(bounds: pl.Series, inbox: Inbox) -> Sends:
    """Edges get the places of their ends among the shard's `ends`, which go to their owners."""
    lone, edges = received(inbox, "lone"), received(inbox, "edges")
    if lone is not None:
        yield Send("lone", lone)
    if edges is not None:
        ends, sources, targets = number_nodes(edges["source"], edges["target"])
        yield Send("edges", edges.with_columns(source=sources, target=targets))
        yield Send(
            "ends", pl.DataFrame({"node": ends, "asker": inbox.shard}), _owners(ends, bounds)
        )


def _give_numbers(inbox: Inbox) -> Sends:
    ends, lone = received(inbox, "ends"), received(inbox, "lone")
    lists = [table["node"] for table in (ends, lone) if table is not None]
    nodes = pl.concat(lists).unique().sort() if lists else pl.Series("node", [])
    yield Send("count", pl.DataFrame({"count": [len(nodes)]}))
    if lists:
        yield Send("nodes", nodes.to_frame())
    if ends is not None:
        places = pl.DataFrame({"owner": inbox.shard, "place": nodes.search_sorted(ends["node"])})
        yield Send("numbers", places, ends["asker"])


def _renumber(starts: Ints, inbox: Inbox) -> Sends:
    if (nodes := received(inbox, "nodes")) is not None:
        yield Send("nodes", nodes)
    if (edges := received(inbox, "edges")) is not None:
        owners, places = (column.to_numpy() for column in inbox.take("numbers"))
        source, target = (edges[end].to_numpy() for end in ("source", "target"))
        vertices = starts[owners] + places
        yield Send(
            "links",
            edges.with_columns(source=places[source].astype(np.int32), target=vertices[target]),
        )


def _report(found: pl.DataFrame, height: int) -> None:
    def total(name: str) -> int:
        return int(found[name].sum()) if name in found else 0

    def first(name: str) -> str:
        return str(found[name].drop_nulls().first())

    if not total("matched"):
        raise NoMatch(f"None of the {count_rows(height)} meets --where. Loosen it.")
    report_edges(total("rows"), total("halves"), first("example"))
    if "sample" not in found:
        raise InputError(f"Nodes such as {first('url')[:60]!r} are not URLs. Leave out --group.")
    if hostless := total("hostless"):
        warn(f"Left out {count_rows(hostless)} with no host, as in {first('url')[:60]!r}.")


def read_graph(
    spark: SparkSession, data: Input, columns: EdgeColumns, group: str | None, *, undirected: bool
) -> Numbered:
    table = read_pieces(spark, [data], edge_layout(columns))
    top = flatten(table.first_piece() if table.height else table.schema.to_frame())
    reading = _Reading(find_edge_roles(top, columns), columns.where, group, undirected)
    found = table.survey(reading.survey)
    _report(found, table.height)
    edges, named = int(found["links"].sum()), found["named"].any()
    sample = found.select("step", "sample").explode("sample").drop_nulls()
    sample = sample.with_columns(pl.col("sample").cast(pl.String if named else pl.Int64)).sort(
        "sample"
    )
    wanted = int(edges * (1 + undirected) / (shard_size(spark) * EDGES_PER_BYTE)) + 1
    bounds = sample["sample"].gather(even_cuts(sample["step"], wanted)[1:]).unique().sort()
    shards = Shards(spark, len(bounds) + 1)

    dealt = Mail(settle(table.map(partial(reading.deal, bounds), PARCELS)))
    asked = shards.run("Numbering", partial(_ask_for_numbers, bounds), dealt.only("edges", "lone"))
    given = shards.run("Numbering", _give_numbers, asked.only("ends"), asked.kept("lone"))
    starts = offsets_of(given.collect("count").take("count")["count"].to_numpy())
    mail = given.only("numbers"), given.kept("nodes"), asked.kept("edges")
    done = shards.run("Numbering", partial(_renumber, starts), *mail)
    return Numbered(shards, done, starts, edges, named, dealt.only("given"))
