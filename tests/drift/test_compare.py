import gzip
import json
import logging

import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import retold
from retold.drift.snapshot import sort_links, sources_of
from tests.drift import twins
from tests.drift.graphs import broken, series

OLD = [(1, 2, 1.0), (2, 3, 2.0), (3, 1, 1.0), (3, 4, 5.0), (4, 10, 1.0)]
NEW = [(1, 2, 1.0), (2, 3, 1.0), (3, 1, 3.0), (4, 3, 1.0), (2, 7, 1.0)]
edge_lists = st.lists(
    st.tuples(st.integers(0, 11), st.integers(0, 11), st.sampled_from([0, 1, 1, 1, 2.5])),
    min_size=1,
    max_size=40,
)


def table(edges):
    return pl.DataFrame(edges, ["source", "target", "weight"], orient="row", strict=False)


def exact(old, new, **options):
    return pytest.approx(retold.compare(old, new, **options)["exact"].to_list(), abs=1e-6)


def naive(old, new, quality=None, new_quality=None):
    return twins.all_schemes(twins.Naive(old, quality), twins.Naive(new, new_quality or quality))


@given(edge_lists, edge_lists, st.booleans())
def test_schemes_match_naive_twins(old, new, named):
    if named:
        old, new = ([(f"v{u}", f"v{v}", w) for u, v, w in edges] for edges in (old, new))
    assert naive(old, new) == exact(table(old), table(new))


@given(edge_lists, edge_lists, st.lists(st.integers(1, 4), min_size=12, max_size=12))
def test_schemes_match_naive_twins_with_a_given_quality(old, new, values):
    quality, other = dict(enumerate(values)), dict(enumerate(reversed(values)))
    found = exact(table(old), table(new), quality=quality, new_quality=other)
    assert naive(old, new, quality, other) == found


def test_long_rows_sort_and_add_up():
    random = np.random.default_rng(0)
    sources, targets, weights = random.integers([[3], [900], [3]], size=(3, 5000))
    links = sort_links(sources, targets, 900, weights)
    expected = pl.DataFrame([sources, targets, weights], ["u", "v", "w"]).group_by("u", "v").sum()
    found = list(zip(sources_of(links), links.neighbors, links.weights, strict=True))
    assert found == sorted(expected.filter(pl.col("w") > 0).rows())


def test_sketches_estimate_their_exact_values_without_bias():
    old, new = series(2, churn=0.05)
    results = [retold.compare(old, new, seed=seed) for seed in range(20)]
    errors = np.array([result["similarity"] - result["exact"] for result in results])[:, 3:]
    assert (errors.std(axis=0) > 0).all()
    assert np.abs(errors).max() < 0.05
    assert np.abs(errors.mean(axis=0)).max() < 0.01


def test_row_order_and_threads_change_nothing():
    random = np.random.default_rng(0)
    ends = random.integers([[40_000], [3]], size=(2, 120_000))
    old = pl.DataFrame({"source": ends[0], "target": ends[1], "weight": random.random(120_000)})
    new = old.head(100_000)
    shuffled = [edges.sample(fraction=1, shuffle=True, seed=1) for edges in (old, new)]
    assert retold.compare(old, new, threads=1).equals(retold.compare(*shuffled, threads=3))
    assert retold.compare(old, shuffled[0])["similarity"].to_list() == [1] * 5


def as_networkx(edges, kind=nx.DiGraph):
    graph = kind()
    graph.add_weighted_edges_from(edges)
    return graph


def as_matrix(edges, first=0):
    sources, targets, weights = map(np.array, zip(*edges, strict=True))
    return scipy.sparse.csr_array((weights, (sources - first, targets - first)), shape=(20, 20))


def as_igraph(edges):
    return pytest.importorskip("igraph").Graph.TupleList(edges, directed=True, weights=True)


def write_snap(edges, path):
    lines = ["# A graph", "# FromNodeId\tToNodeId", *("\t".join(map(str, e)) for e in edges)]
    path.write_bytes(gzip.compress("\r\n".join(lines).encode()))


@pytest.mark.parametrize("convert", [as_networkx, as_matrix, as_igraph])
def test_graphs_of_other_libraries(convert):
    assert naive(OLD, NEW) == exact(convert(OLD), table(NEW))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("old.txt.gz", write_snap),
        ("old.parquet", lambda edges, path: table(edges).write_parquet(path)),
        ("old.mtx", lambda edges, path: scipy.io.mmwrite(path, as_matrix(edges, first=1))),
        ("old.graphml", lambda edges, path: nx.write_graphml(as_networkx(edges), path)),
        ("old.graphml", lambda edges, path: as_igraph(edges).write_graphml(str(path))),
    ],
)
def test_file_formats(name, write, tmp_path):
    write(OLD, tmp_path / name)
    assert naive(OLD, NEW) == exact(tmp_path / name, table(NEW))


def test_undirected_edges_count_both_ways(tmp_path):
    both = table(OLD + [(v, u, w) for u, v, w in OLD])
    graph = as_networkx(OLD, nx.Graph)
    nx.write_graphml(graph, tmp_path / "g.graphml")
    scipy.io.mmwrite(tmp_path / "g.mtx", as_matrix(both.rows(), first=1), symmetry="symmetric")
    for data in (graph, tmp_path / "g.graphml", tmp_path / "g.mtx"):
        assert exact(data, both) == [1] * 5
    assert exact(table(OLD), graph, undirected=True) == [1] * 5


def test_a_listed_vertex_counts_without_edges():
    graph = as_networkx(OLD)
    graph.add_node(99)
    assert retold.compare(table(OLD), graph)["similarity"][0] == pytest.approx(20 / 21)


def test_numbers_meet_names():
    new = [(str(u), "x" if v == 7 else str(v), w) for u, v, w in NEW]
    quality = {"1": 1, "2": 1, "3": 1, "4": 1, "10": 1, "x": 1}
    old = [(str(u), str(v), w) for u, v, w in OLD]
    assert naive(old, new, quality) == exact(table(OLD), table(new), quality=quality)


def test_quality_from_a_column_or_an_attribute():
    edges, quality = [(1, 2, 1), (2, 3, 1), (3, 1, 1), (3, 2, 1)], {1: 5, 2: 1, 3: 2}
    listed = table(edges).with_columns(size=pl.col("source").replace_strict(quality))
    graph = as_networkx(edges[:3])
    nx.set_node_attributes(graph, quality, "size")
    assert naive(edges, edges[:3], quality) == exact(listed, graph, quality="size")
    with pytest.raises(retold.InputError, match="'3' has more than one quality"):
        retold.compare(listed, listed.with_columns(size="target"), quality="size")


def test_pages_roll_up_to_weighted_hosts():
    pages = [
        ("a.org/1", "b.org/1"),
        ("a.org/2", "b.org/2"),
        ("a.org/1", "c.org"),
        ("a.org/1", "a.org/2"),
    ]
    hosts = [("a.org", "b.org", 2), ("a.org", "c.org", 1)]
    assert exact(pages, table(hosts), group="host") == [1] * 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.graphml", "<graphml><graph>", "whole .graphml file"),
        (
            "g.graphml",
            "<graphml><graph><edge source='a' target='b'/></graph></graphml>",
            "'a' is not",
        ),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 1\n", "not square"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 -1\n", "0 or more"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n9 9 9999999999\n", "fewer"),
        ("g.mtx", "1 2\n", "whole .mtx file"),
        ("g.csv", "source,target,weight\n1,2,1e200\n", "Scale them down"),
    ],
)
def test_bad_files_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(retold.InputError, match=message):
        retold.compare(tmp_path / name, table(NEW))


def test_an_empty_graph_shares_nothing(caplog):
    with caplog.at_level(logging.WARNING):
        result = retold.compare(table(OLD), nx.DiGraph())
    assert result["exact"].gather([0, 2, 3]).to_list() == [0, 0, 0]
    assert "0 edges" in caplog.text


def test_command_says_what_changed(cli, tmp_path):
    (old,) = series(1)
    old.write_csv(tmp_path / "old.csv")
    broken(old).write_csv(tmp_path / "new.csv")
    done = cli("compare", "old.csv", "new.csv")
    assert (
        list(map(json.loads, done.stdout.splitlines()))
        == retold.compare(old, broken(old)).to_dicts()
    )
    assert "Scattered vertices were lost: 100 vertices (25.0% of all" in done.stderr
