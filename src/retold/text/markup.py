"""Recognise HTML entities, links and line-end hyphens in code points.

Every text ends in a zero, which stops each of these from reading past it.
"""

import numpy as np

from retold.runtime.arrays import Array, Hashes
from retold.runtime.jit import bare_kernel, inline
from retold.text.folding import CODE_POINTS, ENTITY_MODULUS, KIND_MASK, LETTER

AMPERSAND, COLON, DOT, SLASH, SEMICOLON, HASH = b"&:./;#"
PACKED_LETTERS = 7
_LONGEST_NAME = 32
_LONGEST_HOST = 64
_HTTP, _HTTPS, _WWW = (int.from_bytes(name) for name in (b"http", b"https", b"www"))


@inline
def is_letter(code: int) -> bool:
    return 97 <= (code | 32) <= 122


@inline
def is_digit(code: int) -> bool:
    return 48 <= code <= 57


@bare_kernel
def read_entity(codes: Array, at: int, entities: Array) -> tuple[int, int]:
    """Read what follows an ampersand: give the character that it stands for, and its end."""
    code = AMPERSAND
    while code == AMPERSAND:  # Text that was escaped twice has "&amp;quot;".
        value, end = 0, at
        if codes[at] == HASH:
            base = 16 if codes[at + 1] | 32 == 120 else 10
            end += 2 if base == 16 else 1
            while value < CODE_POINTS and end - at < _LONGEST_NAME:
                if is_digit(codes[end]):
                    value = value * base + codes[end] - 48
                elif base == 16 and 97 <= codes[end] | 32 <= 102:
                    value = value * base + (codes[end] | 32) - 87
                else:
                    break
                end += 1
        else:
            key = 0
            while end - at < _LONGEST_NAME and (is_letter(codes[end]) or is_digit(codes[end])):
                key = (key * 256 + codes[end]) % ENTITY_MODULUS
                end += 1
            low, high = 0, entities.shape[1] - 1
            while low < high:
                middle = (low + high) // 2
                if entities[0, middle] < key:
                    low = middle + 1
                else:
                    high = middle
            if entities[0, low] == key:
                value = entities[1, low]
        if codes[end] != SEMICOLON or not 0 < value < CODE_POINTS or 0xD800 <= value <= 0xDFFF:
            break
        code, at = value, end + 1
    return code, at


def packed(words: str) -> Array:
    """Give the first letters of each ASCII word as one number, for kernels to look among."""
    return np.array([int.from_bytes(word.encode()[:PACKED_LETTERS]) for word in words.split()])


@inline
def among(numbers: Array, number: int) -> bool:
    found = False
    for known in numbers:
        found |= known == number
    return found


@inline
def spells(codes: Array, start: int, stop: int) -> int:
    """Give a few ASCII letters as one number, in lower case."""
    value = 0
    for at in range(start, stop):
        value = value * 256 + min(codes[at] | 32, 255)
    return value


@bare_kernel
def link_start(codes: Array, start: int, stop: int) -> int:
    """Give where a link starts in the word codes[start:stop], or -1 if none does."""
    if codes[stop + 1] <= 32:
        return -1
    if codes[stop] == COLON:
        if codes[stop + 1] != SLASH or codes[stop + 2] != SLASH:
            return -1
        # Posts often have a link right against the word before it.
        if stop - start > 5 and spells(codes, stop - 5, stop) == _HTTPS:
            return stop - 5
        if stop - start > 4 and spells(codes, stop - 4, stop) == _HTTP:
            return stop - 4
        return start
    if stop - start == 3 and spells(codes, start, stop) == _WWW:
        return start if is_letter(codes[stop + 1]) or is_digit(codes[stop + 1]) else -1
    # Without a scheme, as in "bit.ly/x7", it takes a short last label and a path.
    at = dot = stop
    while at - stop < _LONGEST_HOST:
        at += 1
        if codes[at] == DOT and at > dot + 1:
            dot = at
        elif not is_letter(codes[at]):
            break
    has_path = codes[at] == SLASH and (is_letter(codes[at + 1]) or is_digit(codes[at + 1]))
    return start if has_path and 2 <= at - dot - 1 <= 3 and codes[at - 1] >= 97 else -1


@bare_kernel
def link_end(codes: Array, at: int, table: Hashes) -> int:
    """Skip the rest of a link. Chinese or Thai may follow it with no space between."""
    while True:
        code = codes[at]
        if code < 128:
            if code <= 32 or code == 34 or code == 60 or code == 62:  # A space or one of "<>
                return at
        elif table[code] & KIND_MASK != LETTER:
            return at
        at += 1


@bare_kernel
def next_line_start(codes: Array, at: int) -> int:
    """Give where the next line's text starts, past any quoting marks, or -1 if this one goes on."""
    while codes[at] == 32 or codes[at] == 9:
        at += 1
    if codes[at] != 10 and codes[at] != 13:
        return -1
    at += 2 if codes[at] == 13 and codes[at + 1] == 10 else 1
    while codes[at] == 32 or codes[at] == 9 or codes[at] == 62 or codes[at] == 124:
        at += 1
    return at
