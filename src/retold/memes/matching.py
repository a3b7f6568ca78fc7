"""Find the passages that a corpus's documents share with earlier ones."""

import numpy as np
import polars as pl

from retold.memes.alignment import (
    A_FIRST,
    A_STOP,
    MATCHED,
    SPAN_COLUMNS,
    A,
    B,
    align_pair,
)
from retold.memes.seeds import Index, Layout, find_seeds, pair_at
from retold.runtime.arrays import Array, Bools, Ids, Ints
from retold.runtime.jit import bare_kernel
from retold.runtime.threads import run_tasks
from retold.text.words import WORD, Words, row_blocks, weight

SHINGLE = 5
MIN_WORDS = 8
_BLOCK_SEEDS = 1 << 16
_LINK_COLUMNS = (
    *("a", "a_start", "a_end", "b", "b_start", "b_end", "words"),
    *("a_first", "a_stop", "b_first", "b_stop"),
)


@bare_kernel
def _align_seeds(
    seeds: Ints, layout: Layout, rows: Ids, words: Words, need: int, spans: Ids
) -> int:
    offsets, signposts = layout
    bounds, hashes, _, lengths, _ = words
    count = start = 0
    while start < seeds.size:
        a, b, low, high = pair_at(offsets, signposts, seeds[start])
        stop = start + 1
        while stop < seeds.size and seeds[stop] < high:
            stop += 1
        a, b = rows[a], rows[b]
        a_words, b_words = (bounds[a], bounds[a + 1]), (bounds[b], bounds[b + 1])
        first = count
        count = align_pair(
            hashes, lengths, a_words, b_words, seeds[start:stop], low, need, spans, first
        )
        for span in range(first, count):
            spans[span, A], spans[span, B] = a, b
        start = stop
    return count


@bare_kernel
def _describe(spans: Ids, words: Words, links: Ids, scores: Array) -> None:
    offsets, hashes, starts, lengths, _ = words
    for span in range(len(spans)):
        both = 0
        for side in range(2):
            row = spans[span, A + side]
            first, stop = spans[span, A_FIRST + 2 * side], spans[span, A_STOP + 2 * side]
            last = offsets[row] + stop - 1
            for word in range(offsets[row] + first, last + 1):
                both += weight(hashes[np.uint64(word)])
            links[3 * side, span] = row
            links[3 * side + 1, span] = starts[offsets[row] + first]
            links[3 * side + 2, span] = starts[last] + lengths[last]
            links[7 + 2 * side, span], links[8 + 2 * side, span] = first, stop
        links[6, span] = (spans[span, MATCHED] + WORD - 1) // WORD
        scores[span] = min(1.0, 2 * spans[span, MATCHED] / both)


def describe_spans(spans: Ids, words: Words) -> pl.DataFrame:
    """Turn spans of words into links, with offsets in code points and a score."""
    links = np.empty((len(_LINK_COLUMNS), len(spans)), np.int32)
    scores = np.empty(len(spans))
    _describe(spans, words, links, scores)
    return pl.DataFrame(dict(zip(_LINK_COLUMNS, links, strict=True)) | {"score": scores})


def link_passages(
    index: Index, words: Words, min_words: int = MIN_WORDS, targets: Bools | None = None
) -> pl.DataFrame:
    """Link the target rows, as `a`, to the passages of earlier rows, as `b`.

    `words` counts the words that match, and `score` is their share of both spans. The words of
    rows that are not among the targets' `holders` are never read.
    """
    layout, rows = index.layout, index.rows

    def align(seeds: Ints) -> pl.DataFrame:
        spans = np.empty((seeds.size, SPAN_COLUMNS), np.int32)
        count = _align_seeds(seeds, layout, rows, words, min_words * WORD, spans)
        return describe_spans(spans[:count], words)

    links, batches = [align(np.empty(0, np.int64))], 0
    for seeds in find_seeds(index, targets):
        starts = np.searchsorted(seeds, layout.offsets * layout.offsets[-1])
        blocks = [
            seeds[starts[low] : starts[high]] for low, high in row_blocks(starts, _BLOCK_SEEDS)
        ]
        links += run_tasks(align, blocks, "Aligning passages")
        batches += 1
        del seeds, blocks
    table = pl.concat(links, rechunk=True)
    if batches > 1:
        later = table["a"].to_numpy()
        table = table[np.argsort(later if index.order is None else index.order[later], stable=True)]
    return table
