"""Fold texts into the words that the index holds, and find the way back to the original."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence

from retold.text.folding import INVISIBLE, LETTER, MARK, SYMBOL, _kind

type Span = tuple[int, int]

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_ENTITY = re.compile(r"&#?\w{1,32};")
# Those of Latin, Greek, Cyrillic, Hebrew and Arabic. Other scripts' marks are often their vowels.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]")
_NOTHING = "\N{WORD JOINER}"


def _fold_part(part: str) -> str:
    kind = _kind(part, part)
    if kind in (LETTER, MARK):
        return _ACCENTS.sub("", part)
    if kind == INVISIBLE:
        return ""
    # An emoji is a word, and so is each character of a script that is written without spaces.
    return f" {part} " if kind == SYMBOL or kind > MARK else " "


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] in "LMN":
            character = unicodedata.normalize("NFKD", character).casefold()
            character = unicodedata.normalize("NFKD", character)
        folded = self[code] = "".join(map(_fold_part, character))
        return folded


_FOLDS = _Folds()
_ASCII_FOLDS = bytes(ord(_FOLDS[code]) if code < 128 else code for code in range(256))


def _decode_entity(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).ljust(len(entity[0]), _NOTHING)


def _decoded(text: str) -> str:
    """Decode HTML entities without moving anything."""
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _fold_run(run: re.Match[str]) -> str:
    return run[0].translate(_FOLDS)


def fold(text: str) -> str:
    """Give the words of a text, without case or accents, with one or more spaces between them."""
    text = _decoded(text)
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, text)
    return text.encode().translate(_ASCII_FOLDS).decode()


def unfold(text: str, spans: Sequence[Span]) -> list[Span]:
    """Turn ascending spans of `fold(text)` into spans of the text."""
    if not spans or (text := _decoded(text)).isascii():
        return list(spans)
    # From folded[i] on, a place lies shifts[i] further on in the text, up to the next entry.
    folded, shifts = [0], [0]
    for run in _BEYOND_ASCII.finditer(text):
        if run.start() - shifts[-1] > spans[-1][1]:
            break
        for at, character in enumerate(run[0], run.start()):
            if (length := len(_FOLDS[ord(character)])) != 1:
                start = at - shifts[-1]
                folded += range(start, start + length + 1)
                shifts += [*range(at - start, at - start - length, -1), at + 1 - start - length]

    def place(at: int) -> int:
        return at + shifts[bisect_right(folded, at) - 1]

    return [(place(start), max(place(end), place(end - 1) + 1)) for start, end in spans]
