from collections import Counter
from itertools import pairwise
from math import log

import numpy as np
import polars as pl
import pytest

from retold.memes.rewording.everyday import everyday_stems
from retold.memes.rewording.rarity import UNITS_PER_NAT, count_terms, load_counts, surprises, weigh
from retold.memes.rewording.terms import terms_between
from retold.runtime.arrays import Rows, offsets_of
from retold.text.words import split_words

LONG = 7


def pack(rows):
    values = np.array([stem << 8 | LONG for row in rows for stem in row], np.uint32)
    return Rows(offsets_of([len(row) for row in rows]), values)


def counts_of(rows):
    return load_counts(count_terms([(rows, np.ones(rows.offsets.size - 1, bool))]))


def terms_of(texts):
    words = split_words(pl.Series(texts), stem=5)
    return terms_between(words, words.offsets)[0]


def test_weights_match_naive_twin():
    random = np.random.default_rng(0)
    rows = [
        np.minimum(random.zipf(1.5, size), 999).tolist() for size in random.integers(20, size=400)
    ]
    counts = Counter(stem for row in rows for stem in row)
    pairs = Counter(pair for row in rows for pair in pairwise([0, *row]))
    counts.update(dict.fromkeys((everyday_stems() % 2**18).tolist(), 400))
    counts[0] = len(rows)
    offsets, values = weigh(pack(rows), np.ones(len(rows), bool), counts_of(pack(rows)), even=False)
    for row, (start, stop) in zip(rows, pairwise(offsets), strict=True):
        expected = {}
        for before, stem in pairwise([0, *row]):
            rate = (counts[stem] + 2) / (len(rows) + 4000)
            after = max(pairs[before, stem] - 4, 0) / (counts[before] + 5)
            nats = max(-log(rate + after), -0.3 * log(rate), expected.get(stem, 0))
            expected[stem] = min(nats, 9)
        found = {term >> 8: (term & 255) / UNITS_PER_NAT for term in values[start:stop].tolist()}
        assert found == pytest.approx(expected, abs=0.07)
        assert list(found) == sorted(found, key=lambda s: (counts[s] == 1, max(counts[s], 4), s))


def test_only_wanted_rows_are_counted():
    statistics = count_terms([(pack([[1, 2], [1, 3]]), np.array([True, False]))])
    assert statistics["terms"].rows() == [(1, 1), (2, 1)]


def test_a_phrase_stays_surprising_as_it_spreads_but_not_as_its_parts_do():
    slogan = "purple herons guard every northern lighthouse"
    parts = [" ".join(pair) for pair in pairwise(slogan.split())]

    def surprise(corpus):
        return surprises(terms_of([slogan]), counts_of(terms_of(corpus))).item()

    alone = surprise([slogan] * 2)
    assert surprise([slogan] * 500) == pytest.approx(alone, rel=0.15)
    assert surprise([slogan] * 2 + parts[:2] * 500 + parts[3:] * 500) < alone / 2
