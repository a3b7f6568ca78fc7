import numpy as np
import polars as pl
import pytest

from retold.knn.bands import choose_banding
from retold.knn.lsh import lsh_pairs
from retold.knn.search import Search, join_edges
from retold.measures.cosine import Cosine
from retold.measures.jaccard import Jaccard
from retold.measures.registry import build_measure
from retold.runtime.threads import use_threads
from tests import set_twins

TEXTS = set_twins.families(60, 10, words=20)


def pairs_of(texts, kind, threshold, **options):
    search = Search(pl.Series(texts), kind(pl.Series(texts)), **options)
    return join_edges(list(lsh_pairs(search, threshold)))


@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.5, 0.8, 0.95, 1])
def test_bands_find_a_pair_at_the_threshold(threshold):
    bands, rows = choose_banding(threshold, 128)
    assert 1 - (1 - threshold**rows) ** bands >= 0.995
    assert bands * rows <= 128


@pytest.mark.parametrize("first_target", [0, 200])
@pytest.mark.parametrize("threshold", [0.5, 0.8])
@pytest.mark.parametrize(
    ("kind", "twin"), [(Jaccard, set_twins.jaccards), (Cosine, set_twins.cosines)]
)
def test_nearly_all_true_pairs_come_once_with_exact_scores(kind, twin, threshold, first_target):
    scores = twin(TEXTS)
    a, b, found = pairs_of(TEXTS, kind, threshold, first_target=first_target)
    true = scores >= threshold
    true = true[:first_target, first_target:] if first_target else np.tril(true, -1)
    assert found == pytest.approx(scores[a, b], abs=1e-8)
    assert len(set(map(frozenset, zip(a, b, strict=True)))) == a.size
    assert 0.99 * true.sum() <= (found >= threshold).sum() <= true.sum()
    assert a.size < 10 * len(TEXTS)


def test_any_measure_is_scored_in_both_directions_if_it_is_not_symmetric():
    def kind(texts):
        return build_measure("weighted-levenshtein", texts, costs=(1, 3, 3))

    a, b, scores = pairs_of(["abcdefghi", "zzzz", "abcdefghijk"], kind, 0.5)
    assert (a.tolist(), b.tolist()) == ([2, 0], [0, 2])
    assert scores == pytest.approx([1 - 6 / 33, 1 - 2 / 29])


def test_a_huge_bucket_costs_a_bounded_amount_and_all_meet_its_first_row():
    texts = [f"{TEXTS[0]} {number}" for number in range(6000)]
    a, b, _ = pairs_of(texts, Jaccard, 0.8)
    assert a.size < 500 * len(texts)
    assert np.count_nonzero(b == 0) == len(texts) - 1


def test_threads_change_nothing():
    with use_threads(1):
        one = pairs_of(TEXTS, Jaccard, 0.6, seed=-3)
    with use_threads(4):
        assert np.array_equal(one, pairs_of(TEXTS, Jaccard, 0.6, seed=-3))
