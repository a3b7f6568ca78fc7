import random
from datetime import timedelta

import networkx as nx
import polars as pl
import pytest

import retold
from tests.study.posts import OTHER_SAYING, SAYING, amid, at, edges, filler, posts


@pytest.fixture
def trace(tmp_path):
    return lambda data, **options: retold.trace(data, tmp_path / "study", **options)


@pytest.mark.parametrize(
    ("flow", "expected"),
    [
        ("best", {(1, 0), (2, 0), (3, 0)}),
        ("chain", {(1, 0), (2, 1), (3, 2)}),
        ("all", {(1, 0), (2, 0), (2, 1), (3, 0), (3, 1), (3, 2)}),
        ("pairs", {(1, 0), (2, 0), (2, 1), (3, 0), (3, 2)}),
    ],
)
def test_each_kind_of_flow(trace, flow, expected):
    study = trace(posts(*((f"S{n}", at(hours=n), amid(n, SAYING)) for n in range(4))), flow=flow)
    assert edges(study) == {(f"d{later}", f"d{earlier}") for later, earlier in expected}
    assert set(study.flow["weight"]) == {15}
    assert study.influence["document"][0] == "d0"


@pytest.mark.parametrize("flow", ["best", "chain", "all", "pairs"])
def test_a_source_repeating_itself_is_not_influence(trace, flow):
    study = trace(posts(*((name, at(hours=n), SAYING) for n, name in enumerate("AAB"))), flow=flow)
    assert {later for later, _ in edges(study)} == {"d2"}
    assert study.source_pairs.drop("overlap").rows() == [("A", "B", 1, timedelta(hours=2))]
    assert study.sources["source", "documents", "originated", "borrowed"].rows() == [
        ("A", 2, 1, 0),
        ("B", 1, 0, 1),
    ]


def test_best_splits_a_document_among_its_sources_by_words(trace):
    both = f"{SAYING}. {filler(0)} {OTHER_SAYING}"
    texts = [amid(1, SAYING), amid(2, OTHER_SAYING), both]
    study = trace(posts(*((f"S{n}", at(hours=n), text) for n, text in enumerate(texts))))
    assert study.flow.rows() == [("d2", "d1", 17), ("d2", "d0", 15)]


def test_a_reply_goes_to_its_parent_not_to_a_sibling_or_the_grandparent(trace):
    def reply(name, text, seed):
        quoted = "\n".join(f"> {line}" for line in text.splitlines())
        return f"On the first day of March in the morning, {name} wrote:\n{quoted}\n{filler(seed)}"

    first = f"{filler('a')}\n{filler('b')}\n{filler('c')}"
    second = reply("Ada", first, 1)
    texts = [first, second, reply("Bo", second, 2), reply("Bo", second, 3)]
    study = trace(posts(*((f"S{n}", at(hours=n), text) for n, text in enumerate(texts))))
    heaviest = study.flow.unique("document", keep="first", maintain_order=True)
    assert heaviest["borrows_from"].to_list() == ["d0", "d1", "d1"]


@pytest.mark.parametrize("flow", ["best", "chain", "all", "pairs"])
def test_influence_is_pagerank_over_the_flow_table(trace, flow):
    draw = random.Random(5)
    sayings = [filler(f"saying {n}", 12 + 5 * n) for n in range(5)]
    rows = [
        (
            draw.choice([*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", None]),
            draw.choice(
                [None, "2024-03", *(f"2024-0{month}-0{day}" for month in "34" for day in "12")]
            ),
            amid(n, f" {filler(n)} ".join(draw.sample(sayings, draw.choice([1, 2])))),
        )
        for n in range(40)
    ]
    series = pl.Series([draw.choice(["x", "y", "z", None]) for _ in rows])
    study = trace(posts(*rows).with_columns(series=series), flow=flow)
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(study.documents["id"])
    graph.add_weighted_edges_from(study.flow.rows())
    assert len(study.flow) >= 10
    expected = nx.pagerank(graph, tol=1e-13, max_iter=1000)
    assert dict(study.influence["document", "score"].rows()) == pytest.approx(expected, abs=1e-7)


def test_all_ranks_every_earlier_holder_without_listing_them(trace):
    count = 300
    study = trace(posts(*((f"S{n}", at(seconds=n), SAYING) for n in range(count))), flow="all")
    assert len(study.flow) <= 100 * count
    graph = nx.DiGraph((f"d{a}", f"d{b}") for a in range(count) for b in range(a))
    expected = nx.pagerank(graph, tol=1e-13, max_iter=1000)
    assert dict(study.influence["document", "score"].rows()) == pytest.approx(expected, abs=1e-7)


def test_explicit_links_are_a_graph_of_their_own(trace):
    documents = posts(*((f"S{n}", at(hours=n), t) for n, t in enumerate([SAYING, SAYING, "Other"])))
    documents = documents.with_columns(
        url="https://example.org/" + pl.col("id"),
        links=pl.Series([["elsewhere"], ["d0"], ["https://example.org/d1", "d2"]]),
    )
    study = trace(documents)
    assert study.links.rows() == [("d1", "d0", True), ("d2", "d1", False)]
    assert edges(study) == {("d1", "d0")}
    scores = study.influence.sort("document")["link_score"]
    assert (scores / scores[2]).to_list() == pytest.approx([2.5725, 1.85, 1])


def test_sources_that_keep_posting_together_form_a_group(trace):
    rows = [(name, at(days=n), filler(n)) for n in range(4) for name in "ABC"]
    rows += [(name, at(days=n), filler(n + 10)) for n in range(3) for name in "XY"]
    study = trace(posts(*rows, ("Z", at(days=9), filler(0))))
    groups = dict(study.sources["source", "group"].rows())
    assert groups == {"A": 1, "B": 1, "C": 1, "X": 2, "Y": 2, "Z": None}
    assert study.source_pairs.row(0) == ("A", "B", 4, timedelta(0), 1)
