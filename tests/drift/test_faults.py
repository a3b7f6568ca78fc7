import networkx as nx
import numpy as np
import polars as pl
import pytest

import retold
from retold.drift.reading import Reader
from retold.drift.snapshot import sources_of
from retold.evaluation.faults import Fault, inject
from tests.drift.graphs import SIZE, series

(EDGES,) = series(1)


def edges_after(fault):
    copy = inject(Reader().read(EDGES), fault, np.random.default_rng(0))
    ends = (copy.nodes.gather(end) for end in (sources_of(copy.links), copy.links.neighbors))
    return set(zip(*ends, strict=True))


def lost_by(fault):
    return set(range(SIZE)) - {end for edge in edges_after(fault) for end in edge}


@pytest.mark.parametrize("link", [1, 4])
def test_row_skipping_moves_one_link_of_each_vertex(link):
    graph = nx.DiGraph(EDGES.rows())
    expected = {
        ((u + 1) % SIZE if place == link else u, v)
        for u in graph
        for place, v in enumerate(sorted(graph[u]), 1)
    }
    assert edges_after(Fault("skip", link)) == expected


def test_a_region_is_connected():
    lost = lost_by(Fault("region", 0.07))
    assert len(lost) == 28
    assert nx.is_weakly_connected(nx.DiGraph(EDGES.rows()).subgraph(lost))


@pytest.mark.parametrize(
    ("name", "start", "stop"), [("high", 0, 57), ("middle", 57, 171), ("low", 171, 400)]
)
def test_removals_keep_to_their_stratum(name, start, stop):
    lost = lost_by(Fault(name, 0.035))
    assert len(lost) == 14
    assert lost <= set(retold.rank(EDGES)["node"][start:stop])


def test_serious_faults_ring_and_harmless_ones_do_not():
    table = retold.evaluate("drift", series(14), trials=4)
    serious = table.filter(pl.col("fault").is_in(["region", "high", "skip"]))
    assert serious["alarm"].to_list() == [1] * 10
    assert serious["right_reason"].mean() >= 0.9
    assert table.filter(pl.col("fault") == "none")["alarm"].item() == 0
    assert table.filter(fault="low", size=0.035)["alarm"].item() == 0


def test_a_short_series_is_refused():
    with pytest.raises(retold.InputError, match="too short"):
        retold.evaluate("drift", series(3))
