"""Cut text into pieces for a page to mark. Nothing here makes markup."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import polars as pl

from retold.web.catalog import Record

type Span = tuple[int, int]

# Comparing takes time that grows with the square of the length.
_MOST_COMPARED_WORDS = 3000
# One letter that agrees between two changes, such as the s of "it's", does so by chance.
_CHANCE_GAP = 3


class Change(NamedTuple):
    """The words of an old text that gave way to those of a new one. Either span may be empty."""

    old: Span
    new: Span


def shorten(text: str | None, length: int) -> str:
    """One line, cut between words."""
    line = " ".join((text or "")[: 20 * length].split())
    if len(line) <= length:
        return line
    cut = line.rfind(" ", length // 2, length)
    return line[: cut if cut > 0 else length - 1] + "…"


def cut_pieces(text: str, spans: Iterable[Record]) -> list[Record]:
    """Cover the text with pieces that each have their `span`, or None. The outer span wins."""
    pieces: list[Record] = []
    done = 0
    for span in sorted(spans, key=lambda span: (span["start"], -span["end"])):
        start = max(span["start"], done)
        if span["end"] > start:
            pieces.append({"text": text[done:start], "span": None})
            pieces.append({"text": text[start : span["end"]], "span": span})
            done = span["end"]
    pieces.append({"text": text[done:], "span": None})
    return [piece for piece in pieces if piece["text"]]


def as_records(spans: Iterable[Span]) -> list[Record]:
    return [{"start": start, "end": end} for start, end in spans if end > start]


def find_changes(pairs: Sequence[tuple[str, str]]) -> list[list[Change]]:
    """Compare old and new texts as `trace` reads them: case, punctuation and links don't count."""
    from retold.text.words import split_words

    words = split_words(pl.Series([text for pair in pairs for text in pair], dtype=pl.String))

    def hashes(text: int) -> list[int]:
        return list(words.hashes[words.offsets[text] : words.offsets[text + 1]].tolist())

    def span(text: int, first: int, stop: int) -> Span:
        base = words.offsets[text]
        end = int(words.starts[base + stop - 1] + words.lengths[base + stop - 1]) if stop else 0
        return int(words.starts[base + first]) if first < stop else end, end

    def compare(old: int, new: int) -> list[Change]:
        before, after = hashes(old), hashes(new)
        both = (before[:_MOST_COMPARED_WORDS], after[:_MOST_COMPARED_WORDS])
        steps = SequenceMatcher(None, *both).get_opcodes()
        if max(len(before), len(after)) > _MOST_COMPARED_WORDS:
            steps = steps[:-1]  # The last difference may come from the cut.
        changes: list[Change] = []
        for kind, old_first, old_stop, new_first, new_stop in steps:
            if kind == "equal":
                continue
            change = Change(span(old, old_first, old_stop), span(new, new_first, new_stop))
            if changes and change.new[0] - changes[-1].new[1] <= _CHANCE_GAP:
                last = changes.pop()
                change = Change((last.old[0], change.old[1]), (last.new[0], change.new[1]))
            changes.append(change)
        return changes

    return [compare(old, old + 1) for old in range(0, 2 * len(pairs), 2)]
