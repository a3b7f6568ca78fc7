"""Compare given pairs of documents in full, with no index."""

import numpy as np
import polars as pl

from retold.memes.alignment import (
    A_FIRST,
    A_STOP,
    B_FIRST,
    B_STOP,
    MATCHED,
    SPAN_COLUMNS,
    A,
    B,
    Tokens,
    align_pair,
    copy_span,
    is_passage,
)
from retold.memes.gains import Pair, Range, first_places, read_pair, shared_weight
from retold.memes.matching import MIN_WORDS, describe_spans
from retold.memes.stretches import REWORDED, add_stretches, sides
from retold.runtime.arrays import Array, Bools, Ids, Ints, offsets_of
from retold.runtime.integers import signed
from retold.runtime.jit import inline, kernel
from retold.runtime.threads import run_tasks
from retold.text.sentences import split_sentences
from retold.text.shingles import shingle_at
from retold.text.words import WORD, Words, row_blocks, split_words

_STEM = 5
_WIDEST_JOIN = 10
_RANGES = ((A_FIRST, A_STOP), (B_FIRST, B_STOP))
_BLOCK_WORDS = 1 << 17


@kernel
def _seeds(hashes: Array, a: Range, b: Range, need: int) -> Ints:
    """Pair each shingle of a with its first occurrence in b."""
    a_size, b_size = a[1] - a[0], b[1] - b[0]
    keys = np.empty(b_size + a_size, np.uint64)
    for at in range(keys.size):
        text, word = (b, at) if at < b_size else (a, at - b_size)
        shingle, lacking = shingle_at(hashes, text[0] + word, text[1], need)
        keys[at] = shingle if lacking <= 0 or word == 0 else np.uint64(at)
    places = first_places(keys)
    seeds, count = np.empty(a_size, np.int64), 0
    for word in range(a_size):
        if places[b_size + word] < b_size:
            seeds[count] = word * b_size + places[b_size + word]
            count += 1
    return seeds[:count]


@inline
def _swallows(spans: Ids, row: int, other: int) -> bool:
    """Widen a span over another that it touches in both texts, if either is reworded."""
    if spans[row, MATCHED] != REWORDED and spans[other, MATCHED] != REWORDED:
        return False
    for first, stop in _RANGES:
        gap = max(spans[row, first] - spans[other, stop], spans[other, first] - spans[row, stop])
        if gap > _WIDEST_JOIN:
            return False
    for first, stop in _RANGES:
        spans[row, first] = min(spans[row, first], spans[other, first])
        spans[row, stop] = max(spans[row, stop], spans[other, stop])
    spans[row, MATCHED] = REWORDED
    return True


@kernel
def _merge(found: Ids, spans: Ids) -> int:
    """Sweep along a, letting each span swallow those that are still within its reach."""
    firsts = np.empty(len(found), np.float64)
    for row in range(len(found)):
        firsts[row] = found[row, A_FIRST]
    near = np.empty(len(found), np.int64)
    count = waiting = 0
    for at in np.argsort(firsts):
        row, kept = signed(at), 0
        for other in near[:waiting]:
            if found[other, A_STOP] + _WIDEST_JOIN < found[row, A_FIRST]:
                copy_span(found, other, spans, count)
                count += 1
            elif not _swallows(found, row, other):
                near[kept] = other
                kept += 1
        near[kept], waiting = row, kept + 1
    for other in near[:waiting]:
        copy_span(found, other, spans, count)
        count += 1
    return count


@kernel
def _reword(pair: Pair, a_size: int, need: int, spans: Ids, passages: int) -> int:
    """Add reworded stretches to a pair's passages, and keep those that are long enough."""
    found = spans[: add_stretches(pair, a_size, spans, passages)].copy()
    kept = 0
    for row in range(_merge(found, spans)):
        a, b = sides(spans, row, a_size)
        reworded = spans[row, MATCHED] == REWORDED
        if reworded:  # It is judged by its length, since so many of its words may differ.
            spans[row, MATCHED] = min(shared_weight(pair, a, a), shared_weight(pair, b, b))
        if is_passage(spans, row, need, a_size, pair.stems.size - a_size):
            if reworded:
                spans[row, MATCHED] = shared_weight(pair, a, b)
            copy_span(spans, row, spans, kept)
            kept += 1
    return kept


@kernel
def _compare(
    pairs: Ids, words: Words, stems: Array, breaks: Bools, shingle: int, need: int, spans: Ids
) -> int:
    offsets, hashes, _, lengths, _ = words
    count, tokens = 0, Tokens(hashes, lengths, np.empty(0, np.int32))
    for at in range(len(pairs)):
        a_row, b_row = pairs[at, 0], pairs[at, 1]
        a, b = (offsets[a_row], offsets[a_row + 1]), (offsets[b_row], offsets[b_row + 1])
        a_size, b_size = a[1] - a[0], b[1] - b[0]
        if a_size == 0 or b_size == 0:
            continue
        # Passages that are too short by themselves may still be part of a stretch.
        least = min(need, MIN_WORDS * WORD) if stems.size else need
        seeds, own = _seeds(hashes, a, b, shingle), spans[count:]
        found = align_pair(tokens, a, b, seeds, signed(0), least, own, signed(0))
        if stems.size:
            found = _reword(read_pair(stems, lengths, breaks, a, b), a_size, need, own, found)
        for row in range(found):
            own[row, A], own[row, B] = a_row, b_row
        count += found
    return count


def link_pairs(
    texts: pl.Series, words: Words, pairs: Ids, *, shingle: int, min_words: int, reworded: bool
) -> pl.DataFrame:
    """Give the links of each pair of rows, as `link_passages` does for a corpus."""
    stems, breaks = np.empty(0, np.uint32), np.empty(0, np.bool_)
    if reworded:
        stems = split_words(texts, stem=_STEM).hashes
        breaks = np.zeros(stems.size + 1, np.bool_)
        breaks[split_sentences(texts, words).offsets] = True
    sizes = np.diff(words.offsets)[pairs].sum(axis=1) + 1

    def compare(block: tuple[int, int]) -> pl.DataFrame:
        chosen = slice(*block)
        spans = np.empty((2 * sizes[chosen].sum(), SPAN_COLUMNS), np.int32)
        rules = shingle * WORD, min_words * WORD
        count = _compare(pairs[chosen], words, stems, breaks, *rules, spans)
        return describe_spans(spans[:count], words)

    blocks = row_blocks(offsets_of(sizes), _BLOCK_WORDS) or [(0, 0)]
    return pl.concat(run_tasks(compare, blocks, "Comparing pairs"), rechunk=True)
