import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retold.index.highlight import SNIPPET
from retold.index.request import Request
from retold.index.words import fold, fold_column
from tests.index.indexed import finder_of, marked, rows


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("café 🙂 flood", "flood", ["flood"]),
        ("café 🙂 flood", "🙂 cafe", ["café", "🙂"]),
        ("Flood, floor, flux", "flo*", ["Flood", "floor"]),
        ("flood fold blood floods", "flood~1", ["flood", "blood", "floods"]),
        ("flood, then flood warning", '"flood warning"', ["flood", "warning"]),
        ("flood and plan", "flood OR NOT plan", ["flood"]),
        ("Straße ﬁve İzmir end", "strasse five izmir end", ["Straße", "ﬁve", "İzmir", "end"]),
        ("cafe\u0301 au lait", "café lait", ["cafe\u0301", "lait"]),
        ("R&amp;D at the caf&eacute; now", "café now amp", ["caf&eacute;", "now"]),
        ("soft\xadware ΟΔΟΣ", "software οδός", ["soft\xadware", "ΟΔΟΣ"]),
        ("东京都的洪水警报", "洪水", ["洪", "水"]),
        ("홍수가 났다", "홍수*", ["홍수가"]),
        ("बाढ़ की चेतावनी", "चेतावनी", ["चेतावनी"]),
        ("فَيَضَان كبير", "فيضان", ["فَيَضَان"]),
        ("ＦＬＯＯＤ 𝐟𝐥𝐨𝐨𝐝", "flood", ["ＦＬＯＯＤ", "𝐟𝐥𝐨𝐨𝐝"]),
    ],
)
def test_a_hit_is_found_and_marked(text, query, expected):
    finder = finder_of([text])
    assert rows(finder, query) == [0]
    assert marked(finder, query, text) == expected


@pytest.fixture(scope="module")
def finder():
    return finder_of(["flood"])


@settings(max_examples=300)
@given(st.text(), st.text("ß中é\u0301½?&;a\u200d🙂", max_size=150))
def test_offsets_survive_whatever_comes_before(finder, one, other):
    before = f"{one} {other} "
    assert finder.highlight("zzflood", f"{before}ZzFlood {other}") == [
        (len(before), len(before) + 7)
    ]


@given(st.text())
def test_folding_twice_changes_no_word(text):
    assert fold(fold(text)).split() == fold(text).split()


@given(st.lists(st.lists(st.text() | st.sampled_from(["&Eacute;", "&x;", "ß洪"])).map("".join)))
def test_a_column_folds_as_each_of_its_texts_does(texts):
    assert fold_column(pl.Series(texts, dtype=pl.String)).to_list() == list(map(fold, texts))


@pytest.mark.parametrize("padding", ["lorem ipsum ", "水", "é🙂 "])
def test_a_snippet_shows_the_richest_place(padding):
    text = f"flood {padding * 400} a flood warning {padding * 400}"
    hit = finder_of([text]).search(Request("flood warning")).table.row(0, named=True)
    snippet = hit["snippet"]
    assert [snippet[span["start"] : span["end"]] for span in hit["highlights"]] == [
        "flood",
        "warning",
    ]
    assert snippet[0] == snippet[-1] == "…"
    assert snippet[1:-1] in text
    assert len(snippet) <= SNIPPET + 2
