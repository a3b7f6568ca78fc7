"""The one pass that cuts a block of texts into folded, hashed words."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Bools, Bytes, Hashes, Ints, offsets_of
from retold.runtime.bits import mix
from retold.runtime.jit import inline, kernel
from retold.text.folding import (
    CODE_POINTS,
    FIRST_SHIFT,
    HYPHEN,
    INVISIBLE,
    KIND_MASK,
    LETTER,
    MARK,
    PAGE,
    SECOND_SHIFT,
    SPACE,
    SYMBOL,
    THAI,
    THIRD_SHIFT,
    UNKNOWN,
    character_table,
    entity_table,
)
from retold.text.markup import (
    AMPERSAND,
    COLON,
    DOT,
    link_end,
    link_start,
    next_line_start,
    read_entity,
)

WORD = LETTER - MARK
LONGEST_WORD = 0xFFFF
_SOFT_HYPHEN = 0xAD
_SEED = np.uint64(0x243F6A8885A308D3)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Scan(NamedTuple):
    """A block's words. `letters` spells them out, with a zero after each text."""

    counts: Ints
    digests: Hashes
    hashes: Hashes
    starts: Array
    lengths: Array
    letters: Array


@inline
def weight(word_hash: Any) -> int:
    """How much of a word this is, in quarters: less than WORD in scripts without spaces."""
    return np.int64(word_hash & 3) + 1  # type: ignore[no-any-return]


@inline
def _absorb(state: np.uint64, code: Any) -> np.uint64:
    return (((state << np.uint64(23)) | (state >> np.uint64(41))) ^ np.uint64(code)) * _MULTIPLIER


@inline
def _finish(state: np.uint64, kind: int) -> np.uint64:
    return (mix(state) << np.uint64(2)) | np.uint64(kind - THAI)


@kernel
def _decode(data: Bytes, codes: Array, table: Hashes, missing: Bools) -> None:
    """Turn valid UTF-8 into code points, and mark the table's pages that they lack."""
    at = 0
    for slot in range(codes.size):
        code = np.int64(data[np.uint64(at)])
        at += 1
        if code >= 0x80:
            more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
            code &= 0x3F >> more
            for _ in range(more):
                code = code << 6 | data[np.uint64(at)] & 0x3F
                at += 1
            if table[np.uint64(code)] == UNKNOWN:
                missing[code // PAGE] = True
        codes[slot] = code


@kernel
def _scan(
    codes: Array, bounds: Ints, table: Hashes, entities: Array, stem: int, missing: Bools, out: Scan
) -> tuple[int, int]:
    counts, digests, hashes, starts, lengths, letters = out
    words = used = 0
    for text in range(bounds.size - 1):
        begin, end = bounds[text], bounds[text + 1] - 1
        first_word, first_letter = words, used
        stands_alone = False
        # The word being read, if `kind` is not zero, is codes[start:stop].
        kind = start = stop = spelled = 0
        state = _SEED
        at = begin
        while at <= end:
            code = np.int64(codes[np.uint64(at)])
            here = at
            at += 1
            if code == AMPERSAND:
                code, at = read_entity(codes, at, entities)
                missing[code // PAGE] |= table[code] == UNKNOWN
            entry = np.int64(table[np.uint64(code)])
            found = entry & KIND_MASK

            if kind and not (found == MARK or (found == LETTER and kind == LETTER)):
                if found >= HYPHEN:
                    if (found == HYPHEN or code == _SOFT_HYPHEN) and kind == LETTER:
                        line = next_line_start(codes, at)
                        joins = line >= 0 and table[codes[line]] & KIND_MASK == LETTER
                        if joins and min(codes[line], codes[stop - 1]) > 57:  # Not digits.
                            at = line
                            continue
                    if found == INVISIBLE:
                        continue
                elif (code == COLON or code == DOT) and kind == LETTER and codes[at] > 32:
                    link = link_start(codes, start, here) if at == here + 1 else -1
                    if link >= 0:
                        at = link_end(codes, at, table)
                        stands_alone = True
                        used = spelled if link == start else used - (here - link)
                        stop = link
                        state = _hash_letters(letters, spelled, used)
                if stem and used - spelled > stem:
                    state = _hash_letters(letters, spelled, spelled + stem)
                if stop > start:
                    hashes[np.uint64(words)] = _finish(state, kind)
                    starts[np.uint64(words)] = start - begin
                    lengths[np.uint64(words)] = min(stop - start, LONGEST_WORD)
                    words += 1
                    letters[np.uint64(used)] = 32
                    used += kind == LETTER
                kind = 0

            if found < MARK or (found == MARK and not kind):
                stands_alone |= found == SYMBOL
                continue
            if not kind:
                kind, start, spelled, state = found, here, used, _SEED
            code = entry >> FIRST_SHIFT & 0x1FFFFF
            entry >>= SECOND_SHIFT
            while code:
                state = _absorb(state, code)
                letters[np.uint64(used)] = code
                used += 1
                code = entry & 0xFFFF
                entry >>= THIRD_SHIFT - SECOND_SHIFT
            while kind == LETTER:  # Most letters take this short way.
                entry = np.int64(table[codes[np.uint64(at)]])
                if entry & (KIND_MASK | -1 << SECOND_SHIFT) != LETTER:
                    break
                state = _absorb(state, entry >> FIRST_SHIFT)
                letters[np.uint64(used)] = entry >> FIRST_SHIFT
                used += 1
                at += 1
            stop = at

        if words == first_word and stands_alone:  # Only links or emoji: take them as they are.
            start, spelled = begin, used
            for at in range(begin, end + 1):
                if table[codes[at]] & KIND_MASK != SPACE:
                    letters[used] = codes[at]
                    used += 1
                    continue
                if at > start:
                    hashes[words] = _finish(_hash_letters(letters, spelled, used), LETTER)
                    starts[words] = start - begin
                    lengths[words] = min(at - start, LONGEST_WORD)
                    words += 1
                    letters[used] = 32
                    used += 1
                start, spelled = at + 1, used

        if used > first_letter and letters[used - 1] == 32:
            used -= 1
        letters[used] = 0
        used += 1
        state = np.uint64(0)
        for word in range(first_word, words):
            state = _absorb(state, hashes[np.uint64(word)])
        digests[text] = mix(state)
        counts[text] = words - first_word
    return words, used


@inline
def _hash_letters(letters: Array, start: int, stop: int) -> np.uint64:
    state = _SEED
    for at in range(start, stop):
        state = _absorb(state, letters[at])
    return state


def scan(texts: pl.Series, stem: int = 0) -> Scan:
    """Scan a block of texts, none of them null. Copy what you keep: the arrays are oversized."""
    data = (texts.str.join("\0") + "\0").cast(pl.Binary).item()
    bounds = offsets_of(texts.str.len_chars().to_numpy() + 1)
    size = int(bounds[-1])
    codes = np.empty(size, np.uint32)
    out = Scan(
        np.empty(len(texts), np.int64),
        np.empty(len(texts), np.uint64),
        np.empty(size, np.uint64),
        np.empty(size, np.uint32),
        np.empty(size, np.uint16),
        np.empty(4 * size, np.uint32),  # A character folds to three at most, and a space.
    )
    missing = np.zeros(CODE_POINTS // PAGE, np.bool_)
    table = character_table(np.flatnonzero(missing))
    missing[0] = not table[:PAGE].all()
    _decode(np.frombuffer(data, np.uint8), codes, table, missing)
    while True:  # An entity may stand for a character from yet another page.
        character_table(np.flatnonzero(missing))
        missing[:] = False
        words, letters = _scan(codes, bounds, table, entity_table(), stem, missing, out)
        if not missing.any():
            kept = (column[:words] for column in (out.hashes, out.starts, out.lengths))
            return Scan(out.counts, out.digests, *kept, out.letters[:letters])  # type: ignore[call-arg]
