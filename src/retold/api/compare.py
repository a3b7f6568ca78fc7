"""How alike two snapshots of a graph are."""

from dataclasses import replace
from typing import Any

import polars as pl

from retold.api.engines import on_spark, run_on_spark
from retold.drift.comparison import compare_snapshots
from retold.drift.reading import Reader
from retold.runtime.arguments import checked
from retold.runtime.errors import require_range
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns


@checked
def compare(
    old: Any,
    new: Any,
    *,
    quality: Any = None,
    new_quality: Any = None,
    group: str | None = None,
    undirected: bool = False,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    header: bool | None = None,
    where: str | None = None,
    threads: int | None = None,
    seed: int = 0,
    engine: str = "local",
    master: str | None = None,
) -> pl.DataFrame:
    """Compare two graphs by five schemes: columns scheme, similarity and exact.

    A graph is an edge list, a .mtx or .graphml file, or a SciPy, NetworkX or igraph graph. `exact`
    is the value that seqs and ss estimate, and repeats the others. `quality` stands in for
    PageRank: the name of a column or attribute, or a mapping, table or file from node to quality.
    `new_quality` is the new graph's, if that differs. What changed is logged in plain words.
    """
    if on_spark(engine, master, old):
        return pl.DataFrame(run_on_spark("compare", locals()).toArrow())
    require_range("seed", seed, 0, 2**63 - 1)
    reader = Reader(EdgeColumns(source, target, weight, where, header), quality, group, undirected)
    new_reader = reader if new_quality is None else replace(reader, quality=new_quality)
    with use_threads(threads):
        # One after the other, so that only one edge list is in memory.
        return compare_snapshots(reader.read(old), new_reader.read(new), seed)
