import polars as pl
import pytest

from retold import add, trace
from retold.evaluation.planted import plant_news
from retold.memes.rewording.link import Stored, link_batch
from retold.memes.rewording.options import Rewording
from tests.memes.rewording.uses import HAYSTACK, HENHOUSE, LIPSTICK, UNRELATED


def memes_of(study):
    """Each meme that is not boilerplate, as the set of its documents' texts."""
    held = study.mentions.join(study.documents, left_on="document", right_on="id")
    held = held.join(study.memes.filter(boilerplate=False), on="meme", how="semi")
    return [set(texts) for texts in held.group_by("meme").agg("text")["text"]]


def phrases(texts, options=Rewording()):  # noqa: B008
    links = link_batch(options, pl.Series(texts)).links
    return [texts[a][start:end] for a, start, end in links.select("a", "a_start", "a_end").rows()]


@pytest.mark.parametrize("sayings", [(LIPSTICK, HENHOUSE, HAYSTACK), (LIPSTICK[:2], HAYSTACK[:2])])
def test_each_saying_is_one_meme_in_a_tiny_corpus(sayings, tmp_path):
    study = trace([*UNRELATED, *(use for uses in sayings for use in uses)], tmp_path / "study")
    assert sorted(memes_of(study), key=sorted) == sorted(map(set, sayings), key=sorted)


def test_a_saying_is_found_inside_long_documents(tmp_path):
    texts = plant_news(600).documents["text"].to_list()
    rows = range(0, 50 * len(LIPSTICK), 50)
    for row, use in zip(rows, LIPSTICK, strict=True):
        texts[row] = f"🙂 {texts[row]}\n\n{use}\n\n{texts[row + 1]}"
    study = trace(texts, tmp_path / "study")
    assert {texts[row] for row in rows} in memes_of(study)
    assert {"lipstick on a pig", "lipstick on a hog"} <= set(study.variants["text"])


def test_copies_of_a_use_are_in_its_meme(tmp_path):
    copies = [f"{LIPSTICK[1]} {text}" for text in UNRELATED[:2]]
    study = trace([*UNRELATED[2:], *LIPSTICK, *copies], tmp_path / "study")
    assert {*LIPSTICK, *copies} in memes_of(study)


@pytest.mark.parametrize(
    "pair",
    [
        ("We toured Stratford upon the Avon.", "Floods cut off Stratford upon the Stour."),
        ("He is cognizant of the size we need.", "Be cognizant of the risk before diving."),
        ("She wore lipstick. On a hog, mud.", "Farmers never waste lipstick on a pig."),
    ],
    ids=["names", "incomplete", "two sentences"],
)
def test_other_shared_words_are_no_saying(pair):
    assert phrases([*UNRELATED, *pair]) == []


def test_a_word_that_is_common_elsewhere_makes_no_saying():
    literal = [f"{text[:-1]} without lipstick." for text in UNRELATED]
    assert phrases([*UNRELATED, *LIPSTICK[:2]]) == ["lipstick on a hog"]
    assert phrases([*literal, *LIPSTICK[:2]]) == []


def test_words_that_a_document_is_about_make_no_saying():
    reports = [f"{HAYSTACK[0]} Police sealed the haystack.", f"{HAYSTACK[1]} That hayloft burned."]
    assert phrases([*UNRELATED, *HAYSTACK[:2]]) == ["needle in a hayloft"]
    assert phrases([*UNRELATED, *reports]) == []


def test_a_high_similarity_keeps_only_the_same_words():
    found = phrases([*UNRELATED, *LIPSTICK], Rewording(similarity=1))
    assert {phrase.lower() for phrase in found} == {"lipstick on a pig"}


def test_batches_give_the_same_links():
    texts = pl.Series([*UNRELATED, *LIPSTICK[3:], *HENHOUSE, *LIPSTICK])
    whole = link_batch(Rewording(), texts)
    for cut in (5, 13, 23):
        first = link_batch(Rewording(), texts[:cut], stored=Stored(whole.statistics))
        stored = Stored(whole.statistics, first.sentences)
        second = link_batch(Rewording(), texts[cut:], first_row=cut, stored=stored)
        assert pl.concat([first.links, second.links]).equals(whole.links)


def test_an_add_finds_further_uses(tmp_path):
    study = trace([*UNRELATED, *LIPSTICK[:6]], tmp_path / "study")
    assert set(LIPSTICK) in memes_of(add(study, list(LIPSTICK[6:])))


def test_two_uses_that_differ_in_the_first_word_are_no_saying():
    pair = [
        "All weekend I was resting on the sofa.",
        "We watch while our backs take root on the sofa.",
    ]
    assert phrases([*UNRELATED, *pair]) == []
