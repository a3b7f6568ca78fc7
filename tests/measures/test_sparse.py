import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from retold import InputError
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from tests import set_twins

MEASURES = [(Jaccard, set_twins.jaccards), (Cosine, set_twins.cosines)]


def all_scores(measure):
    a, b = np.indices((len(measure.texts),) * 2, np.int32)
    return measure.score(a.ravel(), b.ravel()).reshape(a.shape)


@pytest.mark.parametrize(("kind", "twin"), MEASURES)
@given(
    st.lists(st.text("abB \0é語🙂", min_size=1, max_size=40), min_size=1, max_size=8),
    st.sampled_from(["char:1", "char:3", "char:7"]),
)
def test_character_scores_match_the_twin_and_are_symmetric(kind, twin, texts, shingle):
    scores = all_scores(kind(pl.Series(texts), shingle=shingle))
    assert scores == pytest.approx(twin(texts, shingle), abs=1e-8)
    assert (scores == scores.T).all()
    assert (scores.diagonal() == 1).all()


@pytest.mark.parametrize(("kind", "twin"), MEASURES)
@pytest.mark.parametrize("shingle", ["word:1", "word:5"])
def test_word_scores_match_the_twin(kind, twin, shingle):
    texts = [*set_twins.families(4, 6), "red fox", "tax law", "Red Fox", "red fox red fox"]
    scores = all_scores(kind(pl.Series(texts), shingle=shingle))
    assert scores == pytest.approx(twin(texts, shingle), abs=1e-8)
    assert scores[-4, -2] == 1


def test_cosine_is_what_scikit_learn_gives_with_its_own_analyser():
    texts = set_twins.families(5, 8)
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(texts)
    expected = (vectors @ vectors.T).toarray()
    assert all_scores(Cosine(pl.Series(texts))) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("kind", "twin"), MEASURES)
def test_many_blocks_and_a_vocabulary_that_outgrows_its_table(kind, twin):
    texts = set_twins.families(3, 2, words=30_000)
    scores = all_scores(kind(pl.Series(texts), shingle="char:16"))
    assert scores == pytest.approx(twin(texts, "char:16"), abs=1e-7)


@pytest.mark.parametrize("kind", [Jaccard, Cosine])
def test_texts_without_words_score_zero(kind):
    assert not all_scores(kind(pl.Series(["-", ".."]), shingle="word:2")).any()


@pytest.mark.parametrize("shingle", ["3", "char", "char:0", "word:65", "line:2", "char:-1", ""])
def test_a_bad_shingle_is_refused(shingle):
    with pytest.raises(InputError, match="such as char:3"):
        Jaccard(pl.Series(["a"]), shingle=shingle)
