"""Texts as sentences of terms.

A term is 32 bits: the hash of a word's first letters, above one byte. That byte starts as the
word's shape, and `rarity.weigh` replaces it with a weight. Studies store terms, so a change here is
a change of the study format.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Hashes, Ints, Rows
from retold.runtime.bits import mix
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel
from retold.runtime.threads import run_tasks
from retold.text.scanner import WORD, weight
from retold.text.sentences import ACRONYM, DIGIT, UPPER, Sentences, sentence_spans, split_sentences
from retold.text.words import Words, split_words, text_blocks

STEM_LETTERS = 5
# A shape up to this is a word's length. Above it, the excess is an unspaced character's weight.
LONG_WORD = 7
# In a script without spaces, a term is the characters from here on that weigh so many quarters.
UNSPACED_TERM = 5
_BLOCK_BYTES = 1 << 19


class Block(NamedTuple):
    """Sentences, and a row of terms for each.

    The columns are document, start, end, words, siblings, digest, and `names` and `figures`, which
    have a bit set for each word that starts with a capital or a digit, but for an opening "The".
    """

    sentences: pl.DataFrame
    terms: Rows


@bare_kernel
def _make_terms(
    offsets: Ints, hashes: Array, lengths: Array, terms: Array, sizes: Array, digests: Hashes
) -> None:
    for sentence in range(offsets.size - 1):
        digest, quarters, stop = np.uint64(0), 0, offsets[sentence + 1]
        for word in range(offsets[sentence], stop):
            stem = np.uint64(hashes[np.uint64(word)])
            share = weight(stem)
            quarters += share
            shape = min(signed(lengths[np.uint64(word)]), LONG_WORD)
            if share < WORD:
                shape, following = LONG_WORD + share, word + 1
                while share < UNSPACED_TERM and following < stop:
                    stem = mix(stem) + np.uint64(hashes[following])
                    share += weight(hashes[following])
                    following += 1
            terms[np.uint64(word)] = stem & np.uint64(0xFFFFFF00) | np.uint64(shape)
            digest = mix(digest + terms[np.uint64(word)])
        sizes[sentence], digests[sentence] = quarters // WORD, digest


def terms_between(words: Words, offsets: Ints) -> tuple[Rows, Array, Hashes]:
    """Cut words at offsets. Give each piece's terms, its size in words, and their hash."""
    terms = np.empty(words.hashes.size, np.uint32)
    sizes, digests = np.empty(offsets.size - 1, np.int32), np.empty(offsets.size - 1, np.uint64)
    _make_terms(offsets, words.hashes, words.lengths, terms, sizes, digests)
    return Rows(offsets, terms), sizes, digests


@bare_kernel
def _mark_particulars(sentences: Sentences, words: Words, names: Hashes, figures: Hashes) -> None:
    offsets, _, initials = sentences
    for sentence in range(names.size):
        first = offsets[sentence]
        for word in range(first, offsets[sentence + 1]):
            initial = initials[np.uint64(word)]
            if initial in (UPPER, ACRONYM, DIGIT):
                bit = np.uint64(1) << np.uint64(words.hashes[word] >> 26)
                if initial == DIGIT:
                    figures[sentence] |= bit
                elif initial == ACRONYM or words.lengths[word] >= (4 if word == first else 2):
                    names[sentence] |= bit


def _read_block(texts: pl.Series, first_row: int) -> Block:
    words = split_words(texts, stem=STEM_LETTERS)
    sentences = split_sentences(texts, words)
    terms, sizes, digests = terms_between(words, sentences.offsets)
    starts, ends = sentence_spans(sentences, words)
    names, figures = np.zeros((2, digests.size), np.uint64)
    _mark_particulars(sentences, words, names, figures)
    columns = {
        "document": sentences.texts + np.int32(first_row),
        "start": starts,
        "end": ends,
        "words": sizes,
        "siblings": np.bincount(sentences.texts).astype(np.int32)[sentences.texts],
        "digest": digests,
        "names": names,
        "figures": figures,
    }
    return Block(pl.DataFrame(columns), terms)


def read_blocks(texts: pl.Series, first_row: int) -> list[Block]:
    """Read a block at a time, so that the words of a large corpus are never all held."""
    blocks = text_blocks(texts, _BLOCK_BYTES)
    return run_tasks(
        lambda rows: _read_block(texts[rows], first_row + rows.start), blocks, "Reading sentences"
    )
