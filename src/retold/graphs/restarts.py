"""Where a personalised walk restarts."""

import numpy as np
import polars as pl

from retold.graphs.sites import site_of
from retold.runtime.arrays import Floats
from retold.runtime.errors import InputError
from retold.tables.values import as_names, some_of


def restart_names(wanted: pl.DataFrame, group: str | None) -> pl.Series:
    names = as_names(wanted["node"])
    return site_of(names, group).fill_null(names) if group else names


def restart_weights(wanted: pl.DataFrame, nodes: pl.Series, group: str | None) -> Floats:
    names = restart_names(wanted, group)
    numbers = pl.int_range(nodes.len(), eager=True)
    vertices = names.replace_strict(nodes.cast(pl.String), numbers, default=None)
    if vertices.has_nulls():
        unknown = some_of(names.filter(vertices.is_null()))
        raise InputError(f"The graph has no node {unknown}. Personalize with nodes that it has.")
    if not (wanted["weight"] > 0).any():
        raise InputError("Every node to personalize with has weight 0. Give one a larger weight.")
    weights = wanted["weight"].to_numpy()
    return np.bincount(vertices.to_numpy(), weights / weights.max(), nodes.len()).astype(np.float64)
