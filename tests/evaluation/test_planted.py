import re
from collections import Counter

import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

from retold import InputError
from retold.evaluation.planted import plant_news


@pytest.fixture(scope="module")
def news():
    return plant_news(3000)


def wordings(news):
    texts = dict(news.documents.select("id", "text").rows())
    spans = news.mentions.select("document", "start", "end").rows()
    return {id: re.findall(r"[\w'-]+", texts[id][start:end].lower()) for id, start, end in spans}


def test_the_seed_decides_everything():
    first, again, other = (plant_news(200, seed=seed) for seed in (1, 1, 2))
    assert all(a.equals(b) for a, b in zip(first, again, strict=True))
    assert not first.documents.equals(other.documents)


@pytest.mark.parametrize("count", [10, 11, 257])
def test_posts_come_in_the_number_asked_for_and_in_time_order(count):
    documents = plant_news(count).documents
    assert documents["id"].n_unique() == len(documents) == count
    assert documents["time"].is_sorted()
    assert documents.null_count().sum_horizontal().item() == 0


def test_each_copy_follows_its_parent_in_another_outlet(news):
    post = {row["id"]: row for row in news.documents.rows(named=True)}
    meme = dict(news.mentions.select("document", "meme").rows())
    for copy, parent in news.flow.rows():
        assert post[copy]["time"] > post[parent]["time"]
        assert post[copy]["source"] != post[parent]["source"]
        assert meme[copy] == meme[parent]
    origins = set(meme) - set(news.flow["document"])
    assert origins == set(news.memes["origin"]) == set(news.mentions.filter("origin")["document"])


@pytest.mark.parametrize("mutation", [0, 0.15, 0.4])
def test_copies_change_the_share_of_words_asked_for(mutation):
    news = plant_news(1500, mutation=mutation)
    words = wordings(news)
    changed = [
        Levenshtein.distance(words[a], words[b]) / len(words[b]) for a, b in news.flow.rows()
    ]
    assert sum(changed) / len(changed) == pytest.approx(mutation, rel=0.07)


def test_unplanted_sentences_share_no_run_of_seven_words():
    news = plant_news(12000)
    plain = news.documents.filter(~pl.col("id").is_in(news.mentions["document"].implode()))
    runs = Counter()
    for text in plain["text"]:
        for sentence in text.split("\n\n")[0].split(". "):
            words = re.findall(r"[\w'-]+|,", sentence.lower())
            runs.update(tuple(words[at : at + 7]) for at in range(len(words) - 6))
    assert max(runs.values()) == 1


def test_footers_name_their_outlet(news):
    signed = news.footers.join(news.documents, left_on="document", right_on="id")
    assert len(signed) > 1500
    for row in signed.rows(named=True):
        assert row["source"] in row["text"][row["start"] : row["end"]]
        assert row["text"][: row["start"]].endswith("\n\n")


@pytest.mark.parametrize("options", [{"documents": 3}, {"mutation": 15}, {"seed": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        plant_news(**options)
