import html
import html.entities
import re
import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.runtime.threads import use_threads
from retold.text import words as words_module
from retold.text.shingles import character_shingles, word_shingles
from retold.text.words import folded_characters, split_words, word_hashes


def series(texts):
    return pl.Series(texts, dtype=pl.String)


def rows(packed):
    return [row.tolist() for row in np.split(packed.values, packed.offsets[1:])[:-1]]


def folded(*texts):
    return ["".join(map(chr, row)) for row in rows(folded_characters(series(texts)))]


def spans(words, row):
    own = slice(*words.offsets[row : row + 2])
    return list(zip(words.starts[own], words.starts[own] + words.lengths[own], strict=True))


def typed(text):
    return [text[start:end] for start, end in spans(split_words(series([text])), 0)]


@given(st.lists(st.text("abAB09éÉßжЖ𐐀한 \t\0_'’,-", max_size=90), max_size=6))
def test_words_match_a_regular_expression(texts):
    words, hashes = split_words(series(texts)), rows(word_hashes(series(texts)))
    seen = set()
    for row, text in enumerate(texts):
        matches = list(re.finditer(r"[^\W_]+", text))
        assert spans(words, row) == [match.span() for match in matches]
        spelled = [match[0].casefold() for match in matches]
        assert folded(text) == [" ".join(spelled)]
        seen |= set(zip(spelled, hashes[row], strict=True))
    assert len(seen) == len(dict(seen)) == len({value for _, value in seen})
    assert words.hashes.tolist() == [value % 2**32 for row in hashes for value in row]


@given(
    st.lists(
        st.lists(
            st.sampled_from([*"&#;x:/.-\n>a9ﬃ中ั\xad", "amp", "www"]) | st.characters(codec="utf-8")
        ).map("".join)
    )
)
def test_any_text_gives_ordered_spans_whatever_its_neighbours(texts):
    words = split_words(series(texts))
    for row, text in enumerate(texts):
        edges = [0, *(edge for span in spans(words, row) for edge in span), len(text)]
        assert edges == sorted(edges)
        assert words.digests[row] == split_words(series([text])).digests[0]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("STRASSE Straße ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ"),
        ("cafe\u0301 caf&eacute; caf&#233; caf&#xE9;", "café café café café"),
        ("ﬁne ＷＩＤＥ 𝐛𝐨𝐥𝐝", "fine wide bold"),
        ("salt &amp; pepper &amp;quot;hot&amp;quot;&nbsp;dish", "salt pepper hot dish"),
        ("AT&T &copy &nosuch; &#0; &#99999999999;", "at t copy nosuch 0 99999999999"),
        ("fr\u200bee mo\xadney\ufeff", "free money"),
        ("engi-\nneers engi- \r\n  neers engi-\n> > neers engi\xad\nneers", "engineers " * 4),
        ("1990-\n1995 well-known end-\n\nnext", "1990 1995 well known end next"),
        ("see https://t.co/aB?x=1&y=2 and WWW.example.org/a, then", "see and then"),
        ("nowhttps://t.co/x pic.twitter.com/9z bit.ly/3x <ftp://a.b>ok", "now ok"),
        ("U.S./China and/or 3.5/5 Amazon.com sells", "u s china and or 3 5 5 amazon com sells"),
        ("看http://t.cn/x这里", "看这里"),
        ("so good 😂❤️", "so good"),
    ],
)
def test_copies_of_a_wording_agree(text, plain):
    assert folded(text) == [plain.strip()]
    first, second = rows(word_hashes(series([text, plain])))
    assert first == second


def test_entities_agree_with_the_standard_library():
    names = [
        name for name, value in html.entities.html5.items() if name[-1] == ";" and len(value) == 1
    ]
    texts = [f"a&{name}b" for name in names]
    assert folded(*texts) == folded(*map(html.unescape, texts))


def test_offsets_point_into_the_original():
    assert typed("🙂 Caf&eacute;, engi-\n> neers!") == ["Caf&eacute;", "engi-\n> neers"]


def test_a_text_of_only_links_or_emoji_stands_as_it_is():
    texts = [
        "https://t.co/Ab",
        " https://t.co/Ab\n",
        "https://t.co/ab",
        "😂😂",
        "-",
        "..",
        "",
        None,
    ]
    assert folded(*texts) == [*["https://t.co/Ab"] * 2, "https://t.co/ab", "😂😂", "", "", "", ""]
    digests = split_words(series(texts)).digests
    assert digests[0] == digests[1] != digests[2]
    assert (digests != 0).tolist() == [True] * 4 + [False] * 4


def test_scripts_without_spaces_have_light_words():
    assert typed("中文abcです") == ["中", "文", "abc", "で", "す"]
    assert typed("สวัสดี हिन्दी") == ["ส", "วั", "ส", "ดี", "हिन्दी"]
    assert (split_words(series(["word中かส"])).hashes % 4 + 1).tolist() == [4, 3, 2, 1]


def test_composed_and_decomposed_text_agree():
    text = "Việt 한국어 がぎ йод"
    digests = split_words(series([text, unicodedata.normalize("NFD", text)])).digests
    assert digests[0] == digests[1]


def test_stems_keep_the_words_and_shorten_the_hashes():
    texts = series(["Processors processor proce proc"])
    stems, words = split_words(texts, stem=5), split_words(texts)
    assert spans(stems, 0) == spans(words, 0)
    assert stems.hashes.tolist() == words.hashes[[2, 2, 2, 3]].tolist()


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_and_threads_change_nothing(monkeypatch, threads):
    texts = series(["x" * 500, None, *(f"a b {number} é 中" * 9 for number in range(60))])
    whole = split_words(texts)
    monkeypatch.setattr(words_module, "_BLOCK_BYTES", 200)
    with use_threads(threads):
        assert all(map(np.array_equal, split_words(texts), whole, strict=True))


def test_hashes_never_change():
    """Studies store them."""
    assert word_hashes(series(["Retold 中"])).values.tolist() == [
        5508803241290138907,
        9614425837114956590,
    ]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=8), max_size=6), st.integers(1, 4))
def test_shingles_are_equal_where_their_windows_are(texts, size):
    windows = [
        [tuple(text[at : at + size]) for at in range(max(1, len(text) - size + 1))] if text else []
        for text in texts
    ]
    by_word = word_shingles(word_hashes(series(map(" ".join, texts))), size)
    by_character = character_shingles(folded_characters(series(map("".join, texts))), size)
    for shingles in (by_word, by_character):
        assert list(map(len, rows(shingles))) == list(map(len, windows))
        flat = [window for row in windows for window in row]
        assert len(set(zip(flat, shingles.values, strict=True))) == len(set(flat))
        assert len(set(shingles.values)) == len(set(flat))


def test_a_shingle_counts_weight_not_characters():
    assert word_shingles(word_hashes(series(["一二三四五六七八九"])), 3).values.size == 6
