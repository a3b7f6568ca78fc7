"""Fold texts into the words that the index holds, and find the way back to the original."""

import html
import re
import sys
import unicodedata
from bisect import bisect_right
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.text.folding import INVISIBLE, LETTER, MARK, SYMBOL, character_kind

type Span = tuple[int, int]

_REPLACED = re.compile(rb"\?\?{0,63}")
_ENTITY = re.compile(r"&#?\w{1,32};")
# Those of Latin, Greek, Cyrillic, Hebrew and Arabic. Other scripts' marks are often their vowels.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]")
_NOTHING = "\N{WORD JOINER}"


def _fold_part(part: str) -> str:
    kind = character_kind(part, part)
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
        if len(folded := "".join(map(_fold_part, character))) != 1:
            _UNEVEN.add(chr(code))
        self[code] = folded
        return folded


_UNEVEN: set[str] = set()
_FOLDS = _Folds()
_ASCII_FOLDS = bytes(ord(_FOLDS[code]) if code < 128 else code for code in range(256))


def _decode_entity(entity: re.Match[str]) -> str:
    """Pad the character, so that nothing after it moves."""
    return html.unescape(entity[0]).ljust(len(entity[0]), _NOTHING)


class Shift(NamedTuple):
    """A run of characters whose folded form, from `start` to `end`, is not one for one."""

    start: int
    end: int
    origin: int
    run: str


def fold_with_shifts(text: str) -> tuple[str, list[Shift]]:
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    # Bytes translate many times faster than strings, so only the rest is folded by lookup.
    marked = text.encode("ascii", "replace")
    plain = marked.translate(_ASCII_FOLDS).decode()
    if text.isascii():
        return plain, []
    parts: list[str] = []
    shifts, done, growth = [], 0, 0
    for found in _REPLACED.finditer(marked):
        start, end = found.span()
        folded = (run := text[start:end]).translate(_FOLDS)
        parts += plain[done:start], folded
        done = end
        if not _UNEVEN.isdisjoint(run):
            shifts.append(Shift(start + growth, start + growth + len(folded), start, run))
            growth += len(folded) - len(run)
    return "".join(parts) + plain[done:], shifts


def fold(text: str) -> str:
    """Give the words of a text, without case or accents, with one or more spaces between them."""
    return fold_with_shifts(text)[0]


def fold_column(texts: pl.Series) -> pl.Series:
    """The same for texts without nulls, and many times faster outside ASCII."""
    escaped = texts.str.contains("&[^ ]+;").arg_true()
    decoded = [_ENTITY.sub(_decode_entity, text) for text in texts.gather(escaped)]
    texts = texts.clone().scatter(escaped, pl.Series(decoded, dtype=pl.String))
    held = np.zeros(sys.maxunicode + 1, bool)
    held[np.frombuffer(texts.str.join().item().encode("utf-32-le"), np.uint32)] = True
    codes = np.flatnonzero(held).tolist()
    changes = {chr(code): _FOLDS[code] for code in codes if _FOLDS[code] != chr(code)}
    return texts.str.replace_many(changes) if changes else texts


def _original_place(at: int, shifts: list[Shift]) -> int:
    if at < shifts[0].start:
        return at
    start, end, origin, run = shifts[bisect_right(shifts, at, key=itemgetter(0)) - 1]
    if at >= end:
        return origin + len(run) + at - end
    ends = list(accumulate(len(_FOLDS[ord(character)]) for character in run))
    return origin + bisect_right(ends, at - start)


def unfold(spans: list[Span], shifts: list[Shift]) -> list[Span]:
    """Turn ascending spans of a folded text into spans of the original, with whole characters."""
    if not spans or not shifts or spans[-1][1] < shifts[0].start:
        return spans
    return [
        (
            _original_place(start, shifts),
            max(_original_place(end, shifts), _original_place(end - 1, shifts) + 1),
        )
        for start, end in spans
    ]
