import logging
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import retold
from retold import InputError
from retold.knn.wording import difference
from tests import set_twins

STORY = "The harbour bridge will stay closed for {} days until the engineers finish their survey."


def leaders(data, **options):
    return retold.dedupe(data, **options).table["representative"].to_list()


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.INFO, "retold")
    return caplog


def test_texts_shorter_than_a_shingle_do_not_all_merge():
    assert leaders(["red fox", "tax law", "red fox", "Red fox!"], shingle="word:5") == [0, 1, 0, 0]
    assert leaders(["a", "b", "A"]) == [0, 1, 0]


def test_a_candidate_under_the_threshold_is_no_match():
    texts = ["a b c d e", "a b c d f g"]
    assert leaders(texts, shingle="word:1", threshold=0.6) == [0, 1]
    table = retold.dedupe(texts, shingle="word:1", threshold=4 / 7).table
    assert table.rows() == [(0, 0, 1.0), (1, 0, 4 / 7)]


@pytest.mark.parametrize("metric", ["jaccard", "cosine", "levenshtein"])
def test_a_threshold_of_one(metric):
    assert leaders(["a b c", "a b c", "a b d"], threshold=1, metric=metric) == [0, 0, 2]


def test_a_string_pair_at_exactly_the_threshold_is_kept():
    assert leaders(["lamp", "lamps"], metric="levenshtein") == [0, 0]


def test_unlike_texts_chain_only_on_request():
    texts = [" ".join(f"w{j}" for j in range(i, i + 10)) for i in range(11)]
    table = retold.dedupe(texts, shingle="word:1").table
    assert table["representative"].to_list() == [0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10]
    assert table["score"].to_list() == [1, 9 / 11] * 5 + [1]
    assert retold.dedupe(texts, shingle="word:1", link="components").table.row(10) == (10, 0, 0)


def test_texts_with_nothing_to_compare_are_counted(notes):
    assert leaders(["-", "..", "/", "-"]) == [0, 1, 2, 0]
    assert "nothing to compare, which match only their exact copies: 3" in notes.text


def test_blank_rows_are_counted_and_kept(notes):
    result = retold.dedupe(["", "", " ", None, "hello there"])
    assert result.table["representative"].to_list() == [0, 1, 2, 3, 4]
    assert result.kept.height == 5
    assert result.clusters.is_empty()
    assert result.weakest().is_empty()
    assert "Blank rows, each left as it is: 4" in notes.text


def test_many_copies_of_a_few_names():
    names = ["Acme", "Borealis", "Cobalt", "Dynamo", "Everest", "Fjord"]
    assert retold.dedupe(names * 10_000).clusters["size"].to_list() == [10_000] * 6


def test_case_entities_and_links_do_not_count():
    texts = ["Salt &amp; pepper https://t.co/a1", "SALT & PEPPER https://t.co/b2"]
    assert leaders(texts, threshold=1, protect="numbers") == [0, 0]
    assert leaders(["https://t.co/aaaa1111", "https://t.co/zzzz2222"]) == [0, 1]


@pytest.mark.parametrize("shingle", [None, "word:5"])
def test_a_script_without_spaces(shingle):
    story = "港口大桥将继续关闭直到工程师完成检查为止市政府呼吁市民改乘渡轮或者绕道北部隧道出行"
    other = "今年春季降雨偏少多个水库的水位已经跌到十年来的最低点农民担心秋天的收成"
    assert leaders([story, other, story + "谢谢"], shingle=shingle) == [0, 1, 0]


def test_the_default_shingle_follows_the_length_of_the_texts(notes):
    retold.dedupe([STORY])
    assert "on char:3 shingles" in notes.text
    retold.dedupe([STORY * 9, "short", "shorter"])
    assert "on word:5 shingles" in notes.text


@pytest.fixture
def versions():
    return pl.DataFrame(
        {
            "id": ["undated", "second", "first", "third", "other"],
            "text": [STORY.format(n) for n in (1200, 12, 10, 12)] + ["Something else"],
            "time": [None, "2020-01-02", "2020-01-01", "2020-01-03", "2019-01-01"],
            "source": ["b", "a", "b", None, "c"],
            "code": ["007", "", "x", "y", "z"],
        }
    )


@pytest.mark.parametrize(
    ("prefer", "best"), [("earliest", "first"), ("latest", "third"), ("longest", "undated")]
)
def test_prefer(versions, prefer, best):
    result = retold.dedupe(versions, prefer=prefer)
    assert result.table["representative"].to_list() == [best] * 4 + ["other"]
    assert result.kept.equals(versions.filter(pl.col("id").is_in([best, "other"])))


def test_without_times_the_latest_is_the_last_row():
    assert leaders(["same", "same", "same"], prefer="latest") == [2, 2, 2]


@pytest.mark.parametrize("metric", ["jaccard", "levenshtein"])
def test_protected_numbers(metric):
    texts = [STORY.format(n) for n in ("1.5", "15", "-15", "1,5", "15 whole", "many")]
    assert leaders(texts, protect="numbers", metric=metric) == [0, 1, 2, 3, 1, 5]


def test_clusters_and_weakest_merges(versions):
    result = retold.dedupe(versions)
    first, last = (datetime(2020, 1, day, tzinfo=UTC) for day in (1, 3))
    assert result.clusters.rows() == [("first", 4, STORY.format("…"), ["a", "b"], first, last)]
    assert result.weakest(1).drop("score").rows() == [("second", "first", '"10" → "12"')]


@pytest.mark.parametrize(("link", "shown"), [("http://b.test", "…"), ("http://a.test",) * 2])
def test_a_wording_has_a_link_only_if_all_members_do(link, shown):
    texts = [f"Pay the fee at {link} today", "PAY THE FEE AT http://a.test TODAY"]
    assert retold.dedupe(texts).clusters["wording"].item() == f"Pay the fee at {shown} today"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b", "a b c", '"" → "c"'),
        ("A,  b http://x.y/1", "a b", "only case, punctuation, spacing or links"),
        ("a b c 1", "> a b\n> c 2", '"1" → "2"'),
        ("up 1.5%", "Up 15%", '"1.5%" → "15%"'),
        ("x " * 9000 + "1 y", "x " * 9000 + "2 y", '"1" → "2"'),
    ],
    ids=["added", "spacing", "quoted", "figure", "late in a long text"],
)
def test_difference(old, new, expected):
    assert difference(old, new) == expected


@pytest.mark.parametrize("metric", ["jaccard", "cosine", "jaro-winkler"])
def test_against_removes_what_matches_a_test_set(metric):
    data = pl.DataFrame({"body": ["zoo quiz", STORY.format(9), "-", "zoo quiz", None]})
    test_set = pl.DataFrame({"id": ["t1", "t2", "t3"], "text": ["", STORY.format(8), "-"]})
    result = retold.dedupe(data, against=test_set, text="body", metric=metric)
    assert result.table["representative"].to_list() == [0, None, None, 0, 4]
    assert result.table["against"].to_list() == [None, "t2", "t3", None, None]
    assert 0.8 < result.table["score"][1] < 1
    assert result.kept["body"].to_list() == ["zoo quiz", None]


def test_lsh_agrees_with_the_exact_search_on_any_threads():
    texts = set_twins.families(500, 5, words=25)
    one, four = (retold.dedupe(texts, threads=threads).table for threads in (1, 4))
    exact = retold.dedupe(texts, exact=True).table
    assert one.equals(four)
    assert one["representative"].n_unique() < 1500
    assert np.mean((one["representative"] == exact["representative"]).to_numpy()) > 0.995
    for row, leader, score in one.iter_rows():
        assert 0.8 <= score == set_twins.jaccards([texts[row], texts[leader]])[0, 1]


def test_lsh_loses_no_duplicate_among_real_news(shared_data):
    news = shared_data / "docs" / "reuters.jsonl.zst"
    assert retold.dedupe(news).table.equals(retold.dedupe(news, exact=True).table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0}, "above 0"),
        ({"threshold": 80}, "such as 0.8"),
        ({"threshold": float("nan")}, "above 0"),
        ({"metric": "dice"}, "jaccard"),
        ({"link": "single"}, "components"),
        ({"prefer": "best"}, "longest"),
        ({"protect": "names"}, "numbers"),
        ({"shingle": "5"}, "word:5"),
        ({"shingle": "word:5", "metric": "hamming"}, "no shingles"),
    ],
)
def test_bad_options_name_the_way_out(options, message):
    with pytest.raises(InputError, match=message):
        retold.dedupe(["a"], **options)


def test_cleaning_applies_to_the_comparison_and_not_to_what_is_kept():
    subjects = ["Re: [list] Café order 1041", "cafe order 77", "tax law"]
    cleaning = {"normalize": True, "strip_tags": True, "mask_numbers": True}
    assert leaders(subjects) == [0, 1, 2]
    result = retold.dedupe(subjects, metric="levenshtein", threshold=1, **cleaning)
    assert result.kept["text"].to_list() == [subjects[0], subjects[2]]
    with pytest.raises(InputError, match="Give one of them"):
        retold.dedupe(subjects, mask_numbers=True, protect="numbers")


def test_a_difference_in_a_script_without_spaces_is_only_what_changed():
    assert difference("海港大桥将继续关闭三天", "海港大桥将继续开放三天") == '"关闭" → "开放"'
