import polars as pl
import pytest

from retold.web.timeline import ticks
from tests.study.posts import SAYING, filler
from tests.web.newsroom import CHANGED, SLOGANS


@pytest.fixture
def bridge(study):
    return study.mentions.filter(document="d0")["meme"][0]


def marked(part):
    return [part["text"][span["start"] : span["end"]] for span in part["changed"]]


def test_overview_counts_agree_with_the_tables(ask, study):
    overview = ask("overview")
    spans = study.mentions.select("document", "start", "end").rows()
    covered = {(document, at) for document, start, end in spans for at in range(start, end)}
    assert overview["counts"] == {
        "documents": 23,
        "undated": 1,
        "sources": 8,
        "memes": 6,
        "boilerplate": 0,
        "documents_with_memes": 21,
        "characters": sum(len(text or "") for text in study.documents["text"]),
        "characters_in_memes": len(covered),
    }
    stacked = zip(*(bar["counts"] for bar in overview["timeline"]["bars"]), strict=True)
    assert list(map(sum, stacked)) == [meme["documents"] for meme in overview["memes"]]


def test_memes_are_listed_by_rank(ask):
    assert [meme["rank"] for meme in ask("memes")["memes"]] == [1, 2, 3, 4, 5, 6]
    assert ask("memes", show="boilerplate")["memes"] == []


def test_search_highlights_and_facets_narrow(ask, bridge):
    found = ask("search", q="harb*")
    assert {hit["id"] for hit in found["hits"]} == {"d0", "d1", "d2"}
    for hit in found["hits"]:
        assert [hit["snippet"][s["start"] : s["end"]] for s in hit["highlights"]] == ["harbour"]
        assert (hit["meme"], hit["reach"]) == (bridge, 3)
    assert set(found["facets"]) >= {"source", "meme", "reach", "desk"}
    for name, entries in found["facets"].items():
        for entry in entries:
            narrowed = ask("search", q="harb*", **{f"by.{name}": entry["value"]})
            assert narrowed["total"] == entry["count"]
    bar = next(bar for bar in found["timeline"]["bars"] if bar["counts"][0])
    assert [ask("search", q="harb*", **{"by.time": bar["start"]})["total"]] == bar["counts"]


def test_search_narrows_by_date_and_finds_memes(ask, bridge):
    assert ask("search", **{"from": "2024-03-02", "to": "2024-03-03"})["total"] == 2
    assert [hit["meme"] for hit in ask("search", q="harbour", kind="memes")["hits"]] == [bridge]


def test_meme_shows_origin_changed_words_and_spread(ask, bridge):
    meme = ask("meme", id=bridge)
    assert [first["id"] for first in meme["firsts"]] == ["d0"]
    first, second = meme["variants"]
    assert (first["depth"], first["changes"], second["depth"]) == (0, [], 1)
    (change,) = second["changes"]
    assert (change["was"], second["text"][change["start"] : change["end"]]) == (
        "engineers",
        "divers",
    )
    assert [(step["source"], step["lag"], step["from_source"]) for step in meme["spread"]] == [
        ("Gazette", 0, None),
        ("Herald", 2 * 3600, "Gazette"),
        ("Courier", 5 * 3600, "Herald"),
    ]


def test_a_cut_tree_keeps_its_root(ask, bridge):
    assert [node["variant"] for node in ask("meme", id=bridge, wordings=1)["variants"]] == [0]


def test_a_passage_leads_to_its_lender_rather_than_the_first(ask):
    document = ask("document", id="d2")
    (passage,) = document["passages"]
    assert document["text"][passage["start"] : passage["end"]] == CHANGED
    assert (passage["other_id"], passage["other_is"]) == ("d1", "earlier")
    assert ask("document", id="d0")["passages"][0]["other_is"] == "later"


@pytest.mark.parametrize(("a", "b"), [("d0", "d1"), ("d1", "d0")])
def test_comparison_puts_the_earlier_first_and_marks_both_sides(ask, a, b):
    pair = ask("compare", a=a, b=b)
    assert (pair["b"]["id"], pair["a"]["id"], pair["lag"]) == ("d0", "d1", 2 * 3600)
    (passage,) = pair["passages"]
    assert (passage["b"]["text"], passage["a"]["text"]) == (SAYING, CHANGED)
    assert (marked(passage["b"]), marked(passage["a"])) == (["engineers"], ["divers"])


def test_comparison_claims_no_order_without_times(ask):
    pair = ask("compare", a="d5", b="d6")
    assert (pair["lag"], pair["passages"]) == (None, [])


def test_sources_have_rates_and_facets(ask):
    sources = ask("sources", order="originated")
    top = sources["sources"][0]
    assert (top["source"], top["originated"], top["originated_rate"]) == ("ant", 4, 1)
    assert top["coverage"] == 4 / 23
    chain = sources["facets"]["owner"][0]
    assert (chain["value"], chain["sources"], chain["borrowed"]) == ("chain", 2, 3)
    narrowed = ask("sources", **{"by.owner": "chain"})
    assert {source["source"] for source in narrowed["sources"]} == {"Herald", "Courier"}
    assert narrowed["facets"] == sources["facets"]
    assert [source["source"] for source in ask("sources", name=" GAZ")["sources"]] == ["Gazette"]


def test_a_source_shows_its_lenders_and_borrowers(ask):
    herald = ask("source", name="Herald")
    assert "Gazette" in [lender["source"] for lender in herald["borrows_from"]]
    assert [borrower["source"] for borrower in herald["lends_to"]] == ["Courier"]
    assert (len(herald["first"]), len(herald["other"])) == (0, 2)


@pytest.mark.parametrize(
    ("within", "pairs", "group"), [("10s", 0, 0), ("30 sec", 2, 3), ("10m", 3, 3), ("4H", 6, 4)]
)
def test_the_interval_decides_who_posts_together(ask, within, pairs, group):
    together = ask("together", within=within)
    assert [pair["memes"] for pair in together["pairs"]] == [4] * pairs
    assert sum(found["size"] for found in together["groups"]) == group
    for pair in together["pairs"]:
        assert (
            ask("evidence", source=[pair["source_a"], pair["source_b"]], within=within)["total"]
            == 4
        )


def test_a_groups_evidence_is_the_closest_posts(ask):
    evidence = ask("evidence", group="bee")
    assert sorted(evidence["sources"]) == ["ant", "bee", "cat"]
    assert {meme["text"] + "." for meme in evidence["memes"]} == set(SLOGANS)
    assert {meme["lag"] for meme in evidence["memes"]} == {20}


def test_a_pasted_text_is_found_despite_changes(ask, bridge):
    text = "They say\r\n" + SAYING.upper().replace("FINISH", "complete")
    found = ask("paste", text=text)
    assert [document["id"] for document in found["documents"]] == ["d0", "d1", "d2"]
    assert found["documents"][0]["excerpt"]["text"] == SAYING
    assert found["text"][found["seen"][0]["start"] :].startswith("THE HARBOUR")
    assert [meme["meme"] for meme in found["memes"]] == [bridge]


def test_a_paste_says_how_many_went_unchecked(ask, monkeypatch):
    monkeypatch.setattr("retold.web.views.paste.MOST_CHECKED", 3)
    found = ask("paste", text=SLOGANS[0])
    assert [document["source"] for document in found["documents"]] == ["ant", "bee", "cat"]
    assert found["unchecked"] == 1


@pytest.mark.parametrize(
    ("view", "values", "advice"),
    [
        ("search", {"q": "zebra crossing"}, "Ask for any of the words"),
        ("search", {"by.source": "nobody"}, "Remove the filters"),
        ("paste", {"text": filler("unseen")}, "search for its words"),
        ("together", {"within": "5s"}, "Try a longer interval"),
        ("sources", {"name": "zebra"}, "Try a shorter part"),
        ("memes", {"page": 9}, "past the end"),
    ],
)
def test_an_empty_result_says_what_to_try(client, view, values, advice):
    assert advice in client.get(view, params=values).raise_for_status().text


def test_a_download_has_every_row_whatever_the_page(client, bridge):
    table = pl.read_csv(client.get("meme.csv", params={"id": bridge, "page": 2}).content)
    assert table.select("id", "text").rows() == [("d0", SAYING), ("d1", CHANGED), ("d2", CHANGED)]


def test_a_lender_is_one_click_from_its_largest_case(ask):
    (lender, *_) = ask("source", name="Courier")["borrows_from"]
    assert (lender["source"], lender["later_id"], lender["earlier_id"]) == ("Herald", "d2", "d1")


def test_an_empty_search_offers_the_same_words_with_a_typing_error(client, ask):
    assert 'href="/search?q=harbor~1"' in client.get("search", params={"q": "harbor"}).text
    assert ask("search", q="harbor~1")["total"] == 3


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        (
            [f"{2011 + n // 4}-{n % 4 * 3 + 1:02}" for n in range(2, 13)],
            {2: "2012", 6: "2013", 10: "2014"},
        ),
        (
            [f"2020-03-01T{n // 4:02}:{n % 4 * 15:02}" for n in range(3, 13)],
            {1: "2020-03-01 01:00", 5: "2020-03-01 02:00", 9: "2020-03-01 03:00"},
        ),
        (["1851", "1852", "1853"], {0: "1851", 2: "1853"}),
    ],
)
def test_an_axis_names_round_times(starts, expected):
    assert dict(ticks(starts)) == expected
