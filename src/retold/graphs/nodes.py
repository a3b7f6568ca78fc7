"""Number an edge list's nodes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Ids


class Numbered(NamedTuple):
    """Vertex v is nodes[v]. Nodes are sorted, so vertices compare as their ids do."""

    nodes: pl.Series
    sources: Ids
    targets: Ids


def number_nodes(sources: pl.Series, targets: pl.Series) -> Numbered:
    ends = pl.concat([sources, targets])
    if ends.dtype.is_integer() and ends.is_between(0, 4 * ends.len()).all():
        # Small integers index a table, which is several times faster than hashing.
        values = ends.to_numpy()
        present = np.zeros(values.max() + 1, np.bool_)
        present[values] = True
        nodes = pl.Series(np.flatnonzero(present))
        vertices = (np.cumsum(present, dtype=np.int32) - 1)[values]
    else:
        ends = ends.cast(pl.Int64) if ends.dtype.is_integer() else ends
        nodes = ends.unique().sort()
        numbers = pl.int_range(nodes.len(), dtype=pl.Int32, eager=True)
        vertices = ends.replace_strict(nodes, numbers).to_numpy()
    return Numbered(nodes, vertices[: sources.len()], vertices[sources.len() :])
