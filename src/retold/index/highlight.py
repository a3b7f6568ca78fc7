"""Find where a query matches in a text, and cut a snippet around the best place."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fnmatch import filter as filter_by_wildcard
from typing import NamedTuple

from retold.index.words import Span, fold_with_shifts, unfold

SNIPPET = 280
_LEAD = 60
_RICH = SNIPPET - 2 * _LEAD
_SPACE = re.compile(r"\s")


class Pattern(NamedTuple):
    """Folded words that must follow each other, give or take `slop` places."""

    words: list[str]
    slop: int = 0
    edits: int = 0
    boost: float = 1.0


def is_wild(word: str) -> bool:
    return "*" in word or "?" in word


def wildcard_regex(word: str) -> str:
    """Folded words hold nothing else that is special."""
    return re.sub(r"\*+", ".*", word.replace("?", "."))


def spellings(word: str, edits: int, vocabulary: Iterable[str]) -> list[str]:
    """Give the words that a wildcard or fuzzy word stands for."""
    if edits:
        from rapidfuzz.distance import OSA

        return [other for other in vocabulary if OSA.distance(word, other) <= edits]
    return filter_by_wildcard(vocabulary, word) if is_wild(word) else [word]


def _occurrences(padded: str, needles: Iterable[str]) -> list[Span]:
    """`padded` is a folded text between two spaces, as each needle is."""
    spans = []
    for needle in needles:
        at = padded.find(needle)
        while at >= 0:
            spans.append((at, at + len(needle) - 2))
            at = padded.find(needle, at + 1)
    return spans


def _in_phrase(padded: str, words: list[list[Span]], slop: int) -> list[Span]:
    """Keep the occurrences of a phrase's words that have all its other words near them."""
    numbers, count, last = {}, 0, 0
    for start in sorted({start for spans in words for start, _ in spans}):
        count += len(padded[last:start].split())
        numbers[start], last = count, start
    # Where the phrase would begin, judged by each occurrence.
    beginnings = [
        sorted(numbers[start] - place for start, _ in spans) for place, spans in enumerate(words)
    ]

    def fits(beginning: int) -> bool:
        for others in beginnings:
            at = bisect_left(others, beginning - slop)
            if at == len(others) or others[at] > beginning + slop:
                return False
        return True

    fitting = set(filter(fits, set().union(*beginnings)))
    return [
        span
        for place, spans in enumerate(words)
        for span in spans
        if numbers[span[0]] - place in fitting
    ]


def find_matches(patterns: Sequence[Pattern], texts: Sequence[str]) -> list[list[Span]]:
    """Give the words of each text that the patterns match, as ascending code-point spans."""
    if not patterns:
        return [[] for _ in texts]
    folded = list(map(fold_with_shifts, texts))
    vocabulary: set[str] = set()
    if any(pattern.edits or any(map(is_wild, pattern.words)) for pattern in patterns):
        vocabulary.update(*(text.split() for text, _ in folded))
    singles: list[str] = []
    phrases = []
    for words, slop, edits, _ in patterns:
        needles = [[f" {each} " for each in spellings(word, edits, vocabulary)] for word in words]
        if len(words) == 1:
            singles += needles[0]
        else:
            phrases.append((needles, slop))
    matches = []
    for text, shifts in folded:
        padded = f" {text} "
        spans = _occurrences(padded, singles)
        for needles, slop in phrases:
            if all(found := [_occurrences(padded, each) for each in needles]):
                spans += _in_phrase(padded, found, slop)
        matches.append(unfold(sorted(set(spans)) if len(spans) > 1 else spans, shifts))
    return matches


def _richest(text: str, spans: list[Span]) -> int:
    """Of the places where a word first matches, give the one with most matched text after it."""
    if spans[-1][0] < spans[0][0] + _RICH:
        return spans[0][0]
    words = [text[start:end].lower() for start, end in spans]
    if len(distinct := dict.fromkeys(words)) == 1:
        return spans[0][0]

    def letters(first: int) -> int:
        stop = bisect_left(spans, (spans[first][0] + _RICH,))
        return len("".join(set(words[first:stop])))

    return spans[max(map(words.index, distinct), key=letters)][0]


def cut_snippet(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Give a short stretch of the text, cut at spaces if it has any, and the spans within it."""
    if len(text) <= SNIPPET:
        return text, spans
    anchor = _richest(text, spans) if spans else 0
    start, before, after = 0, "", ""
    if anchor > _LEAD:
        start, before = min(anchor - _LEAD, len(text) - SNIPPET), "…"
        if space := _SPACE.search(text, start, start + _LEAD):
            start = space.end()
    if (stop := start + SNIPPET) < len(text):
        after, last = "…", text.rfind(" ", stop - _LEAD, stop)
        stop = last if last > 0 else stop
    shift = len(before) - start
    inside = [(a + shift, (b if b < stop else stop) + shift) for a, b in spans if start <= a < stop]
    return f"{before}{text[start:stop]}{after}", inside
