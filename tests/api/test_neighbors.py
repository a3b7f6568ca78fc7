import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors

import retold
from retold.knn.methods import METHODS
from retold.measures.registry import METRICS
from tests.knn.strings import all_scores, nearest, phrases, without_self

COLUMNS = ["id", "neighbor", "score", "rank"]
messy = st.lists(st.text("abc ", max_size=4) | st.none(), min_size=1, max_size=25).filter(
    lambda texts: any(text and text.strip() for text in texts)
)


def pairs(result):
    return result.table.select("id", "neighbor").rows()


@given(
    texts=messy,
    others=st.none() | messy,
    k=st.sampled_from([1, 3, 100, "all"]),
    least=st.sampled_from([0, 0.5, 0.75, 1]),
)
def test_copies_blanks_and_ties_equal_brute_force(texts, others, k, least):
    table = retold.neighbors(
        texts, against=others, k=k, min_score=least, metric="levenshtein"
    ).table
    queries, targets = ([text or "" for text in side] for side in (texts, others or texts))
    scores = all_scores(queries, targets, "levenshtein")
    scores[[not text.strip() for text in queries]] = -1
    scores[:, [not text.strip() for text in targets]] = -1
    wanted = nearest(scores if others else without_self(scores), 99 if k == "all" else k, least)
    assert [(a, b, pytest.approx(score), rank) for a, b, score, rank in table.rows()] == [
        (a, b, scores[a, b], rank) for a, row in enumerate(wanted) for rank, b in enumerate(row, 1)
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", METRICS)
def test_every_measure_works_with_every_method(metric, method):
    texts = [*phrases(60, words=(5, 7)), "one lonely string about lighthouses"]
    found = retold.neighbors([*texts, texts[-1] + "!"], metric=metric, method=method, k=1, stages=8)
    assert found.table.columns == COLUMNS and pairs(found)[-1] == (61, 60)
    assert retold.neighbors(["alone"], metric=metric, method=method).table.is_empty()


@pytest.mark.parametrize("method", ["auto", "nndescent", "nnctph"])
def test_a_function_as_the_measure(method):
    def by_number(a, b):
        return 1 / (1 + abs(int(a) - int(b)))

    found = retold.neighbors(
        ["100", "900", "101"],
        metric=by_number,
        method=method,
        k=1,
        letters=2,
        hash_length=1,
        stages=8,
    )
    assert found.table.row(0) == (0, 2, 0.5, 1)
    with pytest.raises(retold.InputError, match="from 0 to 1"):
        retold.neighbors(["a", "b"], metric=lambda a, b: 87)


def test_a_pair_at_the_cutoff_is_kept():
    for k in (10, "all"):
        found = retold.neighbors(["lamp", "lamps"], metric="levenshtein", min_score=0.8, k=k)
        assert found.table.rows() == [(0, 1, 0.8, 1), (1, 0, 0.8, 1)]


@pytest.mark.parametrize("metric", METRICS)
def test_no_match_is_an_empty_table(metric):
    found = retold.neighbors(["aaaa", "zzzz"], metric=metric, min_score=0.5)
    assert found.table.is_empty() and found.table.columns == COLUMNS
    assert found.to_sparse().nnz == 2


@pytest.mark.parametrize("method", ["auto", "nndescent"])
@pytest.mark.parametrize("k", [3, 10])
def test_no_neighbour_is_listed_twice(k, method):
    found = retold.neighbors(["cart", "card", "care", "carp"], k=k, method=method)
    assert sorted(pairs(found)) == [(a, b) for a in range(4) for b in range(4) if a != b]


def test_many_copies_cost_no_scores():
    found = retold.neighbors(["same", "other"] * 50_000, k=2)
    assert found.report.similarities == 1 and found.table.height == 200_000
    assert pairs(found)[-2:] == [(99_999, 1), (99_999, 3)]


def test_distinct_counts_the_copies():
    found = retold.neighbors(["ab", "ac", "ab", "ab"], distinct=True, metric="hamming")
    assert found.table.columns == [*COLUMNS, "count", "neighbor_count"]
    assert found.table.rows() == [(0, 1, 0.5, 1, 3, 1), (1, 0, 0.5, 1, 1, 3)]


def test_a_join_keeps_each_side_s_ids_and_original_text():
    left = pd.DataFrame({"ID": ["007"], "Name": ["CAFÉ  Müller"]})
    right = pl.DataFrame({"id": [10, 11], "name": ["Cafe Miller", "cafe muller"]})
    found = retold.neighbors(left, against=right, k=1, normalize=True, with_text=True)
    assert found.table.rows() == [("007", 11, 1.0, 1, "CAFÉ  Müller", "cafe muller")]


@pytest.mark.parametrize(
    ("options", "a", "b", "same"),
    [
        ({"normalize": True}, " STRASSE\u00a0ﬁn ", "straße fin", True),
        ({"normalize": True}, "कुल", "कल", False),
        ({"strip_tags": True}, "Re: [R-devel] RE[2]: Fwd: plots", "plots", True),
        ({"strip_tags": True}, "[one]", "[two]", False),
        ({"strip_tags": True}, "Report: plots", "plots", False),
        ({"mask_numbers": True}, "up 1,200.5 pct", "up 7 pct", True),
        ({}, "Plots", "plots", False),
    ],
)
def test_cleaning(options, a, b, same):
    assert (retold.neighbors([a, b], **options).table["score"][0] == 1) == same


def test_too_large_a_result_is_refused_before_the_search():
    with pytest.raises(retold.InputError, match=r"about 399,980,000 rows.*--distinct"):
        retold.neighbors(["same"] * 20_000, k="all", min_score=0.9)
    with pytest.raises(retold.InputError, match="limit is 100"):
        retold.neighbors(phrases(50), max_rows=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": "all"}, "needs --min-score"),
        ({"k": "all", "min_score": 0.5, "method": "nnctph"}, "k nearest only"),
        ({"min_score": 90}, "from 0 to 1"),
        ({"recall": float("nan")}, "from 0 to 1"),
        ({"metric": "soundex"}, "Choose from: jaro-winkler"),
        ({"method": "magic"}, "Choose from: auto"),
        ({"costs": (1, 1, 2)}, "weighted-levenshtein"),
        ({"shingle": "word:2"}, "jaccard and cosine"),
        ({"threads": 0}, "threads must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(retold.InputError, match=message):
        retold.neighbors(["a", "b"], **options)


@pytest.mark.filterwarnings("error")
def test_scikit_learn_takes_the_sparse_graph():
    texts = ["lamp", "lamps", "lamp", "quiver", "quivers", "shiver"]
    graph = retold.neighbors(texts, metric="levenshtein", k=2).to_sparse()
    assert (graph != graph.T).nnz == 0
    distances, rows = NearestNeighbors(metric="precomputed").fit(graph).kneighbors(graph, 3)
    assert rows[0].tolist() == [0, 2, 1]
    np.testing.assert_allclose(distances[0], [0, 0, 0.2])
    labels = DBSCAN(0.25, min_samples=2, metric="precomputed").fit_predict(graph)
    assert labels.tolist() == [0, 0, 0, 1, 1, -1]


def test_graphml_keeps_markup_as_text(tmp_path):
    rows = pl.DataFrame({"id": ["<a>", "b&", "c"], "text": ["</data> & x", "</data> \x01", None]})
    retold.neighbors(rows, metric="hamming").write_graphml(tmp_path / "out.graphml")
    graph = nx.read_graphml(tmp_path / "out.graphml")
    assert graph.nodes["0"] == {"name": "<a>", "label": "</data> & x", "table": "input"}
    assert list(graph.edges(data="weight")) == [("0", "1", 8 / 11), ("1", "0", 8 / 11)]


def test_evaluate_scores_each_setting_and_draws_them(tmp_path):
    chart = tmp_path / "recall.svg"
    table = retold.evaluate("neighbors", phrases(400), method="nnctph", sweep=True, chart=chart)
    assert table["recall"].min() < table["recall"].max() < 1 and "Recall" in chart.read_text()
    exact = retold.evaluate("neighbors", ["aa", "ab", "yy", "yz"], method="exact", k=1)
    assert exact.select("recall", "similarities", "components").row(0) == (1, 6, 2)


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (["lamp"], {}, "no two texts"),
        (["aaaa", "zzzz"], {"min_score": 0.5}, "Lower --min-score"),
        (["aaaa", "zzzz"], {"method": "lsh"}, "Try --method auto"),
    ],
)
def test_an_empty_result_names_its_cause(texts, options, cause, caplog):
    assert pairs(retold.neighbors(texts, **options)) == []
    assert cause in caplog.text


def test_where_can_be_told_the_order_of_day_and_month():
    table = {"text": ["lamp", "lamps", "clamp"], "day": ["01/02/2024", "02/01/2024", "03/02/2024"]}
    found = retold.neighbors(table, time="day", date_order="dmy", where="time >= '2024-02-01'")
    assert pairs(found) == [(0, 2), (2, 0)]


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"k": "all", "min_score": 0.1}])
def test_blank_rows_find_nothing_in_another_table(options):
    result = retold.neighbors([" "], against=["lamp", "lamps", "lump"], **options)
    assert result.table.is_empty()
    assert result.report.similarities == 0
