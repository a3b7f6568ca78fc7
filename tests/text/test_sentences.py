import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.text.sentences import LONGEST_SENTENCE, sentence_spans, split_sentences
from retold.text.words import split_words


def split(*texts):
    texts = pl.Series(texts, dtype=pl.String)
    words = split_words(texts)
    sentences = split_sentences(texts, words)
    found = [[] for _ in texts]
    spans = zip(sentences.texts.tolist(), *sentence_spans(sentences, words), strict=True)
    for text, start, end in spans:
        found[text].append(texts[text][start:end])
    return found


WRAPPED = "The council met on Tuesday evening to hear from\nMaria Holt about the bridge"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. We left! Why? Nobody knows.", ["It rained", "We left", "Why", "Nobody knows"]),
        ("Sen. J. Holt of the U.S. Senate spoke.", ["Sen. J. Holt of the U.S. Senate spoke"]),
        ("Up 3.5 percent, to $1.20. That is all.", ["Up 3.5 percent, to $1.20", "That is all"]),
        ("She didn't. He did.", ["She didn't", "He did"]),
        ('"Go away!" she said. "Now."', ['Go away!" she said', "Now"]),
        ('He said "stop." Then he left.', ['He said "stop', "Then he left"]),
        ("it was raining. nobody came", ["it was raining", "nobody came"]),
        ("Pears, plums etc. are cheap", ["Pears, plums etc. are cheap"]),
        ("Well... maybe not", ["Well... maybe not"]),
        ("The vote passed.The mayor left", ["The vote passed", "The mayor left"]),
        ("Built on the .NET platform", ["Built on the .NET platform"]),
        ("Bridge closed\nThe council met", ["Bridge closed", "The council met"]),
        ("one thought\r\n\r\nanother thought", ["one thought", "another thought"]),
        (WRAPPED, [WRAPPED]),
        (WRAPPED.replace("\n", "\r\n> "), [WRAPPED.replace("\n", "\r\n> ")]),
        ("See https://example.org/a.b?c for more", ["See https://example.org/a.b?c for more"]),
        ("Bridge closed https://example.org/x #news", ["Bridge closed", "news"]),
        ("Salt &amp; Pepper and/or Lime", ["Salt &amp; Pepper and/or Lime"]),
        ("Шёл дождь. Мы ушли.", ["Шёл дождь", "Мы ушли"]),
        ("下雨了。我们走了！", ["下雨了", "我们走了"]),
        ("बारिश हुई। हम चले गए।", ["बारिश हुई", "हम चले गए"]),
        ("🙂 It rained. 🙂 We left.", ["It rained", "We left"]),
    ],
)
def test_sentences(text, expected):
    assert split(text) == [expected]


def test_a_space_ends_a_long_thai_clause_only():
    clause = "สะพานจะปิดจนกว่าวิศวกรจะตรวจสอบเสร็จเรียบร้อยแล้วทุกจุดในเมือง"
    assert split(f"{clause} วันนี้ ฝนตก") == [[clause, "วันนี้ ฝนตก"]]


def test_text_without_punctuation_is_cut_into_pieces():
    [pieces] = split("word " * (2 * LONGEST_SENTENCE + 7))
    assert [len(piece.split()) for piece in pieces] == [LONGEST_SENTENCE, LONGEST_SENTENCE, 7]


def test_texts_without_words_have_no_sentences():
    assert split() == []
    assert split(None, "", " .. ", "Yes") == [[], [], [], ["Yes"]]


@given(st.lists(st.text("aAb1 .!'\n\t/。雨", max_size=30), min_size=1, max_size=5))
def test_a_text_is_cut_alike_whatever_stands_beside_it(texts):
    together = split(*texts)
    assert together == [split(text)[0] for text in texts]
    counts = np.diff(split_words(pl.Series(texts)).offsets)
    assert [bool(sentences) for sentences in together] == (counts > 0).tolist()
