import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.memes import postings, seeds
from retold.memes.matching import link_passages
from retold.memes.postings import build_postings, select_postings, sort_in_place
from retold.memes.seeds import Index, find_seeds
from retold.runtime.errors import InputError
from retold.runtime.threads import use_threads
from retold.text.words import split_words

CORPORA = st.lists(st.lists(st.sampled_from("abc"), max_size=40), min_size=1, max_size=9)


def read(texts):
    return split_words(pl.Series([" ".join(text) for text in texts], dtype=pl.String))


def naive_seeds(texts, size, series, partners, lenders):
    """Give (a, b, word in a, word in b) for texts that are in order already."""
    found, held = [], {}
    for a, text in enumerate(texts):
        for at in range(max(len(text) - size + 1, bool(text))):
            holding = held.setdefault(tuple(text[at : at + size]), {})
            others = [b for b in holding if series[b] != series[a]]
            chosen = {*others[:1], *others[::-1][:partners]}
            found += [(a, b, at, holding[b]) for b in chosen]
            if a < lenders:
                holding.setdefault(a, at)
    return sorted(found)


@given(CORPORA, st.integers(1, 4), st.integers(0, 3), st.integers(1, 9), st.randoms())
def test_seeds_match_a_naive_twin(texts, size, partners, lenders, chance):
    rows = chance.sample(range(len(texts)), len(texts))
    series = np.array([chance.randrange(4) for _ in texts], np.int32)
    words, order = read(texts), np.argsort(rows).astype(np.int32)
    index = Index(build_postings(words, size), words.offsets, order, series, partners, lenders)
    ranked = [texts[row] for row in rows]
    sizes = list(map(len, ranked))
    expected = [
        sum(sizes[:a]) * sum(sizes) + sum(sizes[:b]) * sizes[a] + i * sizes[b] + j
        for a, b, i, j in naive_seeds(ranked, size, series[rows], partners, lenders)
    ]
    assert [seed for batch in find_seeds(index) for seed in batch] == expected


@given(CORPORA)
def test_every_long_shared_run_lies_in_a_link_with_true_edges(texts):
    words = read(texts)
    index = Index(build_postings(words, 3), words.offsets, partners=len(texts))
    covered = set()
    for link in link_passages(index, words, min_words=3).iter_rows(named=True):
        a, b = (texts[link[side]][link[f"{side}_first"] : link[f"{side}_stop"]] for side in "ab")
        assert (a[0], a[-1]) == (b[0], b[-1])
        assert " ".join(texts[link["a"]])[link["a_start"] : link["a_end"]] == " ".join(a)
        assert link["score"] == pytest.approx(2 * link["words"] / (len(a) + len(b)))
        covered |= {(link["a"], link["b"], at) for at in range(link["a_first"], link["a_stop"])}
    everyone = range(len(texts))
    for a, b, at, _ in naive_seeds(texts, 3, everyone, len(texts), len(texts)):
        assert (a, b, at) in covered


def news(count, seed=0):
    chance = random.Random(seed)

    def prose(size):
        return [f"w{chance.randrange(5000)}" for _ in range(size)]

    quotes = [prose(15) for _ in range(12)]
    return [
        prose(10) + chance.choice(quotes) + prose(40) + chance.choice(quotes) for _ in range(count)
    ]


def test_blocks_batches_and_threads_change_nothing(monkeypatch):
    words, order = read(news(200)), np.random.default_rng(0).permutation(200).astype(np.int32)

    def link():
        return link_passages(Index(build_postings(words, 5), words.offsets, order), words)

    whole = link()
    monkeypatch.setattr(seeds, "_SEEDS_AT_ONCE", 2000)
    monkeypatch.setattr(seeds, "_BLOCK_ENTRIES", 300)
    monkeypatch.setattr(postings, "_BLOCK_WORDS", 500)
    with use_threads(3):
        assert len(whole) > 400
        assert link().equals(whole)


def test_new_rows_link_as_in_a_full_run_from_a_cut_of_the_postings():
    texts = news(120)
    words, old = read(texts), read(texts[:110])
    order = np.random.default_rng(0).permutation(120).astype(np.int32)
    full = link_passages(Index(build_postings(words, 5), words.offsets, order), words)

    new = np.arange(120) >= 110
    added = build_postings(read(texts[110:]), 5, first_word=old.hashes.size)
    index = Index(select_postings([build_postings(old, 5), added], added), words.offsets, order)
    assert link_passages(index, words, targets=new).equals(full.filter(pl.col("a") >= 110))


def test_a_passage_in_n_documents_costs_about_n():
    words = read([[f"x{row}", *"abcdefghijkl", f"y{row}"] for row in range(3000)])
    links = link_passages(Index(build_postings(words, 5), words.offsets), words)
    assert len(links) == 2 * 2999 - 1
    assert set(links.filter(b=0)["a"]) == set(range(1, 3000))


def test_a_passage_is_found_though_each_shingle_was_seen_before():
    passage = list("abcdefghij")
    words = read(
        [*([f"x{at}", *passage[at : at + 5], f"y{at}"] for at in range(6)), passage, passage]
    )
    links = link_passages(Index(build_postings(words, 5), words.offsets), words)
    assert links.select("a", "b", "words").rows() == [(7, 6, 10)]


def test_one_word_texts_with_equal_word_hashes_stay_apart():
    words = read([[f"w{number}"] for number in range(150_000)])
    assert np.unique(words.hashes).size < words.hashes.size
    assert link_passages(Index(build_postings(words, 5), words.offsets), words).is_empty()


def test_sorting_in_pieces_sorts():
    values = np.random.default_rng(0).integers(0, 1000, 300_001)
    expected = np.sort(values)
    with use_threads(4):
        sort_in_place(values)
    assert np.array_equal(values, expected)


def test_too_many_words_are_refused():
    with pytest.raises(InputError, match="2,147,483,648 words"):
        build_postings(read(["ab"]), 5, first_word=2**31 - 1)


def test_postings_never_change():
    """Studies store them."""
    assert build_postings(read(["abc", "d"]), 3, first_word=7).tolist() == [
        3263642478820982794,
        9555526588276146183,
    ]
