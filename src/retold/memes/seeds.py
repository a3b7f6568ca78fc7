"""Pair each occurrence of a shingle with a few earlier ones, so that n copies cost about n.

A seed is one number that sorts by later document, then earlier document, then the word in each.
With `total` words in all, and documents that start at word `offset` and hold `size` words, it is

    a_offset * total + b_offset * a_size + a_word * b_size + b_word
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.memes.layout import Layout, document_at, document_near, lay_out
from retold.memes.postings import PLACE_BITS, PLACE_MASK, sort_in_place
from retold.runtime.arrays import Bools, Hashes, Ids, Ints, offsets_of
from retold.runtime.integers import signed
from retold.runtime.jit import bare_kernel, inline
from retold.runtime.joining import join_columns
from retold.runtime.prefetch import prefetch
from retold.runtime.threads import run_tasks
from retold.runtime.waves import stream_tasks

_BLOCK_ENTRIES = 1 << 17
_SEEDS_AT_ONCE = 1 << 25
_AHEAD = 16


@dataclass(frozen=True)
class Index:
    """Postings, and the rule by which their occurrences are paired.

    An occurrence is paired with the first document that holds its shingle and with the latest
    `partners` before its own, leaving out those of its own series. `order` gives each row's rank.
    With `lenders`, only that many of the first ranks count as holders.
    """

    entries: Hashes
    offsets: Ints
    order: Ids | None = None
    series: Ids | None = None
    partners: int = 1
    lenders: int | None = None

    @cached_property
    def rows(self) -> Ids:
        """The row at each rank."""
        rows = np.arange(self.offsets.size - 1, dtype=np.int32)
        if self.order is not None:
            rows[self.order] = rows.copy()
        return rows

    @cached_property
    def layout(self) -> Layout:
        """The layout of the documents by rank, which is how seeds number them."""
        return lay_out(offsets_of(np.diff(self.offsets)[self.rows]))


class _Rule(NamedTuple):
    """An index's rule by rank, for some targets."""

    series: Ids
    targets: Bools
    lenders: int
    partners: int


@bare_kernel
def _keep_repeated(entries: Hashes, out: Hashes) -> int:
    kept = 0
    follows = False
    for at in range(entries.size - 1):
        leads = (entries[at] ^ entries[at + 1]) <= PLACE_MASK
        out[np.uint64(kept)] = entries[at]
        kept += leads | follows
        follows = leads
    out[kept] = entries[-1]
    return kept + follows


@bare_kernel
def _locate(entries: Hashes, layout: Layout, documents: Ids) -> None:
    """Find each entry's document, in passes whose cache misses overlap."""
    for at in range(entries.size):
        documents[at] = document_near(layout, signed(entries[at] & PLACE_MASK))
    for at in range(entries.size):
        prefetch(layout.offsets, documents[min(at + _AHEAD, entries.size - 1)] + 1)
        documents[at] = document_at(layout, signed(entries[at] & PLACE_MASK))


def locate_entries(entries: Hashes, layout: Layout) -> Ids:
    documents = np.empty(entries.size, np.int32)
    _locate(entries, layout, documents)
    return documents


@bare_kernel
def _pair(entries: Hashes, documents: Ids, offsets: Ints, rule: _Rule, held: Ids, out: Ints) -> int:
    """Write the seeds of the targets, as many as fit. Give how many there are.

    `held` lists one shingle's holders so far: document, place, and where its run of one series
    began.
    """
    series, targets, lenders, partners = rule
    total = offsets[-1]
    count = size = second_series = 0
    for at in range(entries.size):
        coming = documents[min(at + _AHEAD, entries.size - 1)]
        prefetch(offsets, coming)
        prefetch(series, coming)
        prefetch(targets, coming)
        if at and entries[at] >> PLACE_BITS != entries[at - 1] >> PLACE_BITS:
            size = 0
        place = signed(entries[at] & PLACE_MASK)
        a = documents[at]
        own = series[a]
        if a < lenders and (size == 0 or held[size - 1, 0] != a):
            continues = size > 0 and series[held[size - 1, 0]] == own
            held[size, 0], held[size, 1] = a, place
            held[size, 2] = held[size - 1, 2] if continues else size
            if held[size, 2] == 0:
                second_series = size + 1
            size += 1
        if size == 0 or not targets[a]:
            continue

        first = second_series if series[held[0, 0]] == own else 0
        holder, left = size - 1, partners
        a_offset, a_size = offsets[a], offsets[a + 1] - offsets[a]
        while holder >= first:
            holder = holder if left else first
            b = held[holder, 0]
            if series[b] == own:
                holder = held[holder, 2] - 1
                continue
            if count < out.size:
                b_offset, b_size = offsets[b], offsets[b + 1] - offsets[b]
                within = (place - a_offset) * b_size + held[holder, 1] - b_offset
                out[count] = a_offset * total + b_offset * a_size + within
            count += 1
            holder -= 1
            left -= 1
    return count


def find_seeds(index: Index, targets: Bools | None = None, room: int = 0) -> Iterator[Ints]:
    """Give the target rows' seeds, sorted, in batches that bound memory and split no document."""
    rows, layout, entries = index.rows, index.layout, index.entries
    ranks = np.arange(rows.size, dtype=np.int32)
    series = ranks if index.series is None else index.series[rows].astype(np.int32)
    wanted = np.ones(rows.size, np.bool_) if targets is None else targets[rows]
    lenders = rows.size if index.lenders is None else index.lenders
    shifts = np.empty(rows.size, np.int64)
    shifts[rows] = layout.offsets[:-1] - index.offsets[rows]
    by_row = lay_out(index.offsets) if shifts.any() else None
    cuts = np.searchsorted(entries, entries[::_BLOCK_ENTRIES] & ~PLACE_MASK)
    blocks = [entries[start:stop] for start, stop in pairwise(sorted({*cuts, entries.size}))]

    def seeds_of(block: Hashes, chosen: Bools) -> tuple[Ints]:
        repeated = np.empty(block.size, np.uint64)
        repeated = repeated[: _keep_repeated(block, repeated)]
        if by_row is not None:
            repeated += shifts[locate_entries(repeated, by_row)].view(np.uint64)
            repeated.sort()
        documents = locate_entries(repeated, layout)
        rule = _Rule(series, chosen, lenders, index.partners)
        held, out = np.empty((repeated.size, 3), np.int32), np.empty(2 * repeated.size, np.int64)
        while (count := _pair(repeated, documents, layout.offsets, rule, held, out)) > out.size:
            out = np.empty(count, np.int64)
        return (out[:count],)

    # Hashes are random, so a few blocks tell how many seeds all of them hold. A batch grows with
    # the corpus, because each one reads all the postings.
    batches, room = 1, room or max(_SEEDS_AT_ONCE, entries.size // 2)
    if entries.size * (index.partners + 1) > room:
        sample = blocks[::32]
        found = sum(run_tasks(lambda block: seeds_of(block, wanted)[0].size, sample))
        batches += found * len(blocks) // len(sample) // room
    for turn in range(batches if blocks else 0):
        work = partial(seeds_of, chosen=wanted & (ranks % batches == turn))
        [seeds] = join_columns(stream_tasks(work, blocks, "Pairing shingles"), len(blocks))
        sort_in_place(seeds)
        yield seeds
        del seeds


def first_seeds(offsets: Ints, a: Ints, b: Ints) -> Ints:
    """The seed of the first words of each pair of documents."""
    return offsets[a] * offsets[-1] + offsets[b] * np.diff(offsets)[a]  # type: ignore[no-any-return]


@inline
def pair_at(layout: Layout, seed: int) -> tuple[int, int, int, int]:
    """Give a seed's two documents, and the range of numbers that all their seeds lie in."""
    offsets = layout.offsets
    total = offsets[-1]
    a = document_at(layout, seed // total)
    a_size = offsets[a + 1] - offsets[a]
    base = offsets[a] * total
    b = document_at(layout, (seed - base) // a_size)
    return a, b, base + offsets[b] * a_size, base + offsets[b + 1] * a_size
