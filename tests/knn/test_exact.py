import numpy as np
import pytest

from retold.knn.exact import exact
from retold.knn.graph import EMPTY, Graph
from retold.knn.threshold import pairs_above
from tests.knn.strings import MEASURES, all_scores, nearest, phrases, search_of, without_self

CORPORA = {
    "phrases": lambda: phrases(1300),
    "few": lambda: phrases(40),
    "ties": lambda: [f"item {number}" for number in range(1100)],
    "long": lambda: [*phrases(520, words=(1, 60)), "tea " * 1200, "tea " * 1199 + "pot"],
    "many letters": lambda: phrases(700, letters="".join(map(chr, range(0x4E00, 0x5000)))),
}


def lists(graph, first_target=0):
    return [[b - first_target for b in row if b != EMPTY] for row in graph.best.neighbors.tolist()]


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", MEASURES)
def test_nearest_equal_brute_force(name, corpus):
    if corpus == "long" and name in ("indel", "lopsided"):
        pytest.skip("the twin takes too long")
    texts = CORPORA[corpus]()
    search = search_of(texts, name)
    exact(search, graph := Graph(search, 7))
    assert lists(graph) == nearest(without_self(all_scores(texts, texts, name)), 7)


@pytest.mark.parametrize("least", [0.0, 0.7])
@pytest.mark.parametrize("name", MEASURES)
def test_nearest_in_another_table(name, least):
    queries, targets = phrases(1300)[900:], phrases(1300)[:950]
    search = search_of(queries + targets, name, len(queries))
    exact(search, graph := Graph(search, 3, least))
    assert lists(graph, len(queries)) == nearest(all_scores(queries, targets, name), 3, least)


@pytest.mark.parametrize("least", [0.5, 0.75, 0.9, 1.0])
@pytest.mark.parametrize("name", MEASURES)
def test_pairs_above_equal_brute_force(name, least):
    texts = phrases(1300)
    search = search_of(texts, name)
    a, b, _ = pairs_above(search, least)
    wanted = without_self(all_scores(texts, texts, name)) >= least
    if search.mutual:
        a, b, wanted = np.minimum(a, b), np.maximum(a, b), np.triu(wanted)
    assert sorted(np.c_[a, b].tolist()) == np.argwhere(wanted).tolist()


def test_bounds_spare_most_scores():
    search = search_of(phrases(5000), "levenshtein")
    exact(search, Graph(search, 3))
    assert search.computed < search.pairs / 4
