"""Edge lists, and weights for nodes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from retold.runtime.errors import InputError
from retold.runtime.progress import note, warn
from retold.tables.columns import find_column, flatten, list_columns, require_column
from retold.tables.header import FIRST_ROW_NUMBERS, Layout
from retold.tables.read import Source, read_table
from retold.tables.values import as_names, as_numbers, count_rows, first_marked, whole_as_integers
from retold.tables.where import matching_rows

NOT_TO_SELF = pl.col("source") != pl.col("target")

_USUAL_ENDS = [
    ("source", "target"),
    ("source", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("from_node_id", "to_node_id"),
    ("from_node", "to_node"),
    ("source_id", "target_id"),
    ("source_url", "target_url"),
    ("document", "borrows_from"),
    ("id", "neighbor"),
    ("citing", "cited"),
    ("node1", "node2"),
    ("node_a", "node_b"),
    ("vertex1", "vertex2"),
    ("from_id", "to_id"),
]
_USUAL_WEIGHTS = ["weight", "weights"]
NODE_LAYOUT = Layout(["node", *_USUAL_WEIGHTS, "score"])
_USUAL_TIMES = ["time", "timestamp", "datetime", "date", "day", "ts"]


class NoEdges(InputError):
    """An empty edge list, which in a series of snapshots is a finding and not an error."""


class EmptyEdgeTable(NoEdges):
    """It has columns but no rows, as when an earlier step found nothing."""


@dataclass(frozen=True)
class EdgeColumns:
    """What the user said about an edge list. A weight or time of "" means none."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    where: str | None = None
    header: bool | None = None
    time: str | None = ""
    quality: str | None = None


def _column(frame: pl.DataFrame, given: str | None, option: str) -> str | None:
    """A column by its name, or by its number from 1."""
    if given and given not in frame.columns and given.isdecimal() and 0 < int(given) <= frame.width:
        return frame.columns[int(given) - 1]
    return find_column(frame, [], given, option)


def _is_index(column: pl.Series) -> bool:
    return column.name == "column_1" and str(column[0]) in FIRST_ROW_NUMBERS


def _refuse_adjacency_list(frame: pl.DataFrame) -> None:
    """Its rows are of every length, and all but their first two cells would be lost."""
    if len({column.count() for column in frame.get_columns()[1:]}) > 2:
        raise InputError(
            "The rows differ in length, as in an adjacency list. Write one edge on each line, or "
            "give --source 1 --target 2 to read only those cells."
        )


def _find_ends(frame: pl.DataFrame, columns: EdgeColumns) -> tuple[str, str]:
    source = _column(frame, columns.source, "--source")
    target = _column(frame, columns.target, "--target")
    for usual_source, usual_target in _USUAL_ENDS:
        a = source or find_column(frame, [usual_source])
        b = target or find_column(frame, [usual_target])
        if a and b and a != b:
            return a, b
    weight = find_column(frame, _USUAL_WEIGHTS)
    others = [name for name in frame.columns if name not in (source, target, weight)]
    unnamed = frame.columns[:2] == ["column_1", "column_2"]
    if unnamed and not (source or target):
        _refuse_adjacency_list(frame)
    index = not unnamed and len(others) > 2 and _is_index(frame[others[0]])
    others, width = others[index:], frame.width - index
    if len(others) < (source, target).count(None) or width < 2 or (width > 3 and not unnamed):
        raise InputError(
            "An edge list needs two columns of nodes. Name them with --source and --target "
            f"from: {list_columns(frame)}."
        )
    source, target = source or others.pop(0), target or others.pop(0)
    if not unnamed:
        note(f"Edges run from the column {source!r} to {target!r}.")
    return source, target


def _find_time(frame: pl.DataFrame, given: str | None, ends: tuple[str, str]) -> str | None:
    if given is not None:
        return _column(frame, given, "--time")
    others = frame.drop(ends)
    if others.columns == ["column_3"]:  # As SNAP publishes its temporal networks.
        return "column_3"
    return require_column(others, _USUAL_TIMES, option="--time")


def _find_weight(frame: pl.DataFrame, given: str | None, taken: list[str]) -> str | None:
    if given is not None:
        return _column(frame, given, "--weight")
    others = frame.drop(taken)
    if found := find_column(others, _USUAL_WEIGHTS):
        return found
    if others.columns == ["column_3"] and as_numbers(others.to_series()).count():
        note("The third column is read as weights. If it is something else, give --weight ''.")
        return "column_3"
    if others.width:
        note(f"Edges weigh the same, unless --weight names one of: {list_columns(others)}.")
    return None


def _note_undirected(frame: pl.DataFrame) -> None:
    """Gephi's edge lists say this in a column."""
    kind = find_column(frame.select(pl.selectors.string()), ["type"])
    if kind and frame[kind].is_in(["Undirected", "undirected"]).any():
        note(
            f"The column {kind!r} says undirected, but edges run both ways only with --undirected."
        )


def _as_integers(column: pl.Series) -> pl.Series | None:
    """The column as integers, if every cell is plainly one: 007 is a name."""
    if column.dtype == pl.Int32 and not column.has_nulls():
        return column
    if not column.dtype.is_integer():
        column = column.str.strip_suffix(".0")
    integers = column.cast(pl.Int64, strict=False)
    is_plain = column.dtype.is_integer() or (integers.cast(pl.String) == column).all()
    return integers if is_plain and not integers.has_nulls() else None


def _as_nodes(column: pl.Series) -> pl.Series:
    column = whole_as_integers(column)
    return column if column.dtype.is_integer() else as_names(column)


def _alike(source: pl.Series, target: pl.Series) -> pl.DataFrame:
    a, b = _as_integers(source), _as_integers(target)
    if a is None or b is None:
        a, b = source.cast(pl.String), target.cast(pl.String)
    elif a.dtype != b.dtype:
        a, b = a.cast(pl.Int64), b.cast(pl.Int64)
    return pl.DataFrame({"source": a, "target": b})


def as_node_ids(names: pl.Series) -> pl.Series:
    """Nodes from elsewhere, as an edge list would give them."""
    nodes = _as_nodes(names)
    if nodes.has_nulls():
        raise InputError("A vertex has a blank name. Name every vertex.")
    return _alike(nodes, nodes)["source"]


def as_weights(column: pl.Series, used: pl.Series | bool = True, role: str = "weight") -> pl.Series:
    weights = as_numbers(column)
    if (bad := used & ~(weights.is_finite() & (weights >= 0)).fill_null(False)).any():
        raise InputError(
            f"Column {column.name!r} has the {role} {first_marked(column, bad)}. "
            f"Make each {role} a number, 0 or more."
        )
    return weights


class EdgeRoles(NamedTuple):
    source: str
    target: str
    weight: str | None
    time: str | None
    quality: str | None


def edge_layout(columns: EdgeColumns) -> Layout:
    given = [
        name
        for name in (columns.source, columns.target, columns.weight, columns.time, columns.quality)
        if name and not name.isdecimal()
    ]
    names = [*given, *(name for ends in _USUAL_ENDS for name in ends), *_USUAL_WEIGHTS]
    return Layout(names, edges=True, header=columns.header)


def find_edge_roles(frame: pl.DataFrame, columns: EdgeColumns) -> EdgeRoles:
    if frame.is_empty():
        refusal = EmptyEdgeTable if frame.width > 1 else NoEdges
        raise refusal("The edge list has no rows. Give at least one edge.")
    ends = _find_ends(frame, columns)
    _note_undirected(frame)
    time = _find_time(frame, columns.time, ends)
    quality = _column(frame, columns.quality, "--quality")
    weight = _find_weight(frame, columns.weight, [*ends, *filter(None, (time, quality))])
    return EdgeRoles(*ends, weight, time, quality)


def choose_edges(
    frame: pl.DataFrame, roles: EdgeRoles, where: str | None
) -> tuple[pl.DataFrame, int, str]:
    """Give the edges of a table or a piece of one, its rows with only one node, and one such."""
    source, target = _as_nodes(frame[roles.source]), _as_nodes(frame[roles.target])
    named = {"source": roles.source, "target": roles.target, "weight": roles.weight}
    chosen, example = matching_rows(frame, where, named), ""
    if (halves := chosen & (source.is_null() != target.is_null())).any():
        example = first_marked(as_names(source).fill_null(as_names(target)), halves)
    chosen &= source.is_not_null() & target.is_not_null()
    edges = _alike(source.filter(chosen), target.filter(chosen))
    for role, name in (("weight", roles.weight), ("quality", roles.quality)):
        if name:
            edges = edges.with_columns(
                as_weights(frame[name], chosen, role).filter(chosen).alias(role)
            )
    if roles.time:
        edges = edges.with_columns(time=frame[roles.time].filter(chosen))
    return edges, int(halves.sum()), example


def report_edges(edges: int, halves: int, example: str) -> None:
    if halves:
        warn(f"Left out {count_rows(halves)} with only one node, such as {example}.")
    if not edges:
        raise InputError("No row has two nodes. Name their columns with --source and --target.")


def read_edges(data: Source, columns: EdgeColumns | None = None) -> pl.DataFrame:
    """Columns source and target, both integers or both strings, and weight if there is one.

    Columns time and quality follow if they were asked for. A time is as it was written.
    """
    columns = columns or EdgeColumns()
    frame = flatten(read_table(data, edge_layout(columns)))
    edges, halves, example = choose_edges(frame, find_edge_roles(frame, columns), columns.where)
    report_edges(edges.height, halves, example)
    return edges


def both_ways(edges: pl.DataFrame) -> pl.DataFrame:
    back = edges.filter(NOT_TO_SELF).with_columns(source="target", target="source")
    return pl.concat([edges, back])


def read_node_weights(data: Source) -> pl.DataFrame:
    """Columns node and weight, from a mapping, a list of nodes, or a table of either."""
    if isinstance(data, Mapping):
        data = list(data.items())
    frame = read_table(data, NODE_LAYOUT)
    if frame.is_empty():
        raise InputError("The list of nodes is empty. Give at least one.")
    nodes = frame[find_column(frame, ["node"]) or frame.columns[0]]
    if frame.width == 1 and nodes.name.lower() not in ("node", "text", "column_1"):
        warn(f"{nodes.name[:60]!r} was read as a header. A list without one goes in a .txt.")
    others = frame.drop(nodes.name)
    name = find_column(others, [*_USUAL_WEIGHTS, "score", *others.columns[:1]])
    named = as_names(nodes).is_not_null()
    weights = as_weights(frame[name], named) if name else pl.lit(1.0)
    return nodes.to_frame("node").with_columns(weight=weights).filter(named)
