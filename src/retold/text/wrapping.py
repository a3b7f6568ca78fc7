"""Recognise what wraps a text and is no part of it: HTML tags, "RT @name:" and "... wrote:" lines.

Every text ends in a zero, which stops each of these from reading past it.
"""

import numpy as np

from retold.runtime.arrays import Array
from retold.runtime.jit import bare_kernel, inline
from retold.text.markup import (
    AMPERSAND,
    COLON,
    PACKED_LETTERS,
    SLASH,
    among,
    is_digit,
    is_letter,
    packed,
    read_entity,
    spells,
)

OPEN, _CLOSE, _EQUALS, _AT, _BANG, _QUERY, _DASH, _UNDERSCORE, _NEWLINE = b"<>=@!?-_\n"
_LONGEST_LINE = 200
_LONGEST_HANDLE = 64


_INLINE = packed("a abbr b big cite code em font i img mark q s small span strong sub sup u wbr")
_BLOCKS = packed(
    """article aside blockquote body br button center dd div dl dt figcaption figure footer form h1
    h2 h3 h4 h5 h6 head header hr html label li main nav noscript o:p ol option p pre section table
    tbody td tfoot th thead title tr ul"""
)
_HIDDEN = packed("script style")
_VERBS = packed("wrote writes says said")
_OPENERS = packed("in on")
_RT = int.from_bytes(b"rt")


@inline
def _decoded(codes: Array, at: int, entities: Array) -> tuple[int, int]:
    if codes[at] == AMPERSAND:
        return read_entity(codes, at + 1, entities)
    return np.int64(codes[at]), at + 1  # type: ignore[return-value]


@inline
def _name(codes: Array, start: int) -> tuple[int, int]:
    """Give the name that starts here as a number, and its end."""
    stop = start
    while is_letter(codes[stop]) or is_digit(codes[stop]) or codes[stop] in (COLON, _DASH):
        stop += 1
    return spells(codes, start, min(stop, start + PACKED_LETTERS)), stop


@inline
def _comment_end(codes: Array, at: int, entities: Array) -> int:
    while codes[at]:
        code, after = _decoded(codes, at, entities)
        if code == _CLOSE and codes[at - 1] == codes[at - 2] == _DASH:
            return after
        if code == OPEN and codes[after] == _BANG and codes[after + 1] == _DASH:
            break  # Looking further, for each of many open comments, would take quadratic time.
        at = after
    return -1


@inline
def _hidden_end(codes: Array, start: int, name: int, entities: Array) -> int:
    """Give where the tag that closes a script or a style sheet starts, or `start` if none does."""
    at = start
    while codes[at]:
        code, after = _decoded(codes, at, entities)
        if code == OPEN:
            closes = codes[after] == SLASH
            if _name(codes, after + closes)[0] == name:
                return at if closes else start
        at = after
    return start


@bare_kernel
def read_tag(codes: Array, at: int, entities: Array) -> tuple[int, bool]:
    """Give the end of the tag that starts here, or -1, and whether it parts blocks of text.

    The tag may be escaped, as in feeds. An address or a ticker in angle brackets is no tag.
    """
    code, at = _decoded(codes, at, entities)
    if code != OPEN:
        return -1, False
    if codes[at] == _BANG and codes[at + 1] == _DASH and codes[at + 2] == _DASH:
        return _comment_end(codes, at + 1, entities), False
    marked = codes[at] in (SLASH, _BANG, _QUERY)
    if not is_letter(codes[at + marked]):
        return -1, False
    name, at = _name(codes, at + marked)
    in_line, hidden = among(_INLINE, name), among(_HIDDEN, name)
    known = in_line or hidden or among(_BLOCKS, name)
    code, after = _decoded(codes, at, entities)
    if code not in (_CLOSE, SLASH) and code > 32:
        return -1, False
    bare, assigns, quotes = True, False, False
    while code != _CLOSE:
        if code in (OPEN, 0):
            return -1, False
        bare &= code <= 32 or code == SLASH
        assigns |= code == _EQUALS
        follows = code == _EQUALS
        code, after = _decoded(codes, after, entities)
        quotes |= follows and code in (34, 39)
    if not (marked or quotes or (known and (bare or assigns))):
        return -1, False
    if hidden and not marked:
        after = _hidden_end(codes, after, name, entities)
    return after, not in_line


@bare_kernel
def repost_end(codes: Array, start: int) -> int:
    """Give the end of the "RT @name", "RT @name:" or "RT name:" that starts here, or -1."""
    if spells(codes, start, start + 2) != _RT or codes[start + 2] != 32:
        return -1
    marked = codes[start + 3] == _AT
    at = first = start + 3 + marked
    while is_letter(codes[at]) or is_digit(codes[at]) or codes[at] == _UNDERSCORE:
        at += 1
    named = marked or (codes[at] == COLON and codes[at + 1] != SLASH)
    return at if named and first < at <= first + _LONGEST_HANDLE else -1


@inline
def _read_line(codes: Array, begin: int, stop: int) -> tuple[int, bool, bool, bool]:
    """Give the start of the line that ends at `stop`, or -1 if it is long.

    Also say whether it has an address, whether that is in brackets, and whether it opens as an
    attribution does.
    """
    at = first_letter = stop
    address = bracketed = False
    while at > begin and codes[at - 1] != _NEWLINE:
        at -= 1
        if stop - at > _LONGEST_LINE:
            return -1, False, False, False
        address |= codes[at] == _AT and at > begin and codes[at - 1] > 32
        bracketed |= address and codes[at] == OPEN
        if is_letter(codes[at]):
            first_letter = at
    return at, address, bracketed, among(_OPENERS, _name(codes, first_letter)[0])


@bare_kernel
def attribution_start(codes: Array, begin: int, colon: int) -> int:
    """Give the start of the "On Monday, Ann <ann@example.org> wrote:" that ends here, or -1."""
    verb = colon
    while verb > begin and is_letter(codes[verb - 1]) and colon - verb < PACKED_LETTERS:
        verb -= 1
    cued = among(_VERBS, spells(codes, verb, colon))
    line, address, bracketed, opens = _read_line(codes, begin, colon)
    if cued and not opens and line > begin:  # It may be wrapped.
        above, addressed, _, opened = _read_line(codes, begin, line - 1)
        if addressed and opened:
            return above
    dated = False
    for at in range(line if line >= 0 else colon, colon):
        dated |= codes[at] == COLON and is_digit(codes[at + 1])
    return line if bracketed or (cued and (address or (opens and dated))) else -1
