from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from retold.memes.gains import best_stretch, first_places, read_pair, shared_weight, weigh
from retold.text.words import WORD, split_words

TEXT = st.lists(st.sampled_from(["a", "of", "harbour", "bridge", "survey"]), min_size=1)


def pair_of(a, b):
    words = split_words(pl.Series([" ".join(a), " ".join(b)]))
    ranges = (0, len(a)), (len(a), len(a) + len(b))
    breaks = np.zeros(len(a) + len(b) + 1, np.bool_)
    return read_pair(words.hashes, words.lengths, breaks, *ranges), *ranges


@given(st.lists(st.sampled_from([0, 1, 2**32, 2**64 - 1]) | st.integers(0, 50)))
def test_first_places_match_a_list_search(keys):
    assert first_places(np.array(keys, np.uint64)).tolist() == [keys.index(key) for key in keys]


@given(TEXT, TEXT)
def test_shared_weight_is_the_overlap_of_two_bags(a, b):
    assert shared_weight(*pair_of(a, b)) == WORD * (Counter(a) & Counter(b)).total()


@given(st.lists(st.integers(-1, 3), min_size=1, max_size=15))
def test_best_stretch_has_the_greatest_sum(gains):
    pair, text, _ = pair_of(["word"] * len(gains), ["other"])
    pair.gains[: len(gains)] = gains
    (start, stop), gain = best_stretch(pair, text, text)
    sums = [sum(gains[i:j]) for j in range(len(gains) + 1) for i in range(j + 1)]
    assert gain == max(sums) == sum(gains[start:stop])


def test_rare_words_gain_most_and_repeats_share_their_gain():
    a = ["harbour", "x", "of", "y", "bridge", "z", "bridge", "q"]
    pair, own, other = pair_of(a, ["bridge", "of", "harbour", *["other"] * 30])
    weigh(pair, own, own, other)
    harbour, absent, of, _, bridge = pair.gains[:5]
    assert harbour > bridge > 0 > absent
    assert harbour > of > 0
    assert bridge - absent < (harbour - absent) / 2
    assert not pair.tallies.any()
