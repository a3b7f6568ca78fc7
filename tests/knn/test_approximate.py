import numpy as np
import polars as pl
import pytest

from retold.knn import auto, sifting
from retold.knn.graph import EMPTY, Graph
from retold.knn.methods import METHODS, Method, nearest
from retold.knn.nnctph import Hashing, piecewise_hashes
from retold.knn.ranges import as_ids
from retold.knn.recall import EXACT, Answers
from retold.knn.search import Search
from retold.knn.sieve import Sieve, offer_same_initial
from retold.measures.registry import build_measure
from retold.runtime.threads import use_threads
from tests.knn.strings import MEASURES, all_scores, phrases, search_of, true_recall

ROWS = np.arange(0, 4000, 8)


def run(texts, name, method, first_target=0, k=5, least=0.0):
    search = search_of(texts, name, first_target)
    graph = Graph(search, k, least)
    return search, graph, nearest(search, graph, method)


@pytest.mark.parametrize("target", [0.7, 0.95])
@pytest.mark.parametrize("name", ["jaro-winkler", "levenshtein", "hamming"])
def test_auto_reaches_its_recall_on_other_rows(name, target):
    texts = phrases(12_000)
    search, graph, recall = run(texts, name, Method(recall=target))
    assert recall.sampled > 0 and recall.low >= target
    found = true_recall(texts, graph, name, 3 * ROWS)
    assert found >= target - 0.005 and found == pytest.approx(recall.value, abs=0.05)
    assert search.computed < search.pairs / 5


def test_a_small_join_is_exact():
    assert run(phrases(6000), "jaro-winkler", Method(), first_target=2000, k=1)[2] == EXACT


def test_auto_against_another_table(monkeypatch):
    monkeypatch.setattr(auto, "_JOIN_PAIRS", 0)
    texts = phrases(14_000)[::-1]
    _, graph, recall = run(texts, "levenshtein", Method(recall=0.9), first_target=4000)
    assert recall.sampled > 0 and graph.best.neighbors.min() >= 4000
    assert true_recall(texts, graph, "levenshtein", ROWS, 4000) >= 0.9


@pytest.mark.parametrize(
    "metric", ["jaccard", "cosine", lambda a, b: 1 / (1 + abs(int(a) - int(b)))]
)
def test_auto_reaches_its_recall_for_other_kinds_of_measure(metric):
    texts = pl.Series([str(n * 7) for n in range(4200)] if callable(metric) else phrases(6000))
    search = Search(texts, build_measure(metric, texts))
    graph = Graph(search, 5)
    assert nearest(search, graph, Method(recall=0.9)).low >= 0.9
    rows = ROWS[::5].astype(np.int32)
    scores = search.measure.score(
        rows.repeat(len(texts)), np.tile(as_ids(search.targets), len(rows))
    )
    worst = np.sort(scores.reshape(len(rows), -1))[:, -6]
    assert (graph.best.scores[rows] >= worst[:, None]).mean() >= 0.9


@pytest.mark.parametrize(
    ("rows", "target", "least"), [(500, 0.95, 0), (5000, 1, 0), (5000, 0.95, 0.97)]
)
def test_auto_is_exact_when_that_is_no_more_work_or_no_sample_could_tell(rows, target, least):
    texts = phrases(rows)
    _, graph, recall = run(texts, "levenshtein", Method(recall=target), least=least)
    _, exact, _ = run(texts, "levenshtein", Method("exact"), least=least)
    assert recall == EXACT and (graph.best.neighbors == exact.best.neighbors).all()


def test_auto_works_on_when_its_plan_falls_short(monkeypatch):
    plan = auto.cheapest_plan
    monkeypatch.setattr(auto, "cheapest_plan", lambda *given: plan(*given)._replace(depth=2))
    texts = phrases(12_000)
    _, graph, recall = run(texts, "levenshtein", Method(recall=0.9))
    assert recall.sampled > 0 and true_recall(texts, graph, "levenshtein", 3 * ROWS) >= 0.89


def test_the_sample_is_no_better_off_than_other_rows():
    texts = phrases(12_000)
    _, graph, recall = run(texts, "levenshtein", Method(recall=0.5))
    assert recall.value == pytest.approx(
        true_recall(texts, graph, "levenshtein", 3 * ROWS), abs=0.05
    )
    assert recall.high < 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["jaro-winkler", "lopsided"])
def test_any_method_gives_true_scores_and_the_same_graph_on_any_threads(method, name):
    texts = phrases(4500 if method == "auto" else 900, words=(1, 3))
    results = []
    for threads in (1, 4):
        with use_threads(threads):
            search, graph, _ = run(texts, name, Method(method, width=6, hashing=Hashing(2, 1, 2)))
        results.append((search.computed, graph.best.neighbors.tolist()))
    assert results[0] == results[1]
    a, b, scores = graph.edges(as_ids(range(300)))
    assert len(set(zip(a, b, strict=True))) == len(a) > 0 and (a != b).all()
    np.testing.assert_allclose(scores, all_scores(texts[:300], texts, name)[a, b], atol=1e-9)


@pytest.mark.parametrize("first_target", [0, 800])
@pytest.mark.parametrize(
    ("method", "least"),
    [
        (Method("nndescent"), 0.9),
        (Method("nnctph", hashing=Hashing(6, 1, 8)), 0.7),
        (Method("nnctph", hashing=Hashing(2, 1, 2)), 0.6),
        (Method("lsh", lsh_threshold=0.2), 0.5),
    ],
)
def test_named_methods_find_most_neighbours(method, least, first_target):
    texts = phrases(3000)
    _, graph, _ = run(texts, "levenshtein", method, first_target)
    held = graph.best.neighbors[graph.best.neighbors != EMPTY]
    assert held.min() >= first_target
    assert true_recall(texts, graph, "levenshtein", ROWS[:100], first_target) >= least


def test_nnctph_splits_a_bucket_that_holds_everything():
    texts = [f"the same long opening for each one {text}" for text in phrases(6000)]
    search, graph, _ = run(texts, "hamming", Method("nnctph", hashing=Hashing(4, 1, 8)))
    assert search.computed < search.pairs and (graph.best.neighbors != EMPTY).mean() > 0.99


def naive_hash(text, size, letters):
    codes = [ord(character) for character in text]
    block = 1 << max(-(-len(codes) // size) - 1, 0).bit_length()
    while True:
        found, piece = [], 0x811C9DC5
        for at, code in enumerate(codes):
            window = codes[max(at - 6, 0) : at + 1][::-1]
            shifted = 0
            for earlier in codes[: at + 1]:
                shifted = (shifted << 5 ^ earlier) % 2**32
            rolled = sum(window) + sum((7 - age) * c for age, c in enumerate(window)) + shifted
            piece = (piece ^ code) * 0x01000193 % 2**32
            if (rolled % block == block - 1 and len(found) < size - 1) or at == len(codes) - 1:
                found, piece = [*found, piece * letters >> 32], 0x811C9DC5
        if len(found) == size or block == 1:
            return (found * size)[:size]
        block //= 2


def test_piecewise_hashes_equal_their_twin():
    texts = [*phrases(100), "a", "日本語のテキスト"]
    hashes = piecewise_hashes(pl.Series(texts), 6, 8)
    assert hashes.tolist() == [naive_hash(text, 6, 8) for text in texts]


@pytest.mark.parametrize("name", MEASURES)
def test_the_sieve_keeps_the_targets_that_share_most_features(name):
    search = search_of(phrases(2000), name)
    measure, rows = search.measure, as_ids(range(40))

    def lists(rows, sought):
        offsets, values = measure.features(rows, sought=sought)
        return [[plane for plane in row if plane] for row in np.split(values, offsets[1:-1])]

    held = np.zeros((measure.likeness.planes, 2000), bool)
    for target, planes in enumerate(lists(as_ids(search.targets), False)):
        held[planes, target] = True
    held[held.mean(axis=1) >= 0.97] = True
    parts = Sieve(search, measure).score(rows, 30, lambda edges, _: edges)
    a, b = (np.concatenate(side) for side in list(zip(*parts, strict=True))[:2])
    for row, planes in enumerate(lists(rows, True)):
        own, others = measure.lengths[row], measure.lengths
        count = np.maximum(held[planes].sum(0) - int(measure.likeness.handicap * own), 0)
        weight = 1 / np.maximum(own, others) + measure.likeness.by_shorter / np.minimum(own, others)
        estimate = count * weight * sifting._LEVELS_IN_ONE
        assert len(set(b[a == row])) == 30
        assert estimate[b[a == row]].min() >= np.sort(estimate)[-30] - 1.01


def test_same_initial_offers_only_those():
    texts = phrases(3000)
    search = search_of(texts, "jaro-winkler")
    offer_same_initial(search, search.measure, graph := Graph(search, 3), 20)
    a, b, _ = graph.edges()
    assert len(a) > 3000 and all(texts[x][0] == texts[y][0] for x, y in zip(a, b, strict=True))


def test_the_interval_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        found = random.binomial(10, random.beta(9.5, 0.5, 300))
        recall = Answers(np.arange(300), np.full(300, 10), np.zeros(300)).recall(found)
        covered += recall.low <= 0.95 <= recall.high
    assert covered >= 380
