"""Cut texts into sentences, by reading what stands between their words."""

from typing import NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Bools, Ids, Ints, Rows
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.threads import run_tasks
from retold.text.characters import code_points
from retold.text.folding import start_alphabet
from retold.text.markup import AMPERSAND, among, packed
from retold.text.scanner import WORD, weight
from retold.text.words import Words, row_blocks
from retold.text.wrapping import OPEN, read_tag

# Text without punctuation is cut into pieces of this many words.
LONGEST_SENTENCE = 100
_BLOCK_WORDS = 1 << 15
# A line of about this width was wrapped, so its end says nothing.
_NARROWEST_WRAP, _WIDEST_WRAP = 36, 100
# Thai ends a clause or a sentence with a space, and no mark.
_SHORTEST_THAI_SENTENCE = 10 * WORD

_OTHER, _LOWER, UPPER, DIGIT, _SPACE, _NEWLINE, _DOT, _CRY, _STOP, _COMMA, _QUOTE = range(11)
ACRONYM = 11

_ABBREVIATIONS = """Adm Apr Assn Aug Ave Blvd Brig Bros Calif Capt Co Col Colo Conn Corp Cpl Dec
    Dept Dr Feb Fig Fla Fr Ft Ga Gen Gov Hon Hr Inc Jan Jr Ky Lt Ltd Maj Md Messrs Mich Minn Mlle
    Mme Mr Mrs Ms Mt No Nos Nov Nr Oct Pa Pres Prof Pvt Rep Reps Res Rev Sec Sen Sens Sep Sept Sgt
    Sr Sra St Tenn Va Vol Vt Wis approx bzw ca cf pp vs"""
_PACKED = packed(_ABBREVIATIONS)


class Sentences(NamedTuple):
    """Sentence s is the words offsets[s] : offsets[s + 1], in the text texts[s].

    `initials` has the kind of each word's first character, such as UPPER or DIGIT, or is
    ACRONYM if the first two are capitals.
    """

    offsets: Ints
    texts: Ids
    initials: Array


def _character_kinds() -> Array:
    kinds = np.zeros(0x10000, np.uint8)
    for code in range(0x590):  # Latin, Greek, Cyrillic and Armenian have letter case.
        letter = chr(code)
        kinds[code] = _LOWER if letter.islower() else UPPER if letter.isupper() else _OTHER
    for kind, characters in (
        (DIGIT, "0123456789"),
        (_SPACE, " \t\r\xa0\u2002\u2003\u2009\u202f\u3000"),
        (_NEWLINE, "\n\f\x85\u2028\u2029"),
        (_DOT, "."),
        (_CRY, "!?…"),
        (_STOP, "。！？｡।॥؟۔։።။។•"),
        (_COMMA, ",;"),
        (_QUOTE, "\"'”’»)"),
    ):
        kinds[[*map(ord, characters)]] = kind
    return kinds


_KINDS = _character_kinds()


@inline
def _kind(kinds: Array, code: int) -> int:
    return kinds[np.uint64(min(code, 0xFFFF))]  # type: ignore[no-any-return]


@inline
def _is_abbreviation(codes: Array, start: int, stop: int, line: int) -> bool:
    if stop - start == 1:  # An initial or the end of "U.S.", but not the end of "didn't."
        before = codes[start - 1] if start > line else 0
        return bool(codes[start] > 57 and before != 39 and before != 0x2019)
    if stop - start > 6:
        return False
    word = 0
    for at in range(start, stop):
        word = word * 256 + min(codes[at], 255)
    return among(_PACKED, word)


@inline
def _ends_sentence(
    codes: Array, tables: tuple[Array, Array], start: int, stop: int, after: int, line: int
) -> bool:
    """Judge the gap from the word codes[start:stop] to the next, on a line that began at line."""
    kinds, entities = tables
    pending = mark = _OTHER
    newlines = tag_end = 0
    quoted = spaced = indented = linked = False
    for at in range(stop, after):
        if at >= tag_end and codes[at] in (OPEN, AMPERSAND):
            tag_end, parts_blocks = read_tag(codes, at, entities)
            if parts_blocks:
                return True
        if at < tag_end:
            continue
        kind = _kind(kinds, codes[at])
        if kind == _STOP:
            return True
        if _DOT <= kind <= _CRY:
            pending = max(pending, kind)
        elif _SPACE <= kind <= _NEWLINE:
            mark = max(mark, pending)
            spaced = True
            indented |= newlines > 0 and codes[at] == 9
            newlines += kind == _NEWLINE
        elif kind == _QUOTE:
            quoted = True
        elif codes[at] == 47 and _kind(kinds, codes[at - 1]) == _LOWER:
            linked = at > stop
        elif kind != _OTHER:  # A comma, or the rest of a link.
            pending = _OTHER

    following = _kind(kinds, codes[after])
    if newlines > 1 or (linked and (following != _LOWER or codes[after - 1] == 35)):
        return True
    wrapped = _NARROWEST_WRAP <= stop - line <= _WIDEST_WRAP and not indented
    if newlines and following != _LOWER and not wrapped:
        return True
    if not spaced and following == UPPER and _kind(kinds, codes[stop - 1]) == _LOWER:
        mark = pending  # Scraped pages often lose the space between paragraphs.
    if mark == _OTHER:
        return False
    if following == _LOWER and (quoted or codes[stop + 1] == 46):
        return False
    if mark == _CRY or codes[stop] != 46:
        return True
    if following == _LOWER and stop - start < 4:  # Too like an abbreviation, such as "etc."
        return False
    return not _is_abbreviation(codes, start, stop, line)


@bare_kernel
def _mark_starts(
    characters: Rows,
    words: Words,
    first_text: int,
    tables: tuple[Array, Array],
    starts_here: Bools,
    initials: Array,
) -> None:
    bounds, codes = characters
    offsets, hashes, starts, lengths, _ = words
    for text in range(bounds.size - 1):
        first, last = offsets[first_text + text], offsets[first_text + text + 1]
        line = begin = bounds[text]
        start = stop = size = 0
        for word in range(first, last):
            after = begin + np.int64(starts[np.uint64(word)])
            share = weight(hashes[np.uint64(word)])
            initial = _kind(tables[0], codes[np.uint64(after)])
            twice = initial == UPPER and _kind(tables[0], codes[np.uint64(after + 1)]) == UPPER
            initials[np.uint64(word)] = ACRONYM if twice else initial
            if word == first:
                ends = True
            elif after == stop + 1 and codes[np.uint64(stop)] == 32:
                ends = share == 1 and size >= _SHORTEST_THAI_SENTENCE
            else:
                ends = _ends_sentence(codes, tables, start, stop, after, line)
                for at in range(stop, after):
                    if codes[np.uint64(at)] == 10:
                        line = at + 1
            if ends or size >= LONGEST_SENTENCE * WORD:
                starts_here[word] = True
                size = 0
            size += share
            start, stop = after, after + np.int64(lengths[np.uint64(word)])


def split_sentences(texts: pl.Series, words: Words) -> Sentences:
    """Group the texts' words into sentences. Every word is in exactly one."""
    starts_here = np.zeros(words.hashes.size + 1, np.bool_)
    starts_here[-1] = True
    initials = np.empty(words.hashes.size, np.uint8)
    tables = _KINDS, start_alphabet().entities

    def mark(block: tuple[int, int]) -> None:
        characters = code_points(texts[slice(*block)].fill_null("") + "\0")
        _mark_starts(characters, words, block[0], tables, starts_here, initials)

    run_tasks(mark, row_blocks(words.offsets, _BLOCK_WORDS))
    offsets = np.flatnonzero(starts_here)
    counts = np.diff(np.searchsorted(offsets, words.offsets))
    return Sentences(offsets, np.repeat(np.arange(len(texts), dtype=np.int32), counts), initials)


def sentence_spans(sentences: Sentences, words: Words) -> tuple[Ids, Ids]:
    """Give where each sentence's first word starts and its last word ends, in code points."""
    first, last = sentences.offsets[:-1], sentences.offsets[1:] - 1
    ends = words.starts[last] + words.lengths[last]
    return words.starts[first].astype(np.int32), ends.astype(np.int32)
