import gzip
import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import retold
from retold import InputError
from retold.bursts import chunks, history, reading, tracker
from retold.bursts.settings import parse_window
from tests.bursts.streams import START, holding, posts

KINDS = ["phrases", "terms", "pairs"]


def record(hour, text="some words", **more):
    time = (START + timedelta(hours=hour)).isoformat()
    return json.dumps({"time": time, "text": text, **more}).encode()


@pytest.fixture
def file(tmp_path):
    def write(lines, name="in.jsonl"):
        (tmp_path / name).write_bytes(b"\n".join(lines))
        return tmp_path / name

    return write


def sizes(rows):
    return rows.unique("window", maintain_order=True)["texts"].to_list()


@pytest.mark.parametrize("of", KINDS)
@pytest.mark.parametrize("counters", [200, 60_000])
def test_counts_are_within_their_bounds(of, counters):
    texts = posts(1, 2500)["text"]
    rows, truth = retold.trends(texts, window="all", of=of, counters=counters), holding(texts, of)
    assert rows.height == 20
    assert rows["count"].is_sorted(descending=True)
    for term, count, error in rows.select("term", "count", "error").iter_rows():
        assert count <= truth[term] <= count + error
    assert rows["term"][0] == truth.most_common(1)[0][0]


@pytest.mark.parametrize("of", KINDS)
def test_a_latecomer_has_an_error_that_covers_what_was_missed(of):
    noise = posts(1, 1500)["text"].to_list()
    texts = ["red fox", *noise, *["red fox"] * 1500]
    top = retold.trends(texts, window="all", of=of, counters=50).row(0, named=True)
    assert top["count"] == 1500
    assert 1 <= top["error"] <= 1500 * 66 / 50


@pytest.mark.parametrize("of", ["terms", "pairs"])
def test_exact_is_the_plain_top(of):
    texts = posts(1, 1500)["text"]
    rows = retold.trends(texts, window="all", of=of, exact=True, counters=10, top=50)
    truth = holding(texts, of)
    assert rows["count"].to_list() == [count for _, count in truth.most_common(50)]
    assert rows["count"].to_list() == [truth[term] for term in rows["term"]]
    assert rows["error"].max() == 0


@pytest.mark.parametrize("form", ["{a} {phrase} {b}", "{phrase}"])
@pytest.mark.parametrize("phrase", ["purple walrus", "w1 w2 dam w1 w3 w1 broke w2 w1"])
@pytest.mark.parametrize("counters", [5000, 60_000])
def test_a_phrase_in_one_text_of_200_rises_as_one_row(form, phrase, counters):
    table = posts(4, 4000)
    texts = table["text"].to_list()
    for row in range(12_000, 16_000, 200):
        texts[row] = form.format(a=texts[row], b=texts[row + 1], phrase=phrase)
    rows = retold.trends(table.with_columns(text=pl.Series(texts)), counters=counters)
    last = rows.filter(window=START + timedelta(hours=3))["term"].to_list()
    assert phrase in last[:5]
    assert sum(any(word in term for word in ("walrus", "dam", "broke")) for term in last) == 1
    assert "w1 w1" not in last
    assert rows["term"][0] == "w1 w1"  # The first window has nothing to rise from.


def test_lift_compares_shares_and_outlasts_rescaling(monkeypatch):
    monkeypatch.setattr(history, "_HEAVIEST", 2.0)
    lines = ["steady"] * 9 + ["rising"]
    rows = retold.trends(lines * 60 + ["steady", "rising"] * 5, window=10, of="terms", by="lift")
    assert rows["lift"][0] is None
    assert rows.tail(2).select("window", "term", "lift").rows() == [
        (600, "rising", (5 + 1) / (1 + 1)),
        (600, "steady", (5 + 1) / (9 + 1)),
    ]


def test_a_phrase_that_texts_take_up_outranks_a_pasted_text():
    texts = posts(1, 400)["text"].to_list()
    texts[200:220] = ["one headline pasted many times"] * 20
    texts[300:312] = [f"{text} new saying" for text in texts[300:312]]
    rising, lifted = (
        retold.trends(texts, window=200, by=by).filter(window=200) for by in ("rise", "lift")
    )
    assert rising["term"][0] == "new saying"
    assert lifted.select("term", "copies").row(0) == ("one headline pasted many times", 19)


def test_new_words_outrank_a_chance_meeting_of_everyday_ones():
    past = [f"a{row} just b{row} trump c{row}" for row in range(100)]
    now = [f"d{row} trump just e{row}" for row in range(12)]
    now += [f"f{row} tal afar g{row}" for row in range(8)]
    rising, lifted = (
        retold.trends(past + now + past[:80], window=100, by=by).filter(window=100)["term"]
        for by in ("rise", "lift")
    )
    assert rising[:2].to_list() == ["tal afar", "trump just"]
    assert lifted[:2].to_list() == ["trump just", "tal afar"]


def test_a_name_with_several_neighbours_is_one_row():
    forms = ["over sheriff joe", "sheriff joe pardon", "sheriff joe arpaio"]
    texts = [f"a{row} {forms[row % 3]} b{row}" for row in range(30)]
    rows = retold.trends(["quiet day"] * 30 + texts, window=30).filter(window=30)
    assert rows["term"].str.contains("sheriff").sum() == 1


def test_a_long_passage_is_one_row():
    passage = " ".join(f"p{number}" for number in range(90))
    rows = retold.trends([passage] * 3, window="all")
    assert rows.height == 1
    assert f" {rows['term'][0]} " in f" {passage} "


def test_terms_are_folded_words():
    texts = [
        "Café &amp; CRÈME http://t.co/a",
        "cafe\u0301, crème! http://t.co/b",
        "大雨警报",
        "有大雨警报",
    ]
    assert retold.trends(texts, top=2)["term"].to_list() == ["café crème", "大雨警报"]


def test_a_window_says_what_it_held(monkeypatch):
    monkeypatch.setattr(tracker, "REMEMBERED", 3)
    texts = ["a b", "A, b!", "c d", "e f", "c d", "-", "..", "g h", "i j", "k l", "m n", "a b"]
    table = pl.DataFrame({"text": texts, "source": ["x", "y", None, "x"] * 3})
    first, *_, last = (
        retold.trends(table, window=5).unique("window", maintain_order=True).to_dicts()
    )
    assert [first[name] for name in ("texts", "distinct_texts", "distinct_sources")] == [5, 3, 2]
    assert first["seen_before"] == 2 / 5
    assert sorted(first["samples"]) == ["a b", "c d", "e f"]
    assert last["seen_before"] == 0  # "a b" is forgotten.
    assert retold.trends(["-"]).select("term", "texts").rows() == [(None, 1)]


@pytest.mark.parametrize("of", KINDS)
def test_results_depend_on_neither_format_nor_batches_nor_threads(of, tmp_path, monkeypatch):
    table = posts(3, 300, vocabulary=40).with_columns(pl.col("text").str.replace_all(" w2", "… Éa"))
    run = lambda data, **more: retold.trends(data, of=of, counters=60, **more)  # noqa: E731
    expected = run(table)
    assert expected["error"].max() > 0 or of == "terms"
    table.write_csv(tmp_path / "in.csv")
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(table.write_ndjson().encode()))
    monkeypatch.setattr(chunks, "CHUNK", 9000)
    monkeypatch.setattr(reading, "CHUNK", 14_000)
    monkeypatch.setattr(tracker, "_SPARE_POOL", -(10**9))
    assert run(tmp_path / "in.csv", threads=1).equals(expected)
    assert run(tmp_path / "in.jsonl.gz", threads=3).equals(expected)


def test_the_pool_of_words_does_not_grow(monkeypatch):
    monkeypatch.setattr(reading, "CHUNK", 20_000)
    monkeypatch.setattr(tracker, "_SPARE_POOL", 20_000)
    held, feed = [], tracker.Tracker.feed
    monkeypatch.setattr(
        tracker.Tracker,
        "feed",
        lambda self, batch: held.append(self.pool.hashes.size) or feed(self, batch),
    )
    retold.trends(posts(1, 8000), window="all", counters=100)
    assert max(held) < 8000 * 12 / 5


def test_late_and_broken_rows_are_counted_and_passed(file, caplog):
    deep = b'{"text": "x", "a": ' + b"[" * 300 + b"]" * 300 + b"}"
    bad = [b'{"text": "cut', b"\xff\xfe", b"42", deep, b"", record(1, None), b'{"text": "when"}']
    good = [record(0)] * 200 + [record(1, 7), record(1, score=float("nan"))]
    rows = retold.trends(
        file([b'ut"}', *good, record(0), *bad, record(99_999), record(1), record(2)])
    )
    assert sizes(rows) == [200, 3, 1]
    for said in (
        "5 rows that could not",
        "1 row with no text",
        "1 row with no readable",
        "1 row that came late",
        "1 row dated far",
    ):
        assert said in caplog.text


@pytest.mark.parametrize("chunk", [40, 4000])
def test_a_gap_is_no_stray(file, monkeypatch, chunk):
    monkeypatch.setattr(chunks, "CHUNK", chunk)
    hours = [0, 0, 0, 0, 0, 0, 500, 501, 90_000, 502, 2000, 4000]
    assert sizes(retold.trends(file(map(record, hours)))) == [6, 1, 1, 1, 1, 1]


def test_a_file_out_of_order_is_sorted(file):
    assert sizes(retold.trends(file(map(record, [2, 1, 1, 0, 0, 0])))) == [3, 2, 1]
    assert sizes(retold.trends(file(map(record, [0] * 9 + [1, 0])), sort=True)) == [10, 1]


@pytest.mark.parametrize("streamed", [False, True])
def test_two_exports_in_one_file_lose_no_row(file, monkeypatch, streamed):
    monkeypatch.setattr(chunks, "CHUNK", 400)
    given = []
    path = file(map(record, sorted([0, 1, 2] * 20) * 2))
    rows = retold.trends(path, on_window=given.append if streamed else None)
    assert pl.concat([rows, *given]).select("window", "texts").rows() == [
        (START + timedelta(hours=hour), 40) for hour in range(3)
    ]


def test_an_endless_line_is_skipped_and_a_long_text_cut(file, monkeypatch, caplog):
    monkeypatch.setattr(chunks, "CHUNK", 50_000)
    monkeypatch.setattr(chunks, "LONGEST_LINE", 200_000)
    rows = retold.trends(file([b"a b", b"x" * 400_000, b"a b " * 30_000], "in.txt"))
    assert rows.select("term", "count", "texts").row(0) == ("a b", 2, 2)
    assert "1 row that could not" in caplog.text
    assert "first 100,000 characters of 1 row" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_as_editors_save_them(file, encoding, end):
    path = file([end.join(["café crème", "", "un café crème"]).encode(encoding)], "in.txt")
    assert retold.trends(path).select("window", "term", "count").row(0) == ("all", "café crème", 2)


def test_columns_and_where_work_on_a_stream(file, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 50)
    rows = [
        {"said": "a b", "at": 1709510400, "user": {"screen_name": "x"}, "lang": "en"},
        {"said": "c d", "at": 1709510401, "lang": "de"},
        {"said": "e f", "at": 1709510402},
        {"said": {"odd": 1}, "at": 1709510402, "lang": "en"},
        {"said": "a b", "at": 1709510403, "user": {"screen_name": "y"}, "lang": "en"},
    ]
    path = file(json.dumps(row).encode() for row in rows)
    found = retold.trends(path, text="said", time="at", where="lang = 'en'")
    assert found.select("window", "term", "distinct_sources").rows() == [(START, "a b", 2)]


def test_windows_as_people_type_them():
    assert {parse_window(w) for w in ("90m", "1.5h", "90 min", "5400S", timedelta(minutes=90))} == {
        ("time", 5400 * 10**6)
    }
    assert parse_window("10,000") == parse_window(10_000) == ("texts", 10_000)
    week = retold.trends(posts(80, 1).tail(1), window="1w")["window"][0]
    assert week == START and week.weekday() == 0


@pytest.mark.parametrize(
    "options",
    [{"window": w} for w in ("0", "0s", "-1h", "1mo", "soon", "9" * 30)]
    + [{"of": "x"}, {"by": "x"}, {"top": 0}, {"text": "x"}, {"where": "text = 'x'"}],
    ids=str,
)
def test_bad_options_are_refused(file, options):
    with pytest.raises(InputError):
        retold.trends(file([record(0)]), **options)


def test_empty_missing_and_cut_files_are_refused(file, tmp_path):
    cut = gzip.compress(np.random.default_rng(0).bytes(9000).hex().encode())[:-99]
    for path in (file([]), tmp_path / "none.jsonl", file([cut], "in.txt.gz")):
        with pytest.raises(InputError):
            retold.trends(path)
