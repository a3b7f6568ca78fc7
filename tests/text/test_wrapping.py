import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retold.text.words import split_words
from tests.text.test_sentences import split
from tests.text.test_words import folded, spans, typed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<div class="post body"><p>One <b>two</b><br/>three</p></div>', "One two three"),
        ("<!DOCTYPE html><?xml version='1.0'?><HTML>one<o:p></o:p>", "one"),
        ('<my-card data-id="7" hidden>one</my-card><td\nwidth=5>two', "one two"),
        ("&lt;p class=&quot;lead&quot;&gt;one &amp;lt;i&amp;gt;two&lt;/p&gt;", "one two"),
        ("one<!-- a <b>note</b> -->two<!---->three", "one two three"),
        ("<style>p { color: red }</style>one<script>if (a<b) go()</script>two", "one two"),
        ("put a <script> tag first <!-- and", "put a tag first and"),
        ("Tesco <TSCO.L> and <AAPL> <grin>", "Tesco TSCO L and AAPL grin"),
        ("ask <ann@example.org> if a <b and c> d <p", "ask ann example org if a b and c d p"),
        ("RT @Ann_1: vote early", "vote early"),
        ("yes rt @ann RT bob: vote early", "yes vote early"),
        ("RT if you agree: RT https://t.co/x ART @ann", "RT if you agree RT ART ann"),
        ("Hi\nOn Monday, Ann <ann@example.org> wrote:\n> one", "Hi one"),
        ("On 5 May 2024, at 10:15, Ann Lee wrote: \r\n> one", "one"),
        ("Am 5. Mai schrieb Ann <ann@example.org>:\n> eins", "eins"),
        ("> In article <1@example.org> ann@example.org\n> (Ann Lee) writes:\n>> one", "one"),
        ("On Monday the mayor wrote:\none", "On Monday the mayor wrote one"),
        ("Send ann@example.org these:\none", "Send ann example org these one"),
    ],
)
def test_wrapping_is_no_part_of_a_text(text, words):
    assert typed(text) == words.split()
    first, second = split_words(pl.Series([text, words])).digests
    assert first == second


def test_duplicates_and_trends_still_read_it():
    assert folded("RT @ann: <p>one") == ["rt ann p one"]


def test_a_block_tag_ends_a_sentence_and_another_does_not():
    text = "<h1>Bridge shut</h1><p>It <a href='/x.y'>rained</a> on Sunday.</em> We left</p>"
    assert split(text) == [["Bridge shut", "It <a href='/x.y'>rained</a> on Sunday", "We left"]]


PIECES = [*'<>/!-=@:&\n "', "p", "script", "&lt;", "<!--", "RT ", "wrote", "On ", "a@b", "<p>"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)))
def test_broken_wrapping_never_reaches_into_another_text(texts):
    words = split_words(pl.Series(texts, dtype=pl.String))
    for row, text in enumerate(texts):
        assert [text[start:end] for start, end in spans(words, row)] == typed(text)
    assert split(*texts) == [split(text)[0] for text in texts]


@pytest.mark.parametrize("opening", ["<!-- a ", "<script>a ", "<p a ", "a@b wrote: "])
def test_much_open_wrapping_takes_linear_time(opening):
    assert split_words(pl.Series([opening * 200_000])).hashes.size >= 200_000
