import numpy as np
import polars as pl
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.sparse.csgraph import connected_components

from retold.knn import clusters
from retold.knn.clusters import Matcher
from retold.knn.finders import LshFinder, PostingsFinder, StringFinder
from retold.measures.jaccard import Jaccard
from retold.measures.registry import build_measure
from tests import set_twins

TEXTS = set_twins.families(4, 70, words=16)
ROWS = np.arange(len(TEXTS), dtype=np.int32)


@pytest.fixture(params=["postings", "lsh", "strings"])
def finder_and_scores(request):
    texts = pl.Series(TEXTS)
    if request.param == "strings":
        finder = StringFinder(texts, lambda part: build_measure("levenshtein", part), 0.86)
        scorer = Levenshtein.normalized_similarity
        return finder, process.cdist(TEXTS, TEXTS, scorer=scorer, dtype=np.float64)
    if request.param == "postings":
        return PostingsFinder(Jaccard(texts), 0.7), set_twins.jaccards(TEXTS)
    finder = LshFinder(Jaccard(texts), 0.5, ROWS * 0, 0)  # Bands so generous that they miss none.
    finder.threshold = 0.7
    return finder, set_twins.jaccards(TEXTS)


@pytest.mark.parametrize("groups", [ROWS * 0, ROWS % 3], ids=["one group", "three groups"])
@pytest.mark.parametrize("splitting", [False, True])
def test_clusters_match_the_twins(finder_and_scores, groups, splitting, monkeypatch):
    if splitting:
        monkeypatch.setattr(clusters, "_FEW_PAIRS", 40)
        monkeypatch.setattr(clusters, "_PAIRS_PER_ROW", 0)
    finder, scores = finder_and_scores
    matches = (scores >= finder.threshold) & (groups[:, None] == groups)
    matcher = Matcher(finder, groups)
    assert matcher.representatives(ROWS).tolist() == set_twins.representatives(matches)

    labels = connected_components(matches)[1].tolist()
    assert matcher.components(ROWS).tolist() == [labels.index(label) for label in labels]

    across = np.where(matches, scores, 0)[50:, :50]
    best = np.where(across.any(axis=1), across.argmax(axis=1), -1)
    assert matcher.best_matches(ROWS[:50], ROWS[50:])[50:].tolist() == best.tolist()


@pytest.mark.parametrize("link", ["representatives", "components"])
@pytest.mark.parametrize("exact", [False, True])
def test_a_large_cluster_costs_a_few_scores_for_each_row(link, exact):
    class Counted(Jaccard):
        computed = 0

        def score(self, a, b):
            self.computed += a.size
            return super().score(a, b)

    rows = np.arange(30_000, dtype=np.int32)
    measure = Counted(pl.Series([f"{TEXTS[0]} {row}" for row in rows]))
    finder = PostingsFinder(measure, 0.8) if exact else LshFinder(measure, 0.8, rows * 0, 0)
    assert not getattr(Matcher(finder, rows * 0), link)(rows).any()
    assert measure.computed < 25 * rows.size
