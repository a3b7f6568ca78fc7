import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.knn.graph import Graph
from retold.knn.postings import nearest_by_postings, pairs_by_postings
from retold.knn.search import Search
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.runtime.threads import use_threads
from tests.set_twins import families

KINDS = pytest.mark.parametrize("kind", [Jaccard, Cosine])
TEXTS = st.lists(st.text("abc", min_size=1, max_size=14), min_size=2, max_size=30, unique=True)


def search_of(kind, texts, first_target=0):
    return Search(pl.Series(texts), kind(pl.Series(texts)), first_target)


def brute_force(search, queries=None):
    a, b = np.meshgrid(queries or search.queries, search.targets, indexing="ij")
    edges = search.score(a[a != b].astype(np.int32), b[a != b].astype(np.int32))
    return [edge for edge in listed(edges) if edge[2] > 0]


def listed(edges):
    return list(zip(*(column.tolist() for column in edges), strict=True))


def nearest(search, k, efforts):
    graph = Graph(search, k)
    for effort in efforts:
        exact = nearest_by_postings(search, graph, np.array(search.queries, np.int32), effort)
    return graph, exact


def check_exact_nearest(search, k):
    graph, exact = nearest(search, k, [None])
    ranked = pl.DataFrame(brute_force(search), ["a", "b", "score"], orient="row")
    ranked = ranked.sort("a", "score", "b", descending=[False, True, False])
    assert exact
    assert listed(graph.edges()) == ranked.group_by("a", maintain_order=True).head(k).rows()


@KINDS
@given(TEXTS, st.integers(1, 5), st.booleans())
def test_exact_neighbours_break_ties_by_lowest_row(kind, texts, k, against):
    check_exact_nearest(search_of(kind, texts, against * len(texts) // 2), k)


@KINDS
def test_exact_neighbours_among_many_ties_and_families(kind):
    check_exact_nearest(search_of(kind, families(30, 10) + [f"no {i}" for i in range(500)]), 10)


@KINDS
@given(TEXTS, st.booleans(), st.data())
def test_pairs_at_exactly_the_threshold_are_kept(kind, texts, against, data):
    search = search_of(kind, texts, against * len(texts) // 2)
    pairs = brute_force(search)
    least = data.draw(st.sampled_from([1.0, *(score for _, _, score in pairs)]))
    expected = [(a, b, score) for a, b, score in pairs if score >= least and a < b]
    assert sorted(listed(pairs_by_postings(search, least))) == expected


@KINDS
@pytest.mark.parametrize("least", [0.01, 0.3, 0.8])
def test_pairs_of_chosen_rows_overflow_a_batch_safely(kind, least):
    search, rows = search_of(kind, families(60, 30, words=25)), range(0, 1500, 5)
    found = pairs_by_postings(search, least, np.array(rows, np.int32))
    assert sorted(listed(found)) == [e for e in brute_force(search, rows) if e[2] >= least]


@pytest.fixture(scope="module")
def large():
    return search_of(Cosine, families(600, 5, words=30))


def test_recall_rises_with_effort_until_it_is_exact(large):
    kth = nearest(large, 10, [None])[0].best.scores[:, -1:]
    levels = [nearest(large, 10, [effort]) for effort in (0, 2, 20)]
    recalls = [(graph.best.scores >= kth).mean() for graph, _ in levels]
    assert 0.6 < recalls[0] < recalls[1] < recalls[2] == 1
    assert [exact for _, exact in levels] == [False, False, True]


def test_threads_change_nothing(large):
    results = []
    for threads in (1, 4):
        large.computed = 0
        with use_threads(threads):
            results.append((listed(nearest(large, 10, [0, 1])[0].edges()), large.computed))
    assert results[0] == results[1]
