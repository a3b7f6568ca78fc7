"""A graph from an edge list, a graph file, or another library."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl

from retold.runtime.errors import InputError
from retold.tables.content import read_content, split_suffix
from retold.tables.edges import EdgeColumns, NoEdges, as_node_ids, as_weights, both_ways, read_edges
from retold.tables.frames import as_frame

_SCIPY = ("scipy.sparse", "sparray", "spmatrix")
_NETWORKX = ("networkx", "Graph")
_IGRAPH = ("igraph", "Graph")


class Network(NamedTuple):
    # As read_edges gives them, with each undirected edge there both ways.
    edges: pl.DataFrame
    # Column node and perhaps quality, if the format lists its vertices.
    nodes: pl.DataFrame | None = None


class _Parts(NamedTuple):
    """Attributes are lists in the order of the nodes or edges, with None where there is none."""

    names: Sequence[Any]
    # A row for each edge: the positions of its ends in names.
    ends: Any
    directed: Any
    weights: Sequence[Any]
    qualities: Sequence[Any]


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    return as_frame({name: values})[name]


def _assemble(parts: _Parts, columns: EdgeColumns) -> Network:
    plain = [name if isinstance(name, str | int | float) else str(name) for name in parts.names]
    ids = as_node_ids(_column("node", plain))
    ends = np.array(parts.ends, np.int64).reshape(-1, 2)
    edges = pl.DataFrame({"source": ids.gather(ends[:, 0]), "target": ids.gather(ends[:, 1])})
    if any(weight is not None for weight in parts.weights):
        weights = [1 if weight is None else weight for weight in parts.weights]
        edges = edges.with_columns(weight=as_weights(_column(columns.weight or "weight", weights)))
    elif columns.weight and edges.height:
        raise InputError(f"No edge has the attribute {columns.weight!r}. Check --weight.")
    nodes = ids.to_frame("node")
    if columns.quality:
        qualities = _column(columns.quality, parts.qualities)
        nodes = nodes.with_columns(quality=as_weights(qualities, role="quality"))
    directed = pl.Series(np.broadcast_to(np.array(parts.directed, np.bool_), edges.height))
    return Network(pl.concat([edges.filter(directed), both_ways(edges.filter(~directed))]), nodes)


def _weight_name(columns: EdgeColumns) -> str:
    return "weight" if columns.weight is None else columns.weight


def _from_networkx(graph: Any, columns: EdgeColumns) -> _Parts:
    position = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=_weight_name(columns)))
    return _Parts(
        list(graph),
        [(position[source], position[target]) for source, target, _ in edges],
        graph.is_directed(),
        [weight for _, _, weight in edges],
        [graph.nodes[node].get(columns.quality) for node in graph],
    )


def _from_igraph(graph: Any, columns: EdgeColumns) -> _Parts:
    def attribute(items: Any, name: str | None) -> Any:
        return items[name] if name in items.attributes() else [None] * len(items)

    named = "name" in graph.vs.attributes()
    return _Parts(
        graph.vs["name"] if named else range(graph.vcount()),
        graph.get_edgelist(),
        graph.is_directed(),
        attribute(graph.es, _weight_name(columns)),
        attribute(graph.vs, columns.quality),
    )


def _from_graphml(content: bytes, columns: EdgeColumns) -> _Parts:
    root = ElementTree.fromstring(content)
    if (graph := root.find("{*}graph")) is None:
        raise ValueError("it has no graph element")
    nodes, edges = graph.findall(".//{*}node"), graph.findall(".//{*}edge")

    def attribute(items: list[ElementTree.Element], kind: str, name: str | None) -> list[Any]:
        for key in root.iterfind("{*}key"):
            applies = key.get("for", "all") in (kind, "all")
            if applies and key.get("attr.name", key.get("id")) == name:
                default, wanted = key.findtext("{*}default"), key.get("id")
                return [
                    next((data.text for data in item if data.get("key") == wanted), default)
                    for item in items
                ]
        return [None] * len(items)

    position = {node.attrib["id"]: at for at, node in enumerate(nodes)}
    ids = [node.attrib["id"] for node in nodes]
    # igraph numbers the ids afresh in each file, and keeps the real ones as names.
    names = attribute(nodes, "node", "name")
    renumbered = all(
        name and id == f"n{at}" for at, (id, name) in enumerate(zip(ids, names, strict=True))
    )
    usually = "false" if graph.get("edgedefault") == "undirected" else "true"
    return _Parts(
        names if renumbered else ids,
        [(position[edge.attrib["source"]], position[edge.attrib["target"]]) for edge in edges],
        [edge.get("directed", usually) in ("true", "1") for edge in edges],
        attribute(edges, "edge", _weight_name(columns)),
        attribute(nodes, "node", columns.quality),
    )


def _from_matrix(matrix: Any, columns: EdgeColumns, first: int) -> Network:
    """A matrix cannot leave a row out, so its vertices are those with an entry."""
    from scipy.sparse import coo_array

    if columns.quality:
        raise InputError("A matrix has no columns to name. Give --quality a table of its own.")
    entries = coo_array(matrix)
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1] or entries.dtype.kind == "c":
        raise InputError("The matrix is not square and real. Give an adjacency matrix.")
    edges = pl.DataFrame({"source": entries.row + first, "target": entries.col + first})
    edges = edges.with_columns(weight=entries.data.astype(np.float64)).filter(entries.data != 0)
    return Network(read_edges(edges, EdgeColumns(weight=_weight_name(columns))))


def _from_file(path: Path, suffix: str, columns: EdgeColumns) -> Network:
    try:
        content = read_content(path)
        if not content.strip():
            raise NoEdges(f"{path} is empty.")
        if suffix == ".graphml":
            return _assemble(_from_graphml(content, columns), columns)
        from scipy.io import mminfo, mmread

        # The reader makes room for as many entries as the header claims.
        if mminfo(io.BytesIO(content))[2] > 2 * len(content):
            raise ValueError("it has fewer entries than its header says")
        return _from_matrix(mmread(io.BytesIO(content), spmatrix=False), columns, 1)
    except NoEdges:
        raise
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from None
    except (OSError, ValueError, KeyError, OverflowError, ElementTree.ParseError) as error:
        cause = f"{error} is not defined" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"Cannot read {path} ({cause[:200]}). Check that it is a whole {suffix} file."
        ) from None


def _is_from(data: object, module: str, *names: str) -> bool:
    """Without importing the library: if it is not loaded, the data cannot be its."""
    library = sys.modules.get(module)
    return library is not None and isinstance(data, tuple(getattr(library, name) for name in names))


def read_network(data: Any, columns: EdgeColumns, *, undirected: bool = False) -> Network:
    suffix = split_suffix(Path(data))[0] if isinstance(data, str | os.PathLike) else ""
    if suffix in (".mtx", ".graphml"):
        network = _from_file(Path(data), suffix, columns)
    elif _is_from(data, *_SCIPY):
        network = _from_matrix(data, columns, 0)
    elif _is_from(data, *_NETWORKX):
        network = _assemble(_from_networkx(data, columns), columns)
    elif _is_from(data, *_IGRAPH):
        network = _assemble(_from_igraph(data, columns), columns)
    else:
        edges = read_edges(data, columns)
        return Network(both_ways(edges) if undirected else edges)
    if columns.where or columns.source or columns.target or columns.time != "":
        raise InputError("--where, --source, --target and --every need an edge list. Give one.")
    return network._replace(edges=both_ways(network.edges)) if undirected else network


def is_graph(data: object) -> bool:
    """Whether it is one graph of another library's, although it can be iterated over."""
    return any(_is_from(data, *kind) for kind in (_SCIPY, _NETWORKX, _IGRAPH))
