"""Find the passages that a corpus's documents share with earlier ones."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from retold.memes.alignment import (
    A_FIRST,
    A_STOP,
    MATCHED,
    SPAN_COLUMNS,
    A,
    B,
    Tokens,
    align_pair,
)
from retold.memes.layout import Layout
from retold.memes.seeds import Index, find_seeds, pair_at
from retold.runtime.arrays import Array, Bools, Ids, Ints
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel
from retold.runtime.prefetch import prefetch
from retold.runtime.threads import run_tasks
from retold.text.words import WORD, Words, row_blocks, weight

SHINGLE = 5
MIN_WORDS = 8
_AHEAD = 4
_BLOCK_SEEDS = 1 << 16
_WHOLE = np.empty(0, np.int32)
_LINK_COLUMNS = (
    *("a", "a_start", "a_end", "b", "b_start", "b_end", "words"),
    *("a_first", "a_stop", "b_first", "b_stop"),
)


@bare_kernel
def _list_pairs(seeds: Ints, layout: Layout, pairs: Ints) -> int:
    """Write each pair's ranks, the base of its seeds, and where they stop."""
    count = high = 0
    for at in range(seeds.size):
        if seeds[at] >= high:
            a, b, base, high = pair_at(layout, seeds[at])
            pairs[0, count], pairs[1, count], pairs[2, count] = a, b, base
            count += 1
        pairs[3, count - 1] = at + 1
    return count


@bare_kernel
def _align_pairs(
    seeds: Ints, pairs: Ints, rows: Ids, words: Words, positions: Ids, need: int, spans: Ids
) -> int:
    total = pairs.shape[1]
    bounds, hashes, _, lengths, _ = words
    tokens = Tokens(hashes, lengths, positions)
    for pair in range(total):
        pairs[0, pair], pairs[1, pair] = rows[pairs[0, pair]], rows[pairs[1, pair]]
    count = start = signed(0)
    for pair in range(total):
        if pair + 2 * _AHEAD < total:  # Most pairs take less time to align than to fetch.
            prefetch(bounds, pairs[1, pair + 2 * _AHEAD])
            b, seed = pairs[1, pair + _AHEAD], seeds[pairs[3, pair + _AHEAD - 1]]
            word = bounds[b] + (seed - pairs[2, pair + _AHEAD]) % (bounds[b + 1] - bounds[b])
            prefetch(hashes, word - 5)
            prefetch(hashes, word + 10)
            prefetch(lengths, word)
        a, b, base, stop = pairs[0, pair], pairs[1, pair], pairs[2, pair], pairs[3, pair]
        a_words, b_words = (bounds[a], bounds[a + 1]), (bounds[b], bounds[b + 1])
        first = count
        count = align_pair(tokens, a_words, b_words, seeds[start:stop], base, need, spans, first)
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


def count_pairs(index: Index, seeds: Ints) -> pl.DataFrame:
    """List the pairs of rows, `a` and `b`, that sorted seeds join, and how many `seeds` do.

    A pair's seeds are distinct numbers in its own range, so a `tally` there can stand for both.
    """
    pairs = np.empty((4, seeds.size), np.int64)  # Only the used part is touched.
    a, b, bases, stops = pairs[:, : _list_pairs(seeds, index.layout, pairs)]
    counts = np.diff(stops, prepend=0)
    return pl.DataFrame(
        {"a": index.rows[a], "b": index.rows[b], "seeds": counts, "tally": bases + counts - 1}
    )


def align_seeds(
    seeds: Ints, index: Index, words: Words, min_words: int, positions: Ids = _WHOLE
) -> pl.DataFrame:
    """Grow sorted seeds into links. For `positions`, see `Tokens`."""
    layout, need = index.layout, min_words * WORD

    def align(seeds: Ints) -> pl.DataFrame:
        spans = np.empty((seeds.size, SPAN_COLUMNS), np.int32)
        pairs = np.empty((4, seeds.size), np.int64)
        pairs = pairs[:, : _list_pairs(seeds, layout, pairs)].copy()
        count = _align_pairs(seeds, pairs, index.rows, words, positions, need, spans)
        return describe_spans(spans[:count], words)

    if not seeds.size:
        return align(seeds)
    starts = np.searchsorted(seeds, layout.offsets * layout.offsets[-1])
    blocks = [seeds[starts[low] : starts[high]] for low, high in row_blocks(starts, _BLOCK_SEEDS)]
    return pl.concat(run_tasks(align, blocks, "Aligning passages"))


def link_passages(
    index: Index, words: Words, min_words: int = MIN_WORDS, targets: Bools | None = None
) -> pl.DataFrame:
    """Link the target rows, as `a`, to the passages of earlier rows, as `b`.

    `words` counts the words that match, and `score` is their share of both spans.
    """
    return link_seeds(index, words, find_seeds(index, targets), min_words)


def link_seeds(index: Index, words: Words, found: Iterable[Ints], min_words: int) -> pl.DataFrame:
    """Align the pairs that batches of seeds join. The words of other rows are never read."""
    links = [align_seeds(np.empty(0, np.int64), index, words, min_words)]
    for seeds in found:
        links.append(align_seeds(seeds, index, words, min_words))
        del seeds
    table = pl.concat(links, rechunk=True)
    if len(links) > 2:
        later = table["a"].to_numpy()
        table = table[np.argsort(later if index.order is None else index.order[later], stable=True)]
    return table
