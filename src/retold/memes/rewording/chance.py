"""Short phrases that two writers in a large corpus would both hit upon."""

from math import log

import numpy as np
import polars as pl

from retold.memes.rewording.rarity import Statistics, load_counts, surprises
from retold.memes.rewording.terms import LONG_WORD, STEM_LETTERS, terms_between
from retold.memes.spans import cut_spans
from retold.runtime.arrays import Array, Bools
from retold.runtime.threads import run_blocks
from retold.text.words import split_words

_LONGEST = 13
_USUAL_MIN_WORDS = 8
_MOST_OF_TEXT = 0.6
_BLOCK = 8192
_SPARE_USES = 1 / 20_000


def by_chance(
    passages: pl.DataFrame, texts: pl.Series, lengths: Array, statistics: Statistics, min_words: int
) -> Bools:
    """Mark the short passages, such as "it remains to be seen whether the", that prove no copying.

    A corpus of n words has n squared pairs of places, so a phrase must be rarer than one in that
    many. Asking for shorter passages lowers the bar. Most of a text is never chance:
    `lengths` counts each text's words.
    """
    counts = load_counts(statistics)
    bar = 2 * log(statistics["totals"]["words"].item() + 1) * min(min_words / _USUAL_MIN_WORDS, 1)
    shorter = np.minimum(lengths[passages["a"]], lengths[passages["b"]])
    words = pl.col("words")
    short = passages.with_row_index().filter(
        words <= _LONGEST, words < pl.Series(_MOST_OF_TEXT * shorter)
    )

    def judge(start: int, stop: int) -> Bools:
        part = short[start:stop]
        phrases = cut_spans(texts, part.select(row="a", start="a_start", end="a_end"))
        stems = split_words(phrases, stem=STEM_LETTERS)
        nats = surprises(terms_between(stems, stems.offsets)[0], counts)
        return np.less(nats * part["score"].to_numpy(), bar)  # type: ignore[no-any-return]

    marks = np.zeros(len(passages), np.bool_)
    if len(short):
        marks[short["index"].to_numpy()] = np.concatenate(run_blocks(judge, len(short), _BLOCK))
    return marks


def has_own_word(phrases: pl.Series, uses: Array, statistics: Statistics) -> Bools:
    """Mark the phrases with a lower-case word that the corpus hardly has but in their `uses`."""
    marks = np.zeros(len(phrases), np.bool_)
    if statistics and len(phrases):
        table, _, sentences = load_counts(statistics)
        plain = phrases.str.replace_all(r"\w*[\p{Lu}\d]\w*|\b\w\w?\b", "")
        stems = split_words(plain, stem=STEM_LETTERS)
        offsets, terms = terms_between(stems, stems.offsets)[0]
        owners = np.arange(len(phrases)).repeat(np.diff(offsets))
        rare = table[terms >> 8 & table.size - 1] <= 2 * uses[owners] + sentences * _SPARE_USES
        marks[owners[rare & (terms & 255 <= LONG_WORD)]] = True
    return marks
