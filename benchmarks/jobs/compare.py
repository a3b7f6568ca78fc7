"""All five schemes on a graph and a damaged copy, from edge tables to scores.

The group "large" ignores the file's edges: it writes two graphs of 50 million, and compares them.
"""

import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import retold
from benchmarks.harness import Contender, Trial
from benchmarks.jobs.rank import by_igraph
from retold.drift.reading import Reader
from retold.drift.snapshot import sources_of
from retold.evaluation.faults import Fault, inject

LARGE_EDGES, LARGE_VERTICES = 50_000_000, 5_000_000
TINY = [(0, 1), (1, 2), (1, 0)]


def as_table(snapshot):
    return pl.DataFrame({"source": sources_of(snapshot.links), "target": snapshot.links.neighbors})


def damaged_pair(path):
    """The copy has lost a connected 3.5% of the vertices."""
    graph = Reader().read(path)
    copy = inject(graph, Fault("region", 0.035), np.random.default_rng(0))
    ids = graph.nodes.search_sorted(copy.nodes).cast(pl.Int32)
    return as_table(graph), as_table(copy), ids


def scores(table):
    return ", ".join(f"{scheme} {value:.3f}" for scheme, value, _ in table.rows())


def by_retold(path, threads):
    old, new, ids = damaged_pair(path)
    new = pl.DataFrame([ids.gather(column).alias(column.name) for column in new])
    retold.compare(TINY, TINY)
    return Trial(lambda: retold.compare(old, new, threads=threads), scores)


def only_ranking(path):
    tables = damaged_pair(path)[:2]
    graphs = [(*(end.to_numpy() for end in table), max(table.max().row(0)) + 1) for table in tables]
    by_igraph(np.array([0]), np.array([1]), 2)
    return Trial(lambda: [by_igraph(*graph) for graph in graphs])


def write_large(old, new):
    """Rows in random order, with a few popular targets. The copy has 1% of its edges rewired."""
    random = np.random.default_rng(0)
    sources = random.integers(LARGE_VERTICES, size=LARGE_EDGES)
    targets = (random.random(LARGE_EDGES) ** 3 * LARGE_VERTICES).astype(np.int64)
    for path in (old, new):
        edges = pl.DataFrame({"source": sources, "target": targets})
        edges.write_parquet(path) if path.suffix == ".parquet" else edges.write_csv(
            path, separator="\t"
        )
        targets[::100] = random.permutation(targets[::100])


def large(suffix, threads):
    folder = tempfile.TemporaryDirectory()
    paths = [Path(folder.name, name + suffix) for name in ("old", "new")]
    # In a process of its own, so that the peak memory is the comparison's.
    writer = multiprocessing.get_context("spawn").Process(target=write_large, args=paths)
    writer.start()
    writer.join()
    retold.compare(TINY, TINY)

    def run():
        with folder:
            return retold.compare(*paths, threads=threads)

    return Trial(run, scores)


def contenders(path: Path) -> list[Contender]:
    return [
        Contender("damaged copy", "retold, five schemes", lambda threads: by_retold(path, threads)),
        Contender(
            "damaged copy", "igraph, only building and ranking", lambda _: only_ranking(path)
        ),
        Contender("large", "retold, from Parquet", lambda threads: large(".parquet", threads)),
        Contender("large", "retold, from text", lambda threads: large(".txt", threads)),
    ]
