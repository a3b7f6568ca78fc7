import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from retold import InputError
from retold.index.pruning import with_rare_words
from retold.index.request import Request, Weights
from tests.index.indexed import finder_of, rows

SIZE = 400


@pytest.fixture(scope="module")
def corpus():
    draw = random.Random(0)
    words = [f"w{number}" for number in range(30)]
    start = datetime(2020, 1, 1, tzinfo=UTC)
    return {
        "texts": [" ".join(draw.choices(words, k=draw.randint(2, 12))) for _ in range(SIZE)],
        "lifts": {
            name: [draw.uniform(0.7, 1.3) for _ in range(SIZE)] for name in ("links", "flow")
        },
        "time": [None, *(start + timedelta(hours=draw.randrange(9000)) for _ in range(SIZE - 1))],
        "source": draw.choices(["A", "b c", "d..e", None], k=SIZE),
        "reach": draw.choices([1, 2, 9, 10, 5000], k=SIZE),
    }


@pytest.fixture(scope="module")
def finder(corpus):
    return finder_of(**corpus)


def scores(finder, query, **options):
    page = finder.search(Request(query, limit=None, **options))
    assert page.table["score"].is_sorted(descending=True)
    found = np.zeros(SIZE)
    found[page.rows] = page.table["score"]
    return found


def test_text_scores_are_bm25(finder, corpus):
    texts = [text.split() for text in corpus["texts"]]
    lengths = np.array(list(map(len, texts)))
    expected = 0
    for word in ("w1", "w2"):
        counts = np.array([text.count(word) for text in texts])
        rarity = np.log((SIZE + 1) / (np.count_nonzero(counts) + 0.5))
        expected += rarity * 2.2 * counts / (counts + 0.3 + 0.9 * lengths / lengths.mean())
    assert scores(finder, "w1 w2", rank="text") == pytest.approx(expected, rel=1e-5)


def test_cosine_matches_scikit_learn(finder, corpus):
    vectorizer, query = TfidfVectorizer(), "w1 w2 w2 unheard"
    expected = vectorizer.fit_transform(corpus["texts"]) @ vectorizer.transform([query]).T
    found = scores(finder, query, rank="text", scoring="cosine")
    assert found == pytest.approx(expected.toarray().ravel(), rel=1e-5)


@pytest.mark.parametrize("scoring", ["bm25", "cosine"])
def test_influence_multiplies_the_text_score(finder, corpus, scoring):
    lifts = {name: np.array(lift) for name, lift in corpus["lifts"].items()}
    lifts["mix"] = 0.2 + 0.3 * lifts["links"] + 0.5 * lifts["flow"]
    options = {"scoring": scoring, "weights": Weights(0.2, 0.3, 0.5)}
    text = scores(finder, "w1 w2", rank="text", **options)
    for rank, lift in lifts.items():
        assert scores(finder, "w1 w2", rank=rank, **options) == pytest.approx(text * lift, rel=1e-3)


@pytest.mark.parametrize("rank", ["text", "flow", "mix"])
def test_ties_fall_in_row_order_but_do_not_hide_an_origin(rank):
    finder = finder_of(["same words"] * 3000, {"flow": [0.8] * 2999 + [1.2]})
    expected = [0, 1, 2] if rank == "text" else [2999, 0, 1]
    assert finder.ranked(Request("same words", rank=rank, limit=3)) == expected


@pytest.mark.parametrize(
    "options", [{}, {"rank": "text"}, {"rank": "mix"}, {"scoring": "cosine"}, {"order": "newest"}]
)
def test_pages_add_up(finder, options):
    whole = finder.search(Request("w3", limit=None, **options), count=True)
    pages = [finder.search(Request("w3", limit=7, offset=at, **options)) for at in range(0, 140, 7)]
    assert [row for page in pages for row in page.rows] == whole.rows
    assert whole.total == len(whole.rows) > 50
    assert pages[-1].table.schema == whole.table.schema


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_time_order_puts_the_undated_last(finder, order):
    times = finder.search(Request(order=order, limit=None)).table["time"]
    assert times.equals(times.sort(descending=order == "newest", nulls_last=True))
    assert len(times) == SIZE


@pytest.mark.parametrize(
    ("origin", "expected"), [("tide gate shut", [0, 1]), (f"tide {'long ' * 30}", [1, 0])]
)
def test_an_origin_goes_before_its_copy_unless_it_matches_far_worse(origin, expected):
    texts = [origin, "tide gate shut again", *["other words"] * 20]
    finder = finder_of(texts, origins=np.array([-1, 0] + [-1] * 20))
    page = finder.search(Request("tide gate shut again"))
    assert page.rows == expected
    assert page.table["score"].is_sorted(descending=True)
    assert finder.ranked(Request("tide gate shut again", offset=1)) == expected[1:]
    assert finder.ranked(Request("tide gate shut again", rank="text")) == [1, 0]
    for weights, order in [(Weights(0.3, 0.3, 0.4), expected), (Weights(), [1, 0])]:
        assert finder.ranked(Request("tide gate shut again", rank="mix", weights=weights)) == order


@pytest.mark.parametrize(
    ("query", "filters"),
    [
        ("the w1", {}),
        ("the OR w1 OR w2", {"source": ["A"]}),
        ("the w1 -w2", {}),
        ("+the w1", {}),
        ("the w1 w2*", {}),
        ("the w1 source:A", {}),
        ("the unheard", {}),
    ],
)
def test_skipping_common_words_gives_the_same_hits(corpus, monkeypatch, query, filters):
    finder = finder_of(**corpus | {"texts": [f"the {text}" for text in corpus["texts"]]})
    whole = finder.search(Request(query, filters, limit=None), count=True)
    monkeypatch.setattr("retold.index.pruning.MANY_HITS", 0)
    cuts = []
    monkeypatch.setattr(
        "retold.index.hits.with_rare_words",
        lambda *given: cuts.append(with_rare_words(*given)) or cuts[-1],
    )
    first = finder.search(Request(query, filters))
    assert (cuts != [None]) == (query in ("the w1", "the w1 -w2"))
    assert first.rows == whole.rows[:20]
    assert finder.search(Request(query, filters), count=True).total == whole.total
    assert finder.ranked(Request(query, filters, limit=None)) == whole.rows


def test_an_index_of_several_segments_finds_the_right_rows(monkeypatch):
    monkeypatch.setattr("retold.index.build._WRITER_BYTES", 15_000_000)
    finder = finder_of([" ".join(f"w{row}x{n}" for n in range(100)) for row in range(3000)])
    assert finder._searcher.num_segments > 1
    assert rows(finder, "w0x0 w1500x7 w2999x99") == [0, 1500, 2999]


def test_facets_count_all_hits(finder, corpus):
    hits = rows(finder, "w3")
    summary = finder.summarize(Request("w3", limit=1))
    sources = Counter(filter(None, (corpus["source"][row] for row in hits)))
    assert summary.facets["source"] == sorted(sources.items(), key=lambda pair: (-pair[1], pair[0]))
    assert [size for size, _ in summary.facets["reach"]] == ["1", "2..9", "10..99", "1000.."]
    months = Counter(f"{corpus['time'][row]:%Y-%m}" for row in hits if row)
    assert {month: count for month, count in summary.histogram if count} == months


def test_every_count_is_what_its_filter_finds(finder):
    summary = finder.summarize(Request("w3"))
    for field, counts in (*summary.facets.items(), ("time", summary.histogram)):
        for value, count in counts:
            assert len(rows(finder, "w3", filters={field: [value]})) == count


def test_the_histogram_drills_down_from_centuries_to_minutes():
    times = [datetime(1, 1, 1), datetime(1605, 11, 5, 23, 59), datetime(2024, 2, 29)]
    finder, chosen = finder_of(["plot", "gunpowder", "plot"], time=times), []
    for _ in range(6):
        summary = finder.summarize(Request("gunpowder", {"time": chosen[-1:]}))
        chosen += [value for value, count in summary.histogram if count]
    days = ["1605-11-05", "1605-11-05T23", "1605-11-05T23:59"]
    assert chosen == ["1600..1699", "1605", "1605-11", *days]


@pytest.mark.parametrize(
    "options",
    [{"rank": "best"}, {"limit": 0}, {"offset": -1}, {"filters": {"x": ["y"]}}],
)
def test_a_bad_request_is_refused(finder, options):
    with pytest.raises(InputError):
        finder.search(Request(**options))
