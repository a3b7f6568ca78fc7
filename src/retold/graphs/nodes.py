"""Number an edge list's nodes."""

from typing import NamedTuple, cast

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids

# A slice at a time, so that a long edge list is never copied whole.
_AT_ONCE = 2**20


class Numbered(NamedTuple):
    """Vertex v is nodes[v]. Nodes are sorted, so vertices compare as their ids do."""

    nodes: pl.Series
    sources: Ids
    targets: Ids


def number_nodes(sources: pl.Series, targets: pl.Series) -> Numbered:
    ends = pl.concat([sources, targets])
    if ends.len() and ends.dtype.is_integer() and ends.is_between(0, 4 * ends.len()).all():
        # Small integers index a table, which is several times faster than hashing.
        present = np.zeros(cast("int", ends.max()) + 1, np.bool_)
        starts = range(0, ends.len(), _AT_ONCE)
        for start in starts:
            present[ends.slice(start, _AT_ONCE).to_numpy()] = True
        nodes, table = pl.Series(np.flatnonzero(present)), np.cumsum(present, dtype=np.int32) - 1
        vertices = np.empty(ends.len(), np.int32)
        for start in starts:
            vertices[start : start + _AT_ONCE] = table[ends.slice(start, _AT_ONCE).to_numpy()]
    else:
        ends = ends.cast(pl.Int64) if ends.dtype.is_integer() else ends
        nodes = ends.unique().sort()
        numbers = pl.int_range(nodes.len(), dtype=pl.Int32, eager=True)
        vertices = ends.replace_strict(nodes, numbers).to_numpy()
    return Numbered(nodes, vertices[: sources.len()], vertices[sources.len() :])
