"""Align only the pairs of documents whose seeds a new batch changes.

A pair's passages depend on its two texts and its seeds alone. New documents bring pairs of their
own. A back-dated one also takes seeds from old pairs, by standing between or before the two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from retold.memes.matching import count_pairs, link_seeds
from retold.memes.postings import PLACE_BITS, PLACE_MASK, list_shingles, select_postings
from retold.memes.seeds import Index, find_seeds
from retold.runtime.arrays import Bools, Hashes, Ids, Ints, offsets_of
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.together import together
from retold.text.words import Words, split_words


class Corpus(NamedTuple):
    """All rows' texts, word offsets and order, and each batch's postings. The last is the new."""

    texts: pl.Series
    offsets: Ints
    order: Ids
    postings: Sequence[Hashes]


def pair_keys(pairs: pl.DataFrame) -> pl.Series:
    return pairs["a"].cast(pl.Int64) * 2**32 + pairs["b"]


@inline
def _slot(table: Hashes, mask: np.uint64, key: np.uint64) -> np.uint64:
    """Find a key, or a slot for it. A key's low half names its text: other texts' keys are void."""
    slot = key >> PLACE_BITS & mask
    while table[slot] != key and (table[slot] ^ key) & PLACE_MASK == 0:
        slot = slot + np.uint64(1) & mask
    return slot


@bare_kernel
def _mark_shared(
    entries: Hashes, offsets: Ints, longer: Ids, shorter: Ids, table: Hashes, shared: Bools
) -> None:
    """Mark each shorter text's entries whose shingle the longer holds. Sorted by `longer`."""
    mask = np.uint64(0)
    for pair in range(longer.size):
        row = longer[pair]
        stamp = np.uint64(row + 1)
        if pair == 0 or row != longer[pair - 1]:
            mask = np.uint64(1)
            while mask < 4 * (offsets[row + 1] - offsets[row]):
                mask += mask + np.uint64(1)
            for entry in entries[offsets[row] : offsets[row + 1]]:
                key = entry & ~PLACE_MASK | stamp
                table[_slot(table, mask, key)] = key
        for at in range(offsets[shorter[pair]], offsets[shorter[pair] + 1]):
            key = entries[np.uint64(at)] & ~PLACE_MASK | stamp
            shared[np.uint64(at)] |= table[_slot(table, mask, key)] == key


def shared_shingles(words: Words, pairs: pl.DataFrame, shingle: int) -> Hashes:
    """Give an entry for each shingle that both rows of a pair hold."""
    sizes, a, b = np.diff(words.offsets), pairs["a"].to_numpy(), pairs["b"].to_numpy()
    longer = np.where(sizes[a] >= sizes[b], a, b)
    order = np.argsort(longer)
    entries = list_shingles(words, shingle)[0]
    table, shared = np.zeros(8 * sizes.max() + 2, np.uint64), np.zeros(entries.size, np.bool_)
    _mark_shared(entries, words.offsets, longer[order], (a - longer + b)[order], table, shared)
    return entries[shared]


def _words_of(texts: pl.Series, rows: Bools) -> Words:
    """Split only some rows, leaving the others blank."""
    words = split_words(texts.filter(rows))
    counts, digests = np.zeros(rows.size, np.int64), np.zeros(rows.size, np.uint64)
    counts[rows], digests[rows] = np.diff(words.offsets), words.digests
    return words._replace(offsets=offsets_of(counts), digests=digests)


def _marked(size: int, *rows: pl.Series) -> Bools:
    return np.bincount(pl.concat(rows).to_numpy(), minlength=size) > 0


def _changed_pairs(index: Index, first_row: int) -> pl.DataFrame:
    """An old pair never gains a seed, so its count of seeds shows any change."""
    assert index.order is not None
    later = index.order >= index.order[first_row:].min()

    def pairs(index: Index) -> pl.DataFrame:
        counted = [count_pairs(index, seeds) for seeds in find_seeds(index, later)]
        return pl.concat([count_pairs(index, np.zeros(0, np.int64)), *counted])

    if not later[:first_row].any():
        return pairs(index)
    old = replace(
        index, entries=index.entries[index.entries & PLACE_MASK < index.offsets[first_row]]
    )
    before, now = together(partial(pairs, old), partial(pairs, index))
    same = np.isin(before["tally"], now["tally"], assume_unique=True, kind="sort")
    changed: list[pl.DataFrame] = [
        before.filter(~same),
        now.filter(pl.max_horizontal("a", "b") >= first_row),
    ]
    return pl.concat(changed)


def relink(
    corpus: Corpus, first_row: int, shingle: int, min_words: int
) -> tuple[pl.DataFrame, pl.Series]:
    """Give the passages of the pairs that the rows from `first_row` on change, and those pairs."""
    texts, offsets, order, postings = corpus
    index = Index(select_postings(postings, postings[-1]), offsets, order)
    pairs = _changed_pairs(index, first_row)
    words = _words_of(texts, _marked(order.size, pairs["a"], pairs["b"]))
    thinned = pairs.filter(pl.max_horizontal("a", "b") < first_row)
    if len(thinned):  # Their other seeds lie in shingles that no new row holds.
        wanted = np.sort(np.concatenate([postings[-1], shared_shingles(words, thinned, shingle)]))
        index = replace(index, entries=select_postings(postings, wanted))
    keys = pair_keys(pairs)

    def seeds_of_pairs() -> Iterator[Ints]:
        for seeds in find_seeds(index, _marked(order.size, pairs["a"])):
            found = count_pairs(index, seeds)
            changed = pair_keys(found).is_in(keys.implode()).to_numpy()
            yield seeds[changed.repeat(found["seeds"].to_numpy())]

    return link_seeds(index, words, seeds_of_pairs(), min_words), keys
