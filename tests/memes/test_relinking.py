import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from retold.memes.matching import link_passages
from retold.memes.postings import PLACE_BITS, build_postings
from retold.memes.relinking import Corpus, pair_keys, relink, shared_shingles
from retold.memes.seeds import Index
from retold.text.words import split_words

TEXTS = st.lists(
    st.lists(st.sampled_from("abcd"), max_size=40).map(" ".join), min_size=2, max_size=9
)


def passages(texts, order, shingle):
    words = split_words(texts)
    index = Index(
        build_postings(words, shingle), words.offsets, order.argsort().argsort().astype(np.int32)
    )
    return link_passages(index, words, 5)


@given(TEXTS, st.integers(1, 4), st.randoms())
def test_relinking_equals_linking_everything(texts, shingle, chance):
    texts, first = pl.Series(texts), chance.randrange(1, len(texts))
    order = np.array(chance.sample(range(len(texts)), len(texts)), np.int32)
    offsets = split_words(texts).offsets
    postings = [
        build_postings(split_words(texts[:first]), shingle),
        build_postings(split_words(texts[first:]), shingle, int(offsets[first])),
    ]
    new, pairs = relink(Corpus(texts, offsets, order, postings), first, shingle, 5)
    old = passages(texts[:first], order[:first], shingle)
    kept = old.filter(~pair_keys(old).is_in(pairs.implode()))
    assert sorted(kept.rows() + new.rows()) == sorted(passages(texts, order, shingle).rows())


@given(TEXTS, st.randoms())
def test_shared_shingles_match_sets(texts, chance):
    held = [set(build_postings(split_words(pl.Series([t])), 3) >> PLACE_BITS) for t in texts]
    pairs = [chance.sample(range(len(texts)), 2) for _ in range(4)]
    frame = pl.DataFrame(pairs, {"a": pl.Int32, "b": pl.Int32}, orient="row")
    found = set(shared_shingles(split_words(pl.Series(texts)), frame, 3) >> PLACE_BITS)
    no_shingle = 2**32 - 1
    assert found - {no_shingle} == set().union(*(held[a] & held[b] for a, b in pairs))
