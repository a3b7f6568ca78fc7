"""How alike two snapshots of a graph are."""

from dataclasses import replace
from typing import Any

import polars as pl

from retold.drift.measures import structural_changes
from retold.drift.pair import Pair
from retold.drift.reading import Reader
from retold.drift.reasons import explain
from retold.drift.schemes import SCHEMES
from retold.runtime.arguments import checked
from retold.runtime.errors import require_range
from retold.runtime.progress import note, warn
from retold.runtime.threads import run_tasks, use_threads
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
) -> pl.DataFrame:
    """Compare two graphs by five schemes: columns scheme, similarity and exact.

    A graph is an edge list, a .mtx or .graphml file, or a SciPy, NetworkX or igraph graph. `exact`
    is the value that seqs and ss estimate, and repeats the others. `quality` stands in for
    PageRank: the name of a column or attribute, or a mapping, table or file from node to quality.
    `new_quality` is the new graph's, if that differs. What changed is logged in plain words.
    """
    require_range("seed", seed, 0, 2**63 - 1)
    reader = Reader(EdgeColumns(source, target, weight, where, header), quality, group, undirected)
    new_reader = reader if new_quality is None else replace(reader, quality=new_quality)
    with use_threads(threads):
        # One after the other, so that only one edge list is in memory.
        pair = Pair(reader.read(old), new_reader.read(new))
        for age, snapshot in (("old", pair.old), ("new", pair.new)):
            say = note if snapshot.edges else warn
            say(f"The {age} graph has {snapshot.size:,} vertices and {snapshot.edges:,} edges.")
        values = run_tasks(lambda scheme: scheme(pair, seed), list(SCHEMES.values()))
        note(explain(pair, structural_changes(pair)).text)
    similarity, exact = zip(*values, strict=True)
    return pl.DataFrame({"scheme": list(SCHEMES), "similarity": similarity, "exact": exact})
