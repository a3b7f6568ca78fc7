"""The one pass that cuts a block of texts into folded, hashed words."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from retold.runtime.arrays import Array, Bytes, Hashes, Ints, offsets_of
from retold.runtime.bits import mix
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline
from retold.text.folding import (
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
    Alphabet,
    fill_missing,
    start_alphabet,
)
from retold.text.markup import (
    AMPERSAND,
    COLON,
    DOT,
    is_digit,
    link_end,
    link_start,
    next_line_start,
    read_entity,
)
from retold.text.wrapping import OPEN, attribution_start, read_tag, repost_end

WORD = LETTER - MARK
LONGEST_WORD = 0xFFFF
_SOFT_HYPHEN = 0xAD
_LETTER_R, _LETTER_S = b"rs"
_STRIDE = 32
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
    return signed(word_hash & 3) + 1


@inline
def _absorb(state: np.uint64, code: Any) -> np.uint64:
    return (((state << np.uint64(23)) | (state >> np.uint64(41))) ^ np.uint64(code)) * _MULTIPLIER


@inline
def _finish(state: np.uint64, kind: int) -> np.uint64:
    return mix(state) << np.uint64(2) | np.uint64(kind - THAI)


@inline
def is_possessive(word_hash: Any) -> bool:
    """Whether this is the word "s", which an apostrophe has cut from the word before."""
    return bool(word_hash == np.uint32(_finish(_absorb(_SEED, _LETTER_S), LETTER)))


@inline
def _hash_letters(letters: Array, start: int, stop: int) -> np.uint64:
    state = _SEED
    for at in range(start, stop):
        state = _absorb(state, letters[at])
    return state


@bare_kernel
def _decode(data: Bytes, bounds: Ints, codes: Array, alphabet: Alphabet) -> None:
    """Turn valid UTF-8 into code points, and the texts' bounds from bytes into code points."""
    at = used = 0
    for text in range(1, bounds.size):
        end = bounds[text]
        while at < end:
            if at + _STRIDE <= end:
                bits = np.uint8(0)
                for step in range(_STRIDE):
                    codes[np.uint64(used + step)] = data[np.uint64(at + step)]
                    bits |= data[np.uint64(at + step)]
                if bits < 0x80:
                    at, used = at + _STRIDE, used + _STRIDE
                    continue
            stop = min(at + _STRIDE, end)
            while at < stop:
                code = signed(data[np.uint64(at)])
                at += 1
                if code >= 0x80:
                    more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
                    code &= 0x3F >> more
                    for _ in range(more):
                        code = code << 6 | data[np.uint64(at)] & 0x3F
                        at += 1
                    _need(alphabet, code)
                codes[np.uint64(used)] = code
                used += 1
        bounds[text] = used


@inline
def _need(alphabet: Alphabet, code: Any) -> None:
    if alphabet.entries[np.uint64(code)] == UNKNOWN:
        alphabet.missing[code // PAGE] = True


@inline
def _character(codes: Array, at: int, alphabet: Alphabet) -> tuple[int, int]:
    """Give the table's entry for the character or entity here, and where it ends."""
    code, after = signed(codes[np.uint64(at)]), at + 1
    if code == AMPERSAND:
        code, after = read_entity(codes, after, alphabet.entities)
        _need(alphabet, code)
    return signed(alphabet.entries[np.uint64(code)]), after


@bare_kernel
def _carry_on(codes: Array, stop: int, kind: int, alphabet: Alphabet) -> int:
    """Give where the word that has reached `stop` goes on, or -1 if it ends."""
    at = stop
    while True:
        entry, after = _character(codes, at, alphabet)
        found = entry & KIND_MASK
        if found == MARK or (found == LETTER and kind == LETTER):
            return at
        if kind == LETTER and (found == HYPHEN or entry >> FIRST_SHIFT == _SOFT_HYPHEN):
            line = next_line_start(codes, after)
            resumes = line >= 0 and _character(codes, line, alphabet)[0] & KIND_MASK == LETTER
            if resumes and not is_digit(codes[line]) and not is_digit(codes[stop - 1]):
                return line
        if found != INVISIBLE:
            return -1
        at = after


@inline
def _read_word(
    codes: Array, at: int, kind: int, alphabet: Alphabet, letters: Array, used: int
) -> tuple[int, int, np.uint64]:
    """Spell out and hash the word that starts here. Give its end in `codes` and in `letters`."""
    state = _SEED
    while True:
        entry, at = _character(codes, at, alphabet)
        code, rest = entry >> FIRST_SHIFT & 0x1FFFFF, entry >> SECOND_SHIFT
        while code:
            state = _absorb(state, code)
            letters[np.uint64(used)] = code
            used += 1
            code, rest = rest & 0xFFFF, rest >> THIRD_SHIFT - SECOND_SHIFT
        while kind == LETTER:  # Most letters take this short way.
            entry = signed(alphabet.entries[codes[np.uint64(at)]])
            if entry & (KIND_MASK | -1 << SECOND_SHIFT) != LETTER:
                break
            state = _absorb(state, entry >> FIRST_SHIFT)
            letters[np.uint64(used)] = entry >> FIRST_SHIFT
            used += 1
            at += 1
        onward = -1 if codes[np.uint64(at)] == 32 else _carry_on(codes, at, kind, alphabet)
        if onward < 0:
            return at, used, state
        at = onward


@inline
def _put(out: Scan, word: int, state: np.uint64, kind: int, start: int, length: int) -> None:
    slot = np.uint64(word)
    out.hashes[slot] = _finish(state, kind)
    out.starts[slot] = start
    out.lengths[slot] = min(length, LONGEST_WORD)


@bare_kernel
def _take_as_typed(
    codes: Array, begin: int, end: int, alphabet: Alphabet, out: Scan, words: int, used: int
) -> tuple[int, int]:
    """Make a word of each run between spaces, unfolded."""
    start, spelled = begin, used
    for at in range(begin, end + 1):
        if alphabet.entries[codes[at]] & KIND_MASK != SPACE:
            out.letters[used] = codes[at]
            used += 1
            continue
        if at > start:
            state = _hash_letters(out.letters, spelled, used)
            _put(out, words, state, LETTER, start - begin, at - start)
            out.letters[used] = 32
            words, used = words + 1, used + 1
        start, spelled = at + 1, used
    return words, used


@inline
def _words_before(point: int, out: Scan, first_word: int, words: int) -> int:
    while point >= 0 and words > first_word and out.starts[words - 1] >= point:
        words -= 1
    return words


@bare_kernel
def _scan(
    codes: Array, bounds: Ints, alphabet: Alphabet, stem: int, unwrap: bool, out: Scan
) -> tuple[int, int]:
    letters = out.letters
    words = used = signed(0)
    for text in range(bounds.size - 1):
        at = begin = bounds[text]
        end, first_word, first_letter = bounds[text + 1] - 1, words, used
        has_link_or_symbol = False
        while at < end:
            entry, after = _character(codes, at, alphabet)
            kind = entry & KIND_MASK
            if kind < THAI:
                has_link_or_symbol |= kind == SYMBOL
                if unwrap and entry >> FIRST_SHIFT == OPEN:
                    after = max(after, read_tag(codes, at, alphabet.entities)[0])
                elif unwrap and codes[at] == COLON and next_line_start(codes, after) >= 0:
                    line = attribution_start(codes, begin, at) - begin
                    words = _words_before(line, out, first_word, words)
                at = after
                continue
            start, spelled = at, used
            stop, used, state = _read_word(codes, start, kind, alphabet, letters, used)
            following = codes[np.uint64(stop)]
            at = stop + (following == 32)
            if stop - start == 2 and unwrap and codes[np.uint64(start)] | 32 == _LETTER_R:
                at = max(at, repost_end(codes, start))
                if at > stop + 1:
                    used = spelled
                    continue
            if following in (COLON, DOT) and kind == LETTER:
                link = link_start(codes, start, stop)
                if link >= 0:
                    at, has_link_or_symbol = link_end(codes, stop, alphabet.entries), True
                    if link == start:
                        used = spelled
                        continue
                    used, stop = used - (stop - link), link
                    state = _hash_letters(letters, spelled, used)
            if stem and used - spelled > stem:
                state = _hash_letters(letters, spelled, spelled + stem)
            _put(out, words, state, kind, start - begin, stop - start)
            letters[np.uint64(used)] = 32
            words, used = words + 1, used + (kind == LETTER)

        if words == first_word and has_link_or_symbol:
            words, used = _take_as_typed(codes, begin, end, alphabet, out, words, first_letter)
        used -= words > first_word and letters[used - 1] == 32
        letters[used] = 0
        used += 1
        state = np.uint64(0)
        for word in range(first_word, words):
            state = _absorb(state, out.hashes[np.uint64(word)])
        out.digests[text], out.counts[text] = mix(state), words - first_word
    return words, used


def scan(texts: pl.Series, sizes: Array, stem: int = 0, unwrap: bool = False) -> Scan:
    """Scan a block of texts, none null, of these sizes in bytes. The arrays are views of larger.

    `unwrap` skips what `text.wrapping` recognises, and then `letters` is of no use.
    """
    data = np.frombuffer(texts.str.join("\0").cast(pl.Binary).item() + b"\0", np.uint8)
    bounds, codes = offsets_of(sizes + 1), np.empty(data.size, np.uint32)
    out = Scan(
        np.empty(len(texts), np.int64),
        np.empty(len(texts), np.uint64),
        np.empty(data.size, np.uint64),
        np.empty(data.size, np.uint32),
        np.empty(data.size, np.uint16),
        np.empty(2 * data.size + 1, np.uint32),  # Two bytes fold to three letters and a space.
    )
    alphabet = start_alphabet()
    _decode(data, bounds, codes, alphabet)
    while True:  # An entity may stand for a character from yet another page.
        fill_missing(alphabet)
        words, letters = _scan(codes, bounds, alphabet, stem, unwrap, out)
        if not alphabet.missing.any():
            return out._replace(
                hashes=out.hashes[:words],
                starts=out.starts[:words],
                lengths=out.lengths[:words],
                letters=out.letters[:letters],
            )
