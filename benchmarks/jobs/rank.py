"""PageRank from edge arrays to scores, to an L1 error of 1e-8."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Contender, Trial
from retold.graphs.nodes import number_nodes
from retold.graphs.pagerank import pagerank
from retold.runtime.threads import use_threads
from retold.tables.edges import EdgeColumns, read_edges

DAMPING, ERROR = 0.85, 1e-8


def by_retold(sources, targets, size):
    return pagerank(sources, targets, size, damping=DAMPING, error=ERROR).scores


def by_power_iteration(sources, targets, size, error=ERROR):
    from scipy.sparse import csr_array

    shares = DAMPING / np.maximum(np.bincount(sources, minlength=size), 1)
    matrix = csr_array((shares[sources], (targets, sources)), shape=(size, size))
    scores = np.full(size, 1 / size)
    while True:
        after = matrix @ scores
        after += (1 - after.sum()) / size
        scores -= after
        change, scores = np.abs(scores, out=scores).sum(), after
        if change * DAMPING / (1 - DAMPING) <= error:
            return scores


def igraph_of(sources, targets, size):
    import igraph

    return igraph.Graph(size, np.column_stack([sources, targets]), directed=True)


def by_igraph(sources, targets, size):
    return igraph_of(sources, targets, size).pagerank(damping=DAMPING)


def contenders(path: Path) -> list[Contender]:
    def contender(name, solve, build=lambda *graph: graph):
        def prepare(threads):
            edges = read_edges(path, EdgeColumns(weight=""))
            nodes, sources, targets = number_nodes(edges["source"], edges["target"])
            solve(*build(np.array([0, 1]), np.array([1, 0]), 2))
            graph = build(sources, targets, nodes.len())

            def run():
                with use_threads(threads):
                    return solve(*graph)

            def quality(scores):
                exact = by_power_iteration(sources, targets, nodes.len(), 1e-13)
                return f"L1 error {np.abs(exact - scores).sum():.1e}"

            return Trial(run, quality)

        return Contender("PageRank", name, prepare)

    return [
        contender("retold", by_retold),
        contender("SciPy power iteration", by_power_iteration),
        contender("igraph", by_igraph),
        contender(
            "igraph, its graph already built",
            lambda graph: graph.pagerank(damping=DAMPING),
            lambda *graph: [igraph_of(*graph)],
        ),
    ]
