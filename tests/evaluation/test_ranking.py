import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import retold
from retold import InputError
from retold.api.evaluate_ranking import evaluate_ranking
from retold.evaluation.judgements import Judged, read_judged
from retold.evaluation.ranking import score_hits, weighted_majority
from tests.study.posts import SAYING, at, posts


def test_scores_of_a_worked_example():
    scores = score_hits(["x", "a", "b", "c"], {"a": 1, "b": 2, "c": 1, "d": 1}, 3)
    ndcg = (1 / np.log2(3) + 2 / 2) / (2 + 1 / np.log2(3) + 1 / 2)
    assert scores == pytest.approx((2 / 3, 2 / 4, 1 / 2, ndcg, 0))
    assert score_hits([], {"a": 1}, 3) == (0, 0, 0, 0, 0)
    assert score_hits(["b"], {"a": 1, "b": 2}, 1) == (1, 0.5, 1, 1, 1)


@given(st.lists(st.integers(0, 3), min_size=2).filter(any), st.integers(1, 12))
def test_ndcg_matches_scikit_learn(grades, k):
    hits = list(map(str, range(len(grades))))
    relevant = {hit: grade for hit, grade in zip(hits, grades, strict=True) if grade}
    expected = ndcg_score([grades], [-np.arange(len(grades))], k=k)
    assert score_hits(hits, relevant, k).ndcg == pytest.approx(expected)


def test_weights_shrink_query_by_query():
    losses, weights = np.random.default_rng(0).random((50, 3)), np.ones(3)
    for loss in losses:
        weights *= np.exp(-np.sqrt(8 * np.log(3) / 50)) ** loss
    assert weighted_majority(losses) == pytest.approx(weights / weights.sum())


QRELS = "51 0 d1 2\r\n51 Q0 d2 1\r\n51\t0\td3\t0\r\n\r\n52 0 d3 -1\r\n"
TOPICS = """<top>\n<num> Number: 051\n<title> Topic: Harbour\nbridge?\n<desc> Description: x\n</top>
<top><num>52</num><title>other</title></top>"""


@pytest.mark.parametrize(
    ("qrels_name", "qrels", "topics_name", "topics"),
    [
        ("qrels", QRELS, "topics.301-350", TOPICS),
        ("a.qrels", "\ufeff" + QRELS, "topics.txt", "51 harbour bridge\n52 other\n"),
        ("qrels.tsv", QRELS, "topics.tsv", "qid\tquery\n51\tharbour bridge\n52\tother\n"),
        (
            *("qrels.tsv", "query-id\tcorpus-id\tscore\n51\td1\t2\n51\td2\t1\n"),
            *("queries.jsonl", '{"_id": 51, "text": "harbour bridge"}\n'),
        ),
        ("a.csv", "Query,Document,Relevance\nharbour bridge,d1,2\nharbour bridge,d2,1\n", None, ""),
    ],
)
def test_judged_queries_as_people_save_them(tmp_path, qrels_name, qrels, topics_name, topics):
    (tmp_path / qrels_name).write_bytes(qrels.encode())
    if topics_name:
        (tmp_path / topics_name).write_text(topics)
    judged = read_judged(tmp_path / qrels_name, topics_name and tmp_path / topics_name)
    assert judged == [Judged("harbour bridge", {"d1": 2, "d2": 1})]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rows = [(f"s{hour}", at(hours=hour), SAYING) for hour in (3, 2, 0, 1)]
    return retold.trace(posts(*rows), tmp_path_factory.mktemp("ranking") / "study")


@pytest.mark.parametrize(
    ("qrels", "topics", "problem"),
    [
        ("1 0 d1 1\n1 0 d2\n", "1 bridge", "'1 0 d2'"),
        ("1 0 d1 1\n2 0 d2 1\n", "1 bridge", "'2' is judged"),
        ("1 0 d1 0\n", "1 bridge", "No document is judged relevant"),
        ("1 0 absent 1\n", "1 bridge", "none of the gold"),
        ("1 0 d1 1\n", "1 bridge (", "--plain.*still|--plain.*ends"),
        ("", "1 bridge", "no 'query' column"),
    ],
)
def test_bad_judgements_are_refused(study, tmp_path, qrels, topics, problem):
    (tmp_path / "qrels").write_text(qrels)
    (tmp_path / "topics").write_text(topics)
    with pytest.raises(InputError, match=problem):
        evaluate_ranking(study, tmp_path / "qrels", queries=tmp_path / "topics", retrace=False)


def test_the_mix_learns_whom_to_trust(study):
    for wanted in ("d0", "d2"):  # The first in the input, and the first in time.
        judged = pl.DataFrame({"query": sorted(set(SAYING.split())), "document": wanted})
        table = retold.evaluate("ranking", study, judged, retrace=False)
        flow = table.filter(ranking="flow")["weight"].item()
        assert flow > 0.7 if wanted == "d2" else flow < 0.2
        lift = retold.search(study, "bridge", judged=judged)["score"][0]
        text, full = (retold.search(study, "bridge", rank=r)["score"][0] for r in ("text", "flow"))
        assert lift == pytest.approx(flow * full + (1 - flow) * text, rel=1e-4)


def test_a_planted_meme_puts_its_origin_first():
    table = evaluate_ranking(seed=1)
    first = dict(table.filter(asked_by="first wording").select("ranking", "best_first").rows())
    kinds = ["shingles ungrouped", "shingles grouped", "sentences grouped"]
    assert list(first) == ["text", "links", "flow", "mix", *kinds]
    assert first["flow"] >= 0.9 > first["text"]
    assert table.filter(asked_by="keywords", ranking="flow")["best_first"].item() >= 0.9


def test_the_command_reads_trec_files(study, cli, tmp_path):
    (tmp_path / "qrels").write_text("51 0 d2 1\n")
    (tmp_path / "topics").write_text(TOPICS)
    run = cli("evaluate", "ranking", study.path, "qrels", "--queries", "topics", "--no-retrace")
    mrr = {row["ranking"]: row["mrr"] for row in map(json.loads, run.stdout.splitlines())}
    assert mrr == pytest.approx({"text": 1 / 3, "links": 1 / 3, "flow": 1, "mix": 1})
