import json

import polars as pl
import pytest

import retold
from retold import InputError
from retold.evaluation.planted import plant_news

EDGES = pl.DataFrame({"document": [2, 3], "borrows_from": [1, 1]})
MENTIONS = pl.DataFrame({"meme": ["x", "x"], "document": [1, 2]})


@pytest.fixture(scope="module")
def news():
    return plant_news(500)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return retold.demo(tmp_path_factory.mktemp("demo") / "study", documents=500)


def test_the_demo_recovers_what_it_plants(news, study):
    scores = retold.evaluate("memes", study, news.mentions).row(0, named=True)
    assert min(scores["precision"], scores["recall"], scores["origin"]) >= 0.95
    assert scores["gold_memes"] == len(news.memes)


def test_the_demo_command_says_that_its_data_is_invented(cli, tmp_path):
    result = cli("demo", "--no-serve", "--documents", 200)
    assert result.returncode == 0, result.stderr
    assert "invented" in result.stderr
    assert "first seen" in result.stdout
    assert len(retold.Study.open(tmp_path / "retold-demo").documents) == 200


@pytest.mark.parametrize(("kind", "table"), [("memes", "mentions"), ("flow", "flow")])
def test_the_command_scores_a_csv_as_the_function_scores_a_frame(
    cli, tmp_path, news, study, kind, table
):
    gold = getattr(news, table)
    gold.rename(str.upper).write_csv(tmp_path / "gold.csv", separator=";", include_bom=True)
    result = cli("evaluate", kind, study.path, "gold.csv")
    assert json.loads(result.stdout) == retold.evaluate(kind, study, gold).row(0, named=True)
    assert retold.evaluate(kind, gold, gold).row(0)[:3] == (1, 1, 1)


def test_alignment(cli, tmp_path):
    header = "a,a_start,a_end,b,b_start,b_end\n"
    (tmp_path / "found.csv").write_text(header + "x,0,50,y,0,50\n")
    (tmp_path / "gold.csv").write_text(header + "x,0,100,y,0,100\n")
    scores = json.loads(cli("evaluate", "alignment", "found.csv", "gold.csv").stdout)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_a_parent_column_is_gold_whatever_the_type_of_its_ids():
    gold = pl.DataFrame({"id": ["1", "2", "3"], "parent": [None, 1.0, 2.0]})
    assert retold.evaluate("flow", EDGES, gold).row(0) == (0.5, 0.5, 0.5, 2, 2)


def test_finding_nothing_has_no_precision():
    assert retold.evaluate("flow", EDGES.clear(), EDGES).row(0) == (None, 0, 0, 0, 2)
    assert retold.evaluate("memes", MENTIONS.clear(), MENTIONS).row(0) == (None, 0, None, 0, 1)


def test_gold_documents_that_the_study_lacks_are_reported(news, study, caplog):
    with pytest.raises(InputError, match="none of the gold"):
        retold.evaluate("flow", study, EDGES)
    stranger = pl.DataFrame({"document": ["post-x"], "borrows_from": ["post-001"]})
    retold.evaluate("flow", study, pl.concat([news.flow, stranger]))
    assert "lacks 1 of" in caplog.text


@pytest.mark.parametrize(
    ("kind", "found", "gold", "message"),
    [
        ("meme", MENTIONS, MENTIONS, "Choose from"),
        ("memes", None, MENTIONS, "something to score"),
        ("ranking", None, MENTIONS, "a study and its judgements"),
        ("memes", MENTIONS, None, "takes a gold table"),
        ("memes", MENTIONS, EDGES, "needs a column meme"),
        ("memes", MENTIONS, MENTIONS.clear(), "no rows"),
        ("memes", MENTIONS, MENTIONS.with_columns(start=0), "greater end"),
        ("memes", MENTIONS, MENTIONS.with_columns(start=5, end=5), "greater end"),
        ("memes", MENTIONS, MENTIONS.with_columns(origin=pl.lit("post-1")), "must be true"),
        ("flow", EDGES, EDGES.with_columns(document=None), "2 rows with no document"),
        ("flow", EDGES.with_columns(weight=pl.lit("heavy")), EDGES, "no number"),
    ],
)
def test_bad_tables(kind, found, gold, message):
    with pytest.raises(InputError, match=message):
        retold.evaluate(kind, found, gold)


def test_a_study_has_no_alignment_score(study):
    with pytest.raises(InputError, match="give a table"):
        retold.evaluate("alignment", study.path, EDGES)


def test_neighbors_are_scored_without_gold(cli):
    words = [f"harbour {number}" for number in range(40)]
    assert retold.evaluate("neighbors", words, k=2, method="exact")["recall"].to_list() == [1]
    assert "--sweep" in cli("evaluate", "neighbors", "--help").stdout
    with pytest.raises(InputError, match="takes no gold"):
        retold.evaluate("neighbors", words, EDGES)
    with pytest.raises(InputError, match="is empty"):
        retold.evaluate("neighbors", [" ", "  "])


def test_a_folder_that_is_no_study_is_a_table(tmp_path):
    EDGES[:1].write_csv(tmp_path / "one.csv")
    EDGES[1:].write_csv(tmp_path / "two.csv")
    assert retold.evaluate("flow", tmp_path, EDGES)["recall"].item() == 1
