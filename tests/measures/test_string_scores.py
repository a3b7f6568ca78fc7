import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold import InputError
from retold.measures.registry import build_measure
from tests.knn.strings import MEASURES, all_scores, phrases, search_of

LENGTHS = [1, 2, 3, 5, 31, 62, 63, 64, 65, 66, 127, 128, 129, 130, 192, 193, 300]


@st.composite
def strings(draw):
    """Strings whose lengths straddle the words of a bit vector, and edits of them."""
    letters = draw(st.sampled_from(["a", "ab", "abcdefgh", "aé日本🙂\x00\u0301 "]))
    chance = draw(st.randoms(use_true_random=True))
    chance.seed(draw(st.integers(0, 2**32)))
    sizes = draw(st.lists(st.sampled_from(LENGTHS), min_size=2, max_size=10))
    texts = ["".join(chance.choices(letters, k=size)) for size in sizes]
    cuts = [chance.randrange(len(text)) for text in texts]
    return texts + [text[cut:] + text[:cut] for text, cut in zip(texts, cuts, strict=True)]


def score_all(texts, name):
    a, b = np.divmod(np.arange(len(texts) ** 2, dtype=np.int32), len(texts))
    return search_of(texts, name).measure.score(a, b).reshape(len(texts), -1)


@pytest.mark.parametrize("name", MEASURES)
@given(texts=strings())
def test_scores_equal_rapidfuzz(name, texts):
    ours = score_all(texts, name)
    np.testing.assert_allclose(ours, all_scores(texts, texts, name), atol=1e-9)
    assert name == "lopsided" or (ours == ours.T).all()


@pytest.mark.parametrize("name", MEASURES)
@given(texts=strings(), share=st.floats(0, 1))
def test_the_screen_keeps_every_pair_that_reaches_a_floor(name, texts, share):
    # Enough lanes for the screen to count letters in order too.
    scores, texts = np.tile(score_all(texts, name), (12, 12)), texts * 12
    measure = search_of(texts, name).measure
    rows = measure.by_length(np.arange(len(texts), dtype=np.int32))
    floors = np.quantile(scores, share, axis=1, method="lower")
    a, b, _ = measure.screen(rows, floors[rows], rows, np.ones(len(rows)))
    kept = np.zeros(scores.shape, bool)
    kept[a, b] = True
    assert kept[scores >= floors[:, None]].all()


@pytest.mark.parametrize("name", MEASURES)
def test_the_screen_drops_most_other_pairs(name):
    measure = search_of(phrases(512), name).measure
    rows, floors = measure.by_length(np.arange(512, dtype=np.int32)), np.full(512, 0.85)
    assert len(measure.screen(rows, floors, rows, floors)[0]) < 0.02 * 512**2


@pytest.mark.parametrize("name", ["jaro-winkler", "levenshtein"])
def test_more_than_65536_distinct_characters(name):
    rare = "".join(map(chr, range(0x10000, 0x10000 + 70_000)))
    texts = [rare[:3], rare[:2] + rare[-1], rare[-70:], rare[-71:-1], rare[:2] + rare[65_538]]
    measure = search_of([*texts, rare], name).measure
    a, b = np.divmod(np.arange(25, dtype=np.int32), 5)
    np.testing.assert_allclose(measure.score(a, b), all_scores(texts, texts, name).ravel())


def test_a_jaro_of_exactly_seven_tenths_earns_no_bonus():
    texts = ["abcdefghijk" + "x" * 9, "abcdefghijk" + "y" * 9]
    assert score_all(texts, "jaro-winkler")[0, 1] == 0.7


@pytest.mark.parametrize("costs", [(1, 1), (1, 1, 0), (0, 0, 1), (1, -1, 1), (1, 1.5, 1)])
def test_unusable_costs_are_refused(costs):
    with pytest.raises(InputError, match="three whole numbers"):
        build_measure("weighted-levenshtein", pl.Series(["a"]), costs=costs)
